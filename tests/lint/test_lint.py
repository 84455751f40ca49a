import itertools
import json
import random
import re

import numpy as np
import pytest

from batteries.base.paths import shipped
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.policy import And, Constant, Earlier, Field, Minimum, Not, Or
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.engine.study import Study
from batteries.formats.battery_json import write_json
from batteries.formats.load import load_battery, load_run
from batteries.lint import lint
from tests.support.builders import answer, compare, decision, policy, run_of, triage_battery

LEAK = Noul(key="leak", instructions="Is a leak reported?")


def options(*descriptions, **named):
    pairs = [*((f"R{n}", text) for n, text in enumerate(descriptions)), *named.items()]
    return [Option(name=name, description=text) for name, text in pairs]


HARM = Score(key="harm", instructions="What is the effect?", options=options("Cosmetic", "Slows work", "Stops work"))
CREW = Choice(key="crew", instructions="Who repairs it?", options=options(plumber=None, other=None))


def battery_of(*questions, **more):
    return Battery(name="b", questions=questions, **more)


def checks(*questions, records=None, **more):
    findings = lint(battery_of(*questions, **more), records)
    assert all(finding.message and finding.fix for finding in findings)
    return [finding.check for finding in findings]


WEAK = {
    "arithmetic": [
        "Is the order total more than $50?",
        "Does the email mention at least three products?",
        "Do the line items add up to the total?",
        "Is the quote within 5% of the budget?",
        "Is the refund over £100?",
        "Is amount > 500?",
    ],
    "dates": [
        "Was the order placed within 30 days?",
        "Is the ticket older than two weeks?",
        "Did it ship before March 3?",
        "Was it delivered after the due date?",
        "Has the customer waited more than 48 hours?",
    ],
    "encoded": ["Is the hex colour a shade of red?"],
    "double-negative": [
        "Is it true that the user isn’t unhappy?",
        "Would you say it's not the case that they never paid?",
    ],
    "two-questions": [
        "Is the customer angry and asking for a refund?",
        "Does the note name a pump and ask for a visit?",
        "Is it broken? Is it urgent?",
        "Does the note name a pump, and is it leaking?",
    ],
    "not-yes-or-no": ["How angry is the customer?", "Which team is this for?"],
    "inverted": ["Is the message not spam?", "Is the text free of errors?", "Doesn't it leak?"],
    "free-text": ["Extract the order number."],
    "multi-step": ["Would the user have stayed if the first fix had worked?"],
    "other-answer": ["If so, is it urgent?", "Given your previous answer, is it urgent?"],
    "not-english": ["Клиент просит вернуть деньги?"],
}


@pytest.mark.parametrize(("check", "text"), [(check, text) for check, texts in WEAK.items() for text in texts])
def test_weak_wording_is_found_at_its_field(check, text):
    [finding] = lint(battery_of(Noul(id="n1", key="q", instructions=text)))
    assert (finding.check, finding.question, finding.part) == (check, "n1", "instructions")


@pytest.mark.parametrize(
    "text",
    [
        "Is the ticket about terms and conditions?",
        "Does the message give an order number?",
        "Does the writer mention a delivery date?",
        "Did the trouble start after an update?",
        "Does the writer say that they cannot sign in and have not had a code?",
        "Does the writer ask how the discount works?",
        'Does the writer say something like "how many times? why not?"',
        "Is this a dispute between a buyer and a seller?",
        "Is there more than one request?",
        "Does the review say that the parcel never arrived?",
    ],
)
def test_ordinary_wording_is_left_alone(text):
    assert checks(Noul(key="q", instructions=text)) == []


@pytest.mark.parametrize(
    ("true", "false", "expected"),
    [
        ("The writer is not hostile", "Insults or threats", ["swapped-criteria"]),
        ("civil", "hostile or rude", ["swapped-criteria"]),
        (None, "Yes, there are insults", ["swapped-criteria"]),
        ("Rude", "rude", ["same-wording"]),
        ("Insults or threats", "Not hostile", []),
        ("No courtesy at all", "Civil", []),
        ("Insults", "Anything other than hostile", []),
        ({"signs": ["at least 3 insults"]}, None, ["arithmetic"]),
    ],
)
def test_criteria(true, false, expected):
    assert checks(Noul(key="q", instructions="Is the writer hostile?", true=true, false=false)) == expected


def test_rungs():
    leaning = HARM.replace(options=options("Cosmetic", "Worse than the previous level", "Even worse"))
    assert [(f.check, f.option, f.part) for f in lint(battery_of(leaning))] == [
        ("leaning-rung", rung, "description") for rung in ("R1", "R2")
    ]
    assert checks(HARM.replace(options=options("1", "2", "3"))) == ["vague-rungs"]
    assert checks(HARM.replace(options=options(LOW=None, VERY_HIGH=None))) == ["vague-rungs"]
    assert checks(HARM.replace(options=options("Worse than last week", "High winds close the site"))) == []
    assert checks(HARM.replace(instructions="How urgent and costly is it?")) == ["two-questions"]
    assert checks(HARM.replace(instructions=None)) == ["key-only"]


def test_a_choice_needs_an_option_or_a_noul_as_its_way_out():
    closed = CREW.replace(options=options(plumber="Pipes", electrician="Wires"))
    assert checks(closed, LEAK) == ["no-way-out"]
    assert checks(CREW) == []
    assert checks(closed.replace(options=options(plumber="Pipes", desk="Anything else"))) == []
    assert checks(closed, LEAK.replace(key="crew_fits")) == []
    assert checks(closed, LEAK.replace(instructions="Is this a job for any of these trades: pipes, wires?")) == []


def test_copies_are_found():
    assert checks(LEAK, LEAK.replace(id="", key="leak_2")) == ["same-wording"]
    assert checks(CREW.replace(options=options(plumber="Pipes", other="Pipes"))) == ["same-wording"]


def test_paths_are_checked_against_the_fields_and_then_the_records():
    def asks(path):
        return Noul(key="q", instructions=f"Does `{path}` report a leak?")

    records = Records.of([Record("1", {"note": {"parts": [{"name": "pump"}]}, "site": "A"})])
    assert checks(asks("notes")) == []
    assert checks(asks("notes"), fields=["note"]) == ["missing-path"]
    assert checks(asks("note.anything"), fields=["note"]) == []
    assert checks(asks("note.parts[0].name"), records=records) == []
    assert checks(asks("note.parts[1].name"), records=records) == ["missing-path"]
    assert checks(asks("site"), fields=["note"], records=records) == ["missing-path"]
    assert checks(asks("note"), records=Records.of([Record("1", "text")])) == ["missing-path"]
    assert checks(asks("note"), fields=["note"], records=Records.of([Record("1", "text")])) == []
    assert checks(LEAK, fields=["note", "floor"], records=records) == ["missing-field"]
    assert checks(LEAK, fields=["note", "Leak"]) == ["label-in-state"]
    assert checks(LEAK, records=Records()) == []


@pytest.mark.parametrize(("size", "expected"), [(1_000, []), (60_000, ["long-state"]), (200_000, ["too-large"])])
def test_one_long_record_among_many_is_found(size, expected):
    records = Records.of(Record(f"r{n}", {"note": "x" * (size if n == 1234 else 9), "site": "A"}) for n in range(5000))
    findings = lint(battery_of(LEAK), records)
    assert [finding.check for finding in findings] == expected
    assert all("r1234" in finding.message for finding in findings)
    assert checks(LEAK, fields=["site"], records=records) == []


def dead(*conditions, **thresholds):
    route = decision("route", [(when, "review") for when in conditions], "auto")
    findings = lint(battery_of(LEAK, HARM, CREW, policy=policy(route, **thresholds)))
    return {finding.rule: finding.message for finding in findings if finding.check == "never-fires"}


def test_rules_that_can_never_fire_say_why():
    leak, rung = answer("leak"), answer("harm", "rung")
    assert dead(compare(leak, ">=", "low"), compare(leak, ">=", 0.9), low=0.5) == {
        1: "This rule can never fire at the present thresholds: rule 1 takes all that it would match."
    }
    assert dead(compare(leak, ">=", 0.9), compare(leak, ">=", 0.5), compare(leak, "<=", 0)) == {}
    assert dead(compare(leak, ">=", 80)) == {0: "This rule can never fire: nothing meets its condition."}
    split = dead(compare(rung, "==", ["R1"]), compare(rung, "==", ["R2"]), compare(rung, ">", ["R0"]))
    assert "earlier rules take" in split[2]
    plan = compare(Field(path="plan"), "==", Constant(value="free"))
    assert list(dead(plan, And(of=(plan, compare(leak, ">", 0.5))))) == [1]


def test_other_policy_faults():
    route = decision("route", [(compare(answer("harm", "position"), "==", 1.5), "review")], "auto")
    auto = compare(Earlier(decision="route"), "==", ["auto"])
    tool = decision("tool", [(Not(of=auto), "a"), (compare(Field(path="cost"), ">", 5), "b")], "c", only_when=auto)
    battery = battery_of(HARM, policy=policy(route, tool, spare=0.5), model="~typesafe/jev-latest")
    findings = lint(battery, Records.of([Record("1", "text", meta={"price": 3})]))
    assert {finding.check: finding.place(battery) for finding in findings} == {
        "moving-model": "model",
        "exact-number": "route, rule 1",
        "never-fires": "tool, rule 1",
        "missing-field": "tool, rule 2",
        "unused-threshold": "threshold spare",
    }


def test_a_rule_is_called_dead_only_if_the_evaluator_never_fires_it():
    nouls = [LEAK, Noul(key="smell", instructions="Is a smell reported?")]
    grid = [step / 8 for step in range(9)]
    rows = [{"leak": a, "smell": b, "harm": c} for a, b, c in itertools.product(grid, grid, np.eye(3).tolist())]
    run, rng = run_of(battery_of(*nouls, HARM), rows), random.Random(0)

    def condition(depth):
        if depth and rng.random() < 0.6:
            parts = (condition(depth - 1), condition(depth - 1))
            return rng.choice([And(of=parts), Or(of=parts), Not(of=parts[0])])
        op = rng.choice(["<", "<=", ">", ">="])
        if rng.random() < 0.3:
            return compare(answer("harm", "rung"), rng.choice([op, "=="]), [f"R{rng.randrange(3)}"])
        both = (answer("leak"), answer("smell"))
        return compare(rng.choice([*both, Minimum(of=both)]), op, rng.choice(grid[::2]))

    found = missed = 0
    for _ in range(200):
        route = decision("route", [(condition(2), "review") for _ in range(4)], "auto")
        battery = battery_of(*nouls, HARM, policy=policy(route))
        unfired = {n for n, count in enumerate(Study.of(battery, run).tallies["route"].rules[:-1]) if not count}
        called = {finding.rule for finding in lint(battery)}
        assert called <= unfired
        found, missed = found + len(called), missed + len(unfired - called)
    assert found > 5 * missed > 0


def test_the_sample_is_clean():
    battery = load_battery(shipped("sample_data") / "support/battery.json")
    assert lint(battery, load_run(battery, shipped("sample_data") / "support/recording.jsonl").records) == []


def test_published_batteries_draw_no_false_alarm(shared):
    assert lint(triage_battery(shared)) == []
    assert lint(load_battery(shared / "recordings/sms_spam/questions.json")) == []
    text = "\n".join(path.read_text("utf-8") for path in sorted(shared.glob("background/*.txt")))
    asked = re.findall(r'(?:"question": |noul\(|Noul\(\s*instructions=f?)"([^"]+)"', text)
    assert len(asked) >= 12
    assert checks(*(Noul(key=f"q{n}", instructions=words) for n, words in enumerate(asked))) == []
    described = dict.fromkeys(re.findall(r'^    """([^"]+)"""$', text, re.MULTILINE))
    assert len(described) >= 20
    for words in described:
        assert checks(HARM.replace(instructions=words, options=options(words, "Something else"))) == []


def test_the_command_is_advisory_unless_strict(cli, tmp_path):
    path = tmp_path / "battery.json"
    path.write_text(write_json(battery_of(Noul(id="n1", key="big", instructions="Is `sum` more than 5?"))), "utf-8")
    code, printed, _ = cli("lint", path)
    assert code == 0
    assert printed.startswith("big, instructions: “more than 5”")
    assert cli("lint", path, "--strict")[0] == 1
    assert cli("lint", path, "--strict", "--ignore", "arithmetic")[:2] == (0, "No findings.\n")
    (tmp_path / "records.jsonl").write_text('{"id": "1", "state": {"total": 3}}\n')
    found = json.loads(cli("lint", path, "--records", tmp_path / "records.jsonl", "--json")[1])
    assert [(each["check"], each["question"]) for each in found] == [("missing-path", "big"), ("arithmetic", "big")]
