"""Code as people write it for the SDK, against what it sends and returns when it is run."""

import dataclasses
import io
import json
import random
import re
import sys
import textwrap
import urllib.request
from types import SimpleNamespace

import httpx2
import pytest
import typesafe_sdk

from batteries.formats.python.read import in_folder, read_module
from tests.support.oracle import assert_decides_as, execute, imported, in_order, random_study, response, sent_by_us

HEAD = """\
import json, logging, os, time, urllib.request
from dataclasses import dataclass, field
from typing import NamedTuple
import httpx2
from typesafe_sdk import Choice, Noul, NoulAnswer, Score, TypeSafeClient, TypeSafeError
log = logging.getLogger("test")
"""
QUESTIONS = """
QUESTIONS = {
    "desk": Choice(instructions="Which desk?", criteria={"loans": "Borrowing", "cards": "Membership"}),
    "late": Noul(instructions="Is a book late?"),
    "lost": Noul(instructions="Is a book lost?"),
    "mood": Score(instructions="How cross?", criteria=["Calm", "Short", "Furious"]),
}
def ask(text):
    return TypeSafeClient().system_one(state={"text": text}, questions=QUESTIONS).answers
"""


@pytest.fixture
def service(monkeypatch):
    """Answers every kind of client with the row `service.row` of `service.study`, and keeps the last questions."""
    service = SimpleNamespace(sent=None)

    def answer(questions):
        service.sent = {k: q if isinstance(q, dict) else q.model_dump(mode="json") for k, q in questions.items()}
        answers = response(service.study, service.row).answers
        return typesafe_sdk.SystemOneResponse.model_construct(answers=answers, model="jev", usage=None)

    def body(payload):
        return {"answers": {k: a.model_dump(mode="json") for k, a in answer(payload["questions"]).answers.items()}}

    class Client:
        def __init__(self, **_): ...

        def system_one(self, state, questions, **_):
            return answer(questions)

        def invoke(self, request):
            return answer(request["questions"])

    def post(url, json, **_):
        return httpx2.Response(200, json=body(json), request=httpx2.Request("POST", url))

    monkeypatch.setattr(typesafe_sdk, "TypeSafeClient", Client)
    monkeypatch.setitem(
        sys.modules, "langchain_typesafe", SimpleNamespace(**vars(typesafe_sdk), TypeSafeClassifier=Client)
    )
    monkeypatch.setattr(httpx2, "post", post)
    monkeypatch.setattr(urllib.request, "urlopen", lambda r, **_: io.StringIO(json.dumps(body(json.loads(r.data)))))

    def results(battery, run):
        """Call `run` with each of some random sets of answers."""
        service.study, found = random_study(battery), []
        for row in range(len(service.study.run)):
            service.row = row
            found.append(run(response(service.study, service.row).answers))
        if service.sent:
            assert in_order(sent_by_us(battery)) == in_order(service.sent)
        return service.study, found

    return results


INPUTS = {
    "answer_per_parameter": lambda m, a: m.handle("text"),
    "copied_rows": lambda m, a: m.route(a),
    "fired_list": lambda m, a: m.route(m.Listing(**{key: m.Noul(answer.noul) for key, answer in a.items()})),
    "langchain_client": lambda m, a: m.route("text"),
    "questions_from_function": lambda m, a: m.route(a),
    "result_dict": lambda m, a: m.route("text")["crew"],
    "settings_object": lambda m, a: m.route(a, m.Settings()),
    "sibling": lambda m, a: m.route(a),
    "text_state": lambda m, a: m.route("text"),
    "weighted_sum": lambda m, a: m.route(a),
}


@pytest.mark.parametrize("name", INPUTS)
def test_an_example_routes_as_it_does_when_run(name, shared, service, tmp_path, monkeypatch):
    path = shared / "inputs" / f"{name}.py"
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    [found], module = read_module(path.read_text(), in_folder(path)).batteries, execute(path.read_text(), tmp_path)
    assert [decision.name for decision in found.battery.policy.decisions] == ["route"]
    assert not any("not imported" in note for note in found.notes)
    study, results = service(found.battery, lambda answers: INPUTS[name](module, answers))
    assert_decides_as(study, "route", results)


def test_the_example_that_adds_to_a_constant_has_all_its_questions(shared, tmp_path):
    text = (shared / "inputs/partial_battery.py").read_text()
    [found], real = read_module(text).batteries, execute(text, tmp_path).make_questions()
    assert in_order(sent_by_us(found.battery)) == in_order({key: q.model_dump(mode="json") for key, q in real.items()})
    assert found.notes == ["CHECKS is taken to be a part of make_questions, and no battery of its own."]


def test_the_example_that_filters_a_list_is_named_with_its_cause(shared):
    [note] = imported((shared / "inputs/list_filter.py").read_text()).notes
    assert re.match(r"keep\(\) at line 8 is not imported: on line 10, it asks in a loop.*batteries capture", note)


#: Each has a `route(text)`. Then come its thresholds, and what each note must say.
ROUTES = {
    "logging and a try": (
        """
        def route(text):
            if not text.strip():
                return "empty"
            started = time.monotonic()
            try:
                got = TypeSafeClient().system_one(state={"text": text[:500]}, questions=QUESTIONS)
            except TypeSafeError:
                log.exception("failed")
                return "review"
            finally:
                log.debug("took %s", time.monotonic() - started)
            if time.monotonic() - started > 3:
                log.warning("slow: %s", got.usage)
            late = got.answers.get("late")
            if late is None or not isinstance(late, NoulAnswer):
                return "review"
            return "fine" if late.noul > 0.6 else "thank"
        """,
        [0.6],
        ["“if not text.strip()” is left out", "what follows an error"],
    ),
    "a retry": (
        """
        def route(text):
            for attempt in range(3):
                try:
                    got = ask(text)
                    break
                except TypeSafeError:
                    raise
            return "fine" if got["late"].noul > 0.6 else "thank"
        """,
        [0.6],
        [],
    ),
    "the environment": (
        """
        def number(name, default):
            raw = os.environ.get(name)
            if raw is None:
                return default
            return float(raw)
        LATE, LOST = float(os.getenv("LATE_AT", "0.6")), number("LOST_AT", 0.35)
        def route(text):
            got = ask(text)
            return "fine" if got["late"].noul > LATE or got["lost"].noul > LOST else "thank"
        """,
        [0.6, 0.35],
        ["default of the environment variable LATE_AT, the environment variable LOST_AT"],
    ),
    "a class with settings": (
        """
        @dataclass
        class Limits:
            lost: float = field(default=0.3)
        class Desk:
            def __init__(self, client=None, late=0.7, limits: Limits | None = None):
                self.client = client or TypeSafeClient()
                self.late, self.calls = 0, 0
                self.late = late
                self.limits = limits or Limits()
            def _pick(self, answers):
                return "fine" if answers["late"].noul >= self.late else answers["desk"].choice
            def route(self, text):
                self.calls += 1
                answers = self.client.system_one(state={"text": text}, questions=QUESTIONS).answers
                return "bill" if answers["lost"].noul > self.limits.lost else self._pick(answers)
        run = Desk().route
        """,
        [0.3, 0.7],
        ["does not spell out the model", "default of Limits.lost, Desk.late"],
    ),
    "signals that are appended and counted": (
        """
        def route(text):
            got, fired = ask(text), []
            for key, limit in {"late": 0.5, "lost": 0.7}.items():
                if got[key].noul < limit:
                    continue
                fired.append(key)
            if got["mood"].score > 1.2:
                fired += ["cross"]
            if len(fired) >= 2:
                return "call", "fired: " + ", ".join(fired)
            if "cross" in fired:
                return "soothe", "cross"
            return ("write", f"only {fired[0]}") if fired else ("file", "none")
        """,
        [0.5, 0.7, 1.2],
        [],
    ),
    "a running total": (
        """
        WEIGHTS = {"late": 0.35, "lost": 0.65}
        def route(text):
            got, risk = ask(text), 0.0
            for key, weight in WEIGHTS.items():
                risk += weight * got[key].noul
            risk = (risk - -got["mood"].score / 2) / 2
            return ("call", f"risk {risk:.2f}") if risk >= 0.5 else ("file", "")
        """,
        [0.5],
        [],
    ),
    "an outcome and a reason that are assigned together": (
        """
        def route(text):
            got = ask(text)
            if got["late"].noul > 0.5:
                what, why = "fine", "late"
            elif got["desk"].confidence < 0.6:
                what, why = "review", "unsure"
            else:
                what, why = got["desk"].choice, "sure"
            return what, f"as it is {why}"
        """,
        [0.5, 0.6],
        [],
    ),
}


@pytest.mark.parametrize("shape", ROUTES)
def test_a_function_routes_as_it_does_when_run(shape, service, tmp_path):
    code, thresholds, notes = ROUTES[shape]
    text = HEAD + QUESTIONS + textwrap.dedent(code)
    [found], module = read_module(text).batteries, execute(text, tmp_path)
    assert len(found.notes) == len(notes), found.notes
    assert all(part in note for part, note in zip(notes, found.notes, strict=True)), found.notes
    assert list(found.battery.policy.values.values()) == thresholds
    assert [decision.name for decision in found.battery.policy.decisions] == ["route"]
    study, results = service(found.battery, lambda _: (getattr(module, "run", None) or module.route)("text"))
    assert_decides_as(study, "route", results)


RESULT = """
@dataclass
class Result:
    urgent: bool
    action: str
    late: float
    reason: str = "no reason"
    tags: list = field(default_factory=list)
class Row(NamedTuple):
    urgent: bool
    action: str
    late: float
    reason: str = "no reason"
def route(text):
    got = ask(text)
    urgent, late = got["mood"].score > 1.5, got["late"].noul
    if late > 0.6:
        return MAKE(urgent, "fine", late, "it is late")
    return MAKE(urgent, got["desk"].choice, late, "on time")
"""


@pytest.mark.parametrize(
    "make", ["Result", "Row", "as_dict", "as_tuple"], ids=["dataclass", "named tuple", "dict", "tuple"]
)
def test_each_outcome_in_a_result_is_a_decision(make, service, tmp_path):
    makers = "def as_tuple(u, a, p, r): return a, u, p, r\n"
    makers += "def as_dict(u, a, p, r): return dict(urgent=u, action=a, p=p, why=r)\n"
    text = HEAD + QUESTIONS + makers + RESULT.replace("MAKE", make)
    found, module = imported(text), execute(text, tmp_path)
    study, results = service(found.battery, lambda _: module.route("text"))
    rows = [
        dataclasses.astuple(r) if make == "Result" else tuple(r.values() if make == "as_dict" else r) for r in results
    ]
    action, urgent, second = (0, 1, "route_2") if make == "as_tuple" else (1, 0, "route_urgent")
    assert [decision.name for decision in found.battery.policy.decisions] == ["route", second]
    assert_decides_as(study, "route", [(row[action], row[3]) for row in rows])
    assert_decides_as(study, second, [row[urgent] for row in rows])
    assert re.fullmatch(r"route\(\) also gives (“late”|“p”|item 3), which no rule keeps\.", *found.notes)


BY_HAND = """
def noul(text):
    return {"type": "noul", "instructions": text}
def questions():
    made = {"mood": {"type": "score", "instructions": "How cross?", "criteria": ["Calm", "Short", "Furious"]}}
    for key in ("late", "lost"):
        made[key] = noul(f"Is a book {key}?")
    return made
def send(state, questions, trace=None):
    payload = {"model": "jev-1.13.0", "state": state, "questions": questions}
    if os.getenv("TRACE"):
        payload["trace"] = trace
    SEND
def route(text):
    answers = send({"text": text}, questions())
    if float(answers.get("late", {}).get("noul") or 0) > 0.6:
        return "fine"
    return "call" if answers["mood"]["probabilities"]["2"] > 0.5 else "file"
"""


@pytest.mark.parametrize(
    "send",
    [
        """reply = httpx2.post("http://localhost/v1/systemone", json=payload)
    if reply.status_code != 200:
        raise RuntimeError(reply.text)
    return reply.json()["answers"]""",
        """request = urllib.request.Request("http://localhost/v1/systemone", data=json.dumps(payload).encode())
    with urllib.request.urlopen(request, timeout=3) as reply:
        return json.loads(reply.read()).get("answers", {})""",
    ],
    ids=["post", "urlopen"],
)
def test_a_payload_that_is_sent_by_hand(send, service, tmp_path):
    text = HEAD + BY_HAND.replace("SEND", send)
    [found], module = read_module(text).batteries, execute(text, tmp_path)
    assert (found.battery.model, found.battery.fields, found.notes) == ("jev-1.13.0", ("text",), [])
    study, results = service(found.battery, lambda _: module.route("text"))
    assert_decides_as(study, "route", results)


def random_block(rng, depth):
    """Write statements that branch, assign, append and return, in any mix."""
    cut, word = rng.choice([0.3, 0.5, 0.7]), repr(rng.choice(["loans", "cards"]))
    tests = [f"got['late'].noul > {cut}", f"got['lost'].noul <= {cut}", "got['desk'].choice == 'loans'", "fired"]
    tests += [f"tier == {word}", f"job['action'] != {word}", f"{word} in fired", "len(fired) == 1", "late"]
    simple = [f"tier = {word}", f"job['action'] = {word}", f"fired.append({word})", "job['action'] = tier"]
    simple += [f"why = 'as ' + {word}", "fired = []", "late = not late", "job = dict(job)", "same['action'] = 'd'"]
    lines = []
    for _ in range(rng.randint(1, 3)):
        if depth and rng.random() < 0.6:
            heads = [f"if {rng.choice(tests)} {rng.choice(['and', 'or not'])} {rng.choice(tests)}:"]
            heads += [head for head in (f"elif {rng.choice(tests)}:", "else:") if rng.random() < 0.4]
            for head in heads:
                lines += [head, *(f"    {line}" for line in random_block(rng, depth - 1))]
        else:
            lines.append(rng.choice(simple) if rng.random() < 0.85 else "return tier, why")
    return lines


@pytest.mark.slow
def test_random_functions_route_as_they_do_when_run(service, tmp_path):
    start = [
        "tier, why, fired, job = 'loans', 'at first', [], {'action': got['desk'].choice}",
        "same, late = job, got['late'].noul > 0.4",
    ]
    compared = 0
    for seed in range(60):
        body = [*start, *random_block(random.Random(seed), 2), "return ('e' if fired else job['action']), why"]
        text = f"{HEAD}{QUESTIONS}def route(got):\n" + "".join(f"    {line}\n" for line in body)
        battery, module = imported(text).battery, execute(text, tmp_path)
        if battery.policy.decisions:
            study, results = service(battery, module.route)
            if len({outcome for outcome, _ in results}) > 1:
                assert_decides_as(study, "route", results)
                compared += 1
    assert compared >= 12


def test_a_change_is_seen_under_every_name(service, tmp_path):
    code = """
        def route(text):
            got, job = ask(text), {"action": "file", "fired": []}
            same, fired = job, job["fired"]
            if got["late"].noul > 0.5:
                fired.append("late")
            if job["fired"] and got["lost"].noul > 0.5:
                same.update(action="bill")
            return job["action"]
    """
    text = HEAD + QUESTIONS + textwrap.dedent(code)
    module = execute(text, tmp_path)
    study, results = service(imported(text).battery, lambda _: module.route("text"))
    assert_decides_as(study, "route", results)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("bump(job, got)", "job['action']"),
        ("if weekend(): job['action'] = 'wait'", "weekend"),
        ("if weekend(): return 'wait'", "weekend"),
        ("for name in load(): job[name] = 'x'", "job[name]"),
        ("check(got)", "raise"),
        ("was = job\n    if got['lost'].noul > 0.5: job = dict(job)\n    was['action'] = 'x'", "two names"),
        ("one = job if got['lost'].noul > 0.5 else {}\n    one['action'] = 'x'", "one['action']"),
        ("try: TABLE[got['desk'].choice]\n    except KeyError: return 'odd'", "TABLE"),
        ("if got['late'].noul * got['lost'].noul > 0.5: return 'both'", "other than a weighted sum"),
        ("if os.getenv('STRICT', '0') == '1': return 'wait'", "comes from the environment"),
    ],
)
def test_what_may_change_the_outcome_is_not_passed_over(statement, cause):
    code = f"""
TABLE = {{"loans": 1}}
def bump(job, got):
    job['action'] = 'other'
def check(got):
    if got['lost'].noul > 0.9: raise ValueError
def route(text):
    got = ask(text)
    job = {{"action": "fine" if got["late"].noul > 0.5 else "file"}}
    {statement}
    return job
"""
    found = imported(HEAD + QUESTIONS + code)
    assert not found.battery.policy.decisions
    assert any(note.startswith("route() at line") and cause in note for note in found.notes), found.notes


def test_a_first_test_that_cannot_be_read_is_not_taken_for_a_check_of_the_reply():
    code = "def route(got):\n    if odd(got): return 'c'\n    return 'a' if got['late'].noul > 0.5 else 'b'"
    assert not imported(HEAD + QUESTIONS + code).battery.policy.decisions


def test_a_client_of_the_users_own_is_taken_to_ask_and_that_is_said():
    code = "import kit\ndef route(text):\n    return 'a' if kit.send(text, QUESTIONS)['late']['noul'] > 0.5 else 'b'"
    found = imported(HEAD + QUESTIONS + code)
    assert found.battery.policy.values == {"LATE": 0.5}
    assert found.notes == ["On line 18, “kit.send” is taken to ask, and to give the answers unchanged."]


def test_a_reason_names_all_of_many_signals_and_that_is_said():
    code = """def route(got):
    fired = [f"{key} {cut}" for key in ("late", "lost") for cut in (0.6, 0.8) if got[key].noul > cut]
    return ("call", ", ".join(fired)) if fired else ("file", "")"""
    found = imported(HEAD + QUESTIONS + code)
    [rule] = found.battery.policy.decisions[0].rules
    assert rule.reason == "late 0.6 or late 0.8 or lost 0.6 or lost 0.8"
    assert "names every signal" in found.notes[0]


def test_a_records_class_is_not_taken_for_settings():
    code = "@dataclass\nclass Loan:\n    days: int = 0\ndef route(got, loan: Loan):\n"
    found = imported(f"{HEAD}{QUESTIONS}{code}    return 'a' if loan.days > 3 and got['late'].noul > 0.5 else 'b'")
    assert found.notes == ["route() takes loan.days from each record's fields."]


def test_a_patchs_record_of_what_was_learned_from_is_kept():
    battery = imported(f"{HEAD}{QUESTIONS}BATTERY_LEARNED_FROM = ['0123abcd']").battery
    assert battery.learned_from == ("0123abcd",)
