"""Routing functions as rules, against running the originals on the real plugin's answers."""

import pytest

from batteries.engine.describe import condition_words, reason_words
from tests.support.oracle import (
    TICKET,
    assert_decides_as,
    execute,
    imported,
    random_study,
    response,
    source,
    typed_answers,
)

SHAPES = {
    "elif chain": """
        def route(t: Ticket):
            if t.angry.value > 0.5 and not t.spam.at(threshold=0.3):
                return "a"
            elif 0.2 <= t.spam.value < 0.6 or t.team.value != Team.TECH and t.harm.position >= 1.5:
                return "b"
            elif t.harm.value > Harm.NO_HARM:
                return "c"
            else:
                return "d"
    """,
    "nested ifs that fall through": """
        def route(t):
            if t.angry.at(0.5):
                if t.spam.at(0.5):
                    return "a"
                print("angry")
            elif t.team.value is not Team.OTHER:
                if t.harm.value <= 1:
                    return "b"
            else:
                return "c"
            if t.harm.confidence < 0.4:
                return "d"
    """,
    "enum members and reasons": """
        class Tier(enum.Enum):
            AUTO = 1
            REVIEW = 2
        SURE = 0.6
        def route(t: "Ticket"):
            team = t.team
            sure, name = team.certain(SURE), team.value.name
            if not sure:
                return Tier.REVIEW, f"{name} at {team.confidence:.0%}, under {SURE}" + " {so} look"
            return (Tier.AUTO, "calm") if t.angry.value < 0.35 else (Tier.REVIEW, f"anger {t.angry.value} over 0.35")
    """,
    "any and all": """
        GUARDS = ("angry", "spam")
        LIMITS = {"angry": 0.3, "spam": 0.45}
        def route(t: Ticket):
            if all(getattr(t, name).at(0.7) for name in GUARDS):
                return "a"
            if any([answer.value > 0.9 for answer in (t.angry, t.spam)]):
                return "b"
            for name, limit in LIMITS.items():
                if getattr(t, name).value < limit:
                    return f"low {name}"
            return "c"
    """,
    "assigned in branches": """
        def route(t: Ticket):
            tier, limit = "auto", 0.5
            if t.harm.at_least(Harm.GRAVE):
                limit = 0.9
            elif t.spam.at(0.8):
                tier = "drop"
            if not t.team.certain(limit):
                tier = "review"
            return tier
    """,
    "options by value, name and table": """
        TOOLS = {Team.BILLING: "refund", Team.TECH: "ticket"}
        CUTS = {Team.BILLING: 0.9, Team.TECH: 0.5, Team.OTHER: 0.2}
        def route(t: Ticket):
            if t.team.confidence < CUTS[t.team.value]:
                return "unsure"
            if t.team.value.value == "tech" and t.harm.value.name in {"SOME", "GRAVE"}:
                return t.harm.value
            if t.team.value not in (Team.BILLING, Team.TECH) and int(t.harm.value) >= 0.5:
                return "odd"
            return TOOLS.get(t.team.value, "nothing")
    """,
    "measures": """
        def route(t: Ticket):
            if min(t.team.confidence, abs(2 * t.angry.value - 1)) < 0.2:
                return "a"
            if max(t.angry.value, t.spam.value) >= 0.9 or t.team.probabilities["TECH"] > t.spam.value:
                return "b"
            if max(t.harm.probabilities.values()) < 0.7 or t.harm.probabilities.get("GRAVE", 0) > 0.5:
                return "c"
            return "d"
    """,
    "match": """
        def route(t: Ticket):
            match t.team.value:
                case Team.BILLING if t.angry.at(0.5):
                    return "a"
                case Team.BILLING | Team.TECH:
                    return "b"
                case _:
                    return "c"
    """,
    "helpers and settings": """
        @dataclass(frozen=True)
        class Limits:
            anger: float = 0.8
            junk: float = 0.4
        LIMITS = Limits(junk=0.65)
        def is_risky(t: Ticket) -> bool:
            if t.harm.at_least(Harm.GRAVE):
                return False
            return t.angry.at(LIMITS.anger) or t.spam.at(LIMITS.junk)
        def _rest(t, sure):
            return "b" if t.team.certain(sure) else "c"
        def route(t: Ticket, sure: float = 0.55):
            if is_risky(t):
                return "a"
            return _rest(t, sure)
    """,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_function_decides_as_the_original(shape, tmp_path):
    text = source(TICKET, SHAPES[shape])
    found, module = imported(text), execute(text, tmp_path)
    assert found.notes == []
    assert [decision.name for decision in found.battery.policy.decisions] == ["route"]
    study = random_study(found.battery)
    assert_decides_as(study, "route", [module.route(t) for t in typed_answers(module.Ticket, study)])


@pytest.mark.parametrize(
    ("shape", "thresholds"),
    [
        ("any and all", {"ANGRY_OR_SPAM": 0.7, "ANGRY_OR_SPAM_2": 0.9, "ANGRY": 0.3, "SPAM": 0.45}),
        ("enum members and reasons", {"SURE": 0.6, "ANGRY": 0.35}),
        ("helpers and settings", {"anger": 0.8, "junk": 0.65, "sure": 0.55}),
    ],
)
def test_thresholds_keep_their_names_or_are_named_after_what_they_gate(shape, thresholds):
    assert imported(source(TICKET, SHAPES[shape])).battery.policy.values == thresholds


def test_a_reason_that_spells_out_its_number_follows_the_threshold():
    code = "def route(t):\n    if t.angry.at(0.8):\n        return 'a', 'anger over 0.8.'\n    return 'b', 'under 0.85'"
    battery = imported(source(TICKET, code)).battery
    assert reason_words(battery, battery.policy.decisions[0].rules[0].reason) == "anger over {ANGRY}."


@pytest.mark.parametrize(
    "code",
    [
        "def route(text, t): return 'a' if t.angry.value >= 0.9 else 'b'",
        "def route(text, t): return 'a' if t.angry.at(0.9) else 'b'\nclass Handler:\n    def route(self): ...",
        "def route(text, t): return 'a' if t.angry.at(LIMITS.cut(0.9)) else 'b'\n"
        "class Limits:\n    def cut(self, given=0.5): return given\nLIMITS = Limits()",
    ],
    ids=["answers come second", "a method has the same name", "a method of the settings"],
)
def test_the_answers_and_the_threshold_are_found(code, tmp_path):
    text = source(TICKET, code)
    found, module = imported(text), execute(text, tmp_path)
    assert (list(found.battery.policy.values.values()), found.notes) == ([0.9], [])
    study = random_study(found.battery)
    assert_decides_as(study, "route", [module.route("", t) for t in typed_answers(module.Ticket, study)])


def test_a_reason_that_cannot_be_read_does_not_cost_the_rule():
    found = imported(source(TICKET, "def route(t):\n    return ('a', describe(t)) if t.angry.at(0.8) else 'b'"))
    assert found.battery.policy.values == {"ANGRY": 0.8}
    assert found.notes[0].startswith("A reason of route() is left out: on line")


def test_a_function_that_is_replaced_is_no_decision():
    found = imported(source(TICKET, ROUTE, ROUTE.replace("route", "newer"), "route = newer"))
    assert [decision.name for decision in found.battery.policy.decisions] == ["newer"]


def test_a_parameter_that_two_functions_share_is_a_field():
    code = "def route(t, plan): return 'a' if plan == 'free' and t.angry.at(0.5) else 'b'\n"
    found = imported(source(TICKET, code, code.replace("route", "tool")))
    assert found.notes == [f"{name}() takes plan from each record's fields." for name in ("route", "tool")]


ROUTE = """
def route(t: Ticket):
    if t.angry.at(0.6):
        return "escalate", "angry"
    return "auto", "calm"
"""


@pytest.mark.parametrize(
    ("head", "given"),
    [
        ("def tool(t: Ticket, route: str):\n    tier = route", 1),
        ("def tool(t: Ticket, tier: str):", 1),
        ("def tool(t: Ticket):\n    tier, _ = route(t)", 0),
    ],
)
def test_an_earlier_decision_can_be_read(head, given, tmp_path):
    body = "\n    if tier != 'auto':\n        return 'wait'\n    return 'refund' if t.spam.value < 0.5 else 'drop'\n"
    text = source(TICKET, head + body, ROUTE)
    battery, module = imported(text).battery, execute(text, tmp_path)
    assert condition_words(battery, battery.policy.decision("tool").rules[0].when) == "route is not auto"
    study = random_study(battery)
    results = [module.tool(t, *module.route(t)[:given]) for t in typed_answers(module.Ticket, study)]
    assert_decides_as(study, "tool", results)


def test_a_decision_that_needs_one_that_is_left_out_goes_too():
    tool = "def tool(t: Ticket, tier: str):\n    return 'go' if tier == 'auto' else 'wait'\n"
    found = imported(source(TICKET, ROUTE.replace("t.angry.at(0.6)", "lucky()"), tool))
    assert not found.battery.policy.decisions
    assert "“tier” is the outcome of route(), which is not imported" in found.notes[1]


def test_other_parameters_are_a_records_fields(tmp_path):
    code = """
        BIG = 500
        def route(t: Ticket, amount: float, vip: bool, record: dict):
            if amount > BIG and not vip or record["plan"] in ("free", "trial") and amount > 20:
                return "review"
            return "auto" if t.angry.value < 0.5 else "escalate"
    """
    text = source(TICKET, code)
    found, module = imported(text), execute(text, tmp_path)
    assert found.notes == ["route() takes amount, vip, plan from each record's fields."]
    assert found.battery.policy.values == {"BIG": 500, "ANGRY": 0.5}

    def meta(rng):
        return {"amount": rng.choice([5, 500, 900]), "vip": rng.random() < 0.5, "plan": rng.choice(["free", "pro"])}

    study = random_study(found.battery, meta=meta)
    metas = [study.run.records[row].meta for row in range(len(study.run))]
    pairs = zip(typed_answers(module.Ticket, study), metas, strict=True)
    assert_decides_as(study, "route", [module.route(t, m["amount"], m["vip"], m) for t, m in pairs])


def test_shorthand_fields_and_methods(tmp_path):
    code = """
        class B(BaseModel):
            hot: Annotated[bool, {"question": "Hot?", "threshold": 0.7}]
            cold: bool = Field(description="Cold?")
            size: Literal[1, 2, 3] = Field(description="Size?")
            @property
            def odd(self):
                return self.hot and self.cold
            def route(self):
                if self.odd:
                    return "a"
                return "b" if self.size >= 2 and self.hot is False else "c"
        async def run(text):
            return await ask(B, text, threshold=0.4)
    """
    text = source(code)
    battery, module = imported(text).battery, execute(text, tmp_path)
    assert battery.policy.values == {"HOT": 0.7, "COLD": 0.4}
    study = random_study(battery)
    assert_decides_as(study, "route", [t.route() for t in typed_answers(module.B, study, threshold=0.4)])


@pytest.mark.parametrize(
    "code",
    [
        "B = Choice[Team]\ndef route(c: Choice[Team]):\n    return c.value.name if c.certain(0.5) else 'review'",
        "B = {'team': Choice[Team]}\ndef route(a: dict):\n    return 'auto' if a['team'].certain(0.5) else 'review'",
    ],
)
def test_lone_and_dict_batteries_have_rules_too(code, tmp_path):
    module, study = execute(source(code), tmp_path), random_study(imported(source(code)).battery)
    assert_decides_as(study, "route", [module.route(t) for t in typed_answers(module.B, study)])


def test_a_function_that_asks_the_sdk_itself(tmp_path):
    text = """
from typesafe_sdk import Choice, Noul, Score
QUESTIONS = {
    "tool": Choice(instructions="Which?", criteria={"plot": None, "list": None}),
    "said?": Noul(instructions="Said?"),
    "harm": Score(instructions="How bad?", criteria=["fine", "bad", "awful"]),
}
def dispatch(command, client):
    answers = client.system_one(state=command, questions=QUESTIONS).answers
    tool = answers["tool"]
    if tool.confidence < 0.6 or round(answers["harm"].score) == 2 or answers["harm"].probabilities[1] > 0.8:
        return "rephrase"
    return tool.choice if answers["said?"].noul > 0.5 else "confirm"
"""

    class Client(int):
        def system_one(self, **_):
            return response(study, self)

    module, study = execute(text, tmp_path), random_study(imported(text).battery)
    assert_decides_as(study, "dispatch", [module.dispatch("", Client(row)) for row in range(len(study.run))])


@pytest.mark.parametrize(
    "statement",
    [
        "if t.spam: return 'b'",
        "if t.spam.value * t.angry.value > 0.5: return 'b'",
        "if t.team.value == 'billing': return 'b'",
        "if t.team.value is Team.TYPO: return 'b'",
        "if t.team.runner_up()[1] > 0.3: return 'b'",
        "if t.missing.at(0.5): return 'b'",
        "if t.harm.certain(0.5): return 'b'",
        "if is_weekend(): return 'b'",
        "if t.spam.at(0.5): raise ValueError",
        "if t.spam.at(0.5): return f'b{t.spam.value}'",
        "if t.spam.at(0.5): return 'undecided'",
        "if t.spam.at(0.5): return route(t)",
        "t.spam.value = 0",
        "while t.spam.at(0.5): return 'b'",
    ],
)
def test_a_function_that_cannot_be_read_whole_is_left_out_whole(statement):
    text = source(TICKET, f"def route(t: Ticket):\n    if t.angry.at(0.9): return 'a'\n    {statement}\n    return 'c'")
    found, line = imported(text), len(text.splitlines()) - 3
    assert found.battery.policy.decisions == found.battery.policy.thresholds == ()
    [note] = found.notes
    assert note.startswith(
        (
            f"route() at line {line} is not imported: on line {line + 2}, ",
            f"route() at line {line} is not imported: on line {line}, ",
        )
    )


@pytest.mark.parametrize(
    "code",
    [
        "CUT = float(os.environ['CUT'])\ndef route(t): ROUTE",
        "CUT = 0.5\ndef configure(value):\n    global CUT\n    CUT = value\ndef route(t): ROUTE",
        "CUT = 0.5\nCUT += 0.1\ndef route(t): ROUTE",
        "def route(t, CUT=0.5): ROUTE\nroute(load(), 0.9)",
        "def route(t):\n    L = {'a': 0.5}\n    log.info(L.update(a=0.9))\n    CUT = L['a']\n    ROUTE",
        "CUT = 0.5\n@override\ndef route(t): ROUTE",
        "CUT = 0.5\ndef route(t): ROUTE\nroute = wrap(route)",
        "def route(t, CUT=0.5): ROUTE\nimport functools\nlive = functools.partial(route, CUT=0.9)",
        "def make():\n    CUT = 0.5\n    def move(x):\n        nonlocal CUT\n        CUT = x\n    def route(t): ROUTE",
        "    def __post_init__(self): self.angry.value = 0\nCUT = 0.5\ndef route(t): ROUTE",
    ],
)
def test_a_function_whose_meaning_may_change_at_run_time_is_left_out(code):
    found = imported(source(TICKET + code.replace("ROUTE", "return 'a' if t.angry.at(CUT) else 'b'")))
    assert not found.battery.policy.decisions
    assert any(note.startswith("route() at line") for note in found.notes)


SETTINGS = "@dataclass\nclass S:\n    cut: float = 0.5\n"


@pytest.mark.parametrize(
    ("code", "cut"),
    [
        ("class S:\n    cut = 0.5\n    if strict():\n        cut = 0.9", "S.cut"),
        (SETTINGS + "s = S()\ndef tune(x): x.cut = 0.9\ntune(s)", "s.cut"),
        (SETTINGS + "    def load(self): self.cut = 0.9\ns = S()\ns.load()\nCUT = s.cut", "CUT"),
        (SETTINGS + "    @classmethod\n    def load(cls, k, v): setattr(cls, k, v)", "S.cut"),
        ("class S(BaseModel):\n    cut: float\n    @validator('cut')\n    def v(cls, x): ...", "S(cut=80).cut"),
        ("L = {'x': {'a': 0.5}}\ndef tune(d): d['a'] = 0.9\ntune(L['x'])", "L['x']['a']"),
        ("L = {'a': 0.5}\ndef tune(d=L): d['a'] = 0.9", "L['a']"),
    ],
)
def test_settings_that_may_change_at_run_time_are_no_thresholds(code, cut):
    found = imported(source(TICKET, f"{code}\ndef route(t): return 'a' if t.angry.at({cut}) else 'b'"))
    assert not found.battery.policy.decisions
    assert found.notes[0].startswith("route() at line")


ASKER = "async def first(a):\n    t = await ask(Ticket, a)\n    return 'x' if t.spam.at(0.5) else 'y'\n"


@pytest.mark.parametrize(
    ("head", "test", "why"),
    [
        ("def route(t: Ticket, old: Ticket):", "t.angry.value > old.angry.value", "second set of answers"),
        ("def route(t, old):", "t.angry.value > old.angry.value", "second set of answers"),
        ("async def route(t: Ticket, a):", "t.angry.value > (await ask(Ticket, a)).angry.value", "another request"),
        (ASKER + "async def route(t: Ticket, a):", "await first(a) == 'x'", "another request"),
        ("class Router:\n  def route(self, t: Ticket):", "t.angry.at(self.cut)", "made while the program runs"),
        ("def route(t: Ticket, flags=()):", "'vip' in flags or t.angry.at(0.5)", "in flags"),
        ("def route(t: Ticket, note):", "note == '' or t.angry.at(0.5)", "note == ''"),
    ],
)
def test_what_is_neither_these_answers_nor_a_records_field_is_not_taken_for_one(head, test, why):
    found = imported(source(TICKET, f"{head}\n    return 'a' if {test} else 'b'"))
    assert "route" not in [decision.name for decision in found.battery.policy.decisions]
    assert found.notes[0].startswith("route() at line") and why in found.notes[0]


def test_a_task_that_only_calls_a_decision_adds_none():
    task = "@env.task\nasync def run(text):\n    t = await ask(Ticket, {'text': text})\n    return route(t)\n"
    found = imported(source(TICKET, ROUTE, task, "def again(t: Ticket):\n    return route(t)\n"))
    assert ([decision.name for decision in found.battery.policy.decisions], found.notes) == (["route"], [])
