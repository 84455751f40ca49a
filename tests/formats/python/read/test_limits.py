"""Nothing in a module is run, and no module can make reading it take long."""

import pytest

from batteries.base.errors import BadInput
from batteries.formats.load import read_batteries
from tests.support.oracle import TICKET, imported, source


def doubling(first, step, times=60):
    return f"x0 = {first}\n" + "".join(f"x{n + 1} = {step.replace('@', f'x{n}')}\n" for n in range(times))


def asking(criteria):
    return f"B = {{'q': Annotated[Noul, {{'question': 'Q?', 'criteria': {{'true': {criteria}}}}}]}}\n"


def test_nothing_is_run(tmp_path):
    trace = tmp_path / "ran"
    touch = f"open({str(trace)!r}, 'w')"
    code = f"{touch}\nclass A(enum.Enum):\n    B = {touch}\ndef route(t: Ticket, x={touch}): return '{{0.a}}'.format(t)"
    assert imported(source(TICKET, code)).notes[0].startswith("route() at line")
    assert not trace.exists()


HOSTILE = {
    "doubled text": doubling("'ab'", "@ + @") + asking("x60"),
    "doubled f-string": doubling("'ab'", "f'{@}{@}'") + asking("x60"),
    "replaced text": doubling("'aa'", "@.replace('a', @)") + asking("x60"),
    "joined text": doubling("'aa'", "@.join([@, @])") + asking("x60"),
    "shared lists": doubling("[1]", "[@, @]", 30) + asking("x30"),
    "a tuple as a key": doubling("(1,)", "(@, @)") + asking("{x60: 1}"),
    "squared numbers": doubling("9", "@ * @") + asking("[x60]"),
    "a power": asking("[9 ** 9 ** 9]"),
    "a wide format": asking("f'{1:>9999999999}'"),
    "a long range": asking("list(range(10 * 1000 * 1000 * 1000))"),
    "nested loops": "r = range(999)\nfor a in r:\n for b in r:\n  for c in r:\n   pass\n" + asking("'x'"),
    "a list inside itself": "x = []\nx.append(x)\n" + asking("x"),
    "branching helpers": "def f0(): return 'a'\n"
    + "".join(f"def f{n + 1}(): return [f{n}(), f{n}()]\n" for n in range(40))
    + asking("f40()"),
    "deep brackets": asking("[" * 5000 + "]" * 5000),
    "a long sum": asking("+".join(["'a'"] * 20_000)),
    "half a surrogate pair": "class E(enum.Enum):\n '\\ud800'\n A = 1\n C = 2\nB = Choice[E]",
    "a chain of annotations": doubling("Noul", "Annotated[@, 'Q?']") + "B = {'q': x60}",
    "a null byte": "\0",
    "many batteries": "".join(f"B{n} = {{'q': Choice[Team]}}\n" for n in range(300)),
    "a huge file": "#" * 3_000_000,
}


@pytest.mark.parametrize("name", HOSTILE)
@pytest.mark.slow
def test_a_hostile_module_is_refused(name):
    with pytest.raises(BadInput):
        read_batteries(source(HOSTILE[name]).encode(), "hostile.py")


@pytest.mark.parametrize(
    "body",
    [
        doubling("t.angry.at(0.5)", "@ or @") + "return 'a' if x60 else 'b'",
        doubling("t.angry.value", "min(@, @)") + "return 'a' if x60 > 0.5 else 'b'",
        doubling("t.angry.value", "max(@, @)") + "return 'a' if x60 > 0.5 else 'b'",
        doubling("'a'", "@ if t.angry.at(0.5) else @") + "return x60",
        "".join(f"if t.angry.at(0.{n}): x = 'a{n}'\n" for n in range(1, 40)) + "return 'a'",
        f"return 'a' if {'not ' * 100}t.angry.at(0.5) else 'b'",
    ],
    ids=["or", "min", "max", "cases", "branches", "not"],
)
@pytest.mark.slow
def test_rules_that_would_be_huge_are_left_out(body):
    found = imported(source(TICKET, "def route(t: Ticket):\n    " + body.replace("\n", "\n    ")))
    assert not found.battery.policy.decisions
    assert found.notes[0].startswith("route() at line")


@pytest.mark.slow
def test_a_large_real_module_is_read():
    members = "".join(f'    OPTION_{n} = {n}\n    """Description {n}"""\n' for n in range(255))
    nouls = "".join(f"    q{n}: Noul = field(metadata={{'question': 'Is it {n}?'}})\n" for n in range(400))
    rules = "".join(f"    if t.q{n}.at(0.5) and t.big.value is Big.OPTION_{n}: return 'o{n}'\n" for n in range(255))
    others = "".join(f"def other_{n}(a, b):\n    return [x + {n} for x in a if x > b]\n" for n in range(2000))
    battery = f"class Big(enum.Enum):\n    'Which?'\n{members}@dataclass\nclass B:\n    big: Choice[Big]\n{nouls}"
    found = imported(source(battery, f"def route(t: B):\n{rules}    return 'none'\n", others))
    assert (len(found.battery.questions), len(found.battery.policy.thresholds), found.notes) == (401, 255, [])
