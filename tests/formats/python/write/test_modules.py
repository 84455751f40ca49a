"""The two modules, run on the real plugin and the real SDK against the stand-in."""

import asyncio
import json
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings

from batteries.base.errors import BadInput
from batteries.data.answers import LIVE, Source
from batteries.data.wire import write_answer
from batteries.design.battery import Battery
from batteries.design.policy import Earlier, Field, Rule, Shown, ThresholdRef
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.engine.describe import explain
from batteries.engine.evaluate import outcome_names
from batteries.engine.requests import request_for_state, requests_for
from batteries.engine.study import Study
from batteries.formats.python.write import write_module
from batteries.formats.python.write.layout import bare
from batteries.formats.python.write.names import Names
from batteries.formats.python.write.sdk import sdk_module
from batteries.workflows.export import export
from tests.support import strategies
from tests.support.builders import answer, compare, decision, policy, run_of, triage_study
from tests.support.exported import ask, decide, loaded, tool

ROOT = Path(__file__).parents[4]
both = pytest.mark.parametrize("target", ["dataclass", "sdk"])
URGENT = Noul(key="urgent", instructions="Is it urgent?")


def assert_ships_what_was_measured(run, target, server, folder):
    """Gives the outcomes of each record."""
    exported, study, found = export(run.battery, target, run), Study.of(run.battery, run), []
    battery = run.battery.replace(model=run.measured_model or run.battery.model)
    with loaded(exported.text, folder) as module:
        for row, (record, request) in enumerate(zip(run.records, requests_for(battery, run.records), strict=True)):
            reply = {q.key: write_answer(q, run.columns[q.id].numbers(row)) for q in battery.questions}
            server.answer = lambda body, reply=reply: reply
            answers = ask(module, battery, record.state)
            # As text, because dictionaries in another order are equal in Python but not to the model.
            assert json.dumps(server.bodies.pop()) == json.dumps(request.body())
            if battery.policy.decisions:
                expected = {r.decision.name: outcome_names(r.decision)[r.outcome[row]] for r in study.routed.values()}
                found.append(decide(module, answers, record))
                assert found[-1] == expected
    return found


@pytest.mark.slow
@both
def test_generated_batteries_send_the_previewed_request_and_route_as_the_app_does(target, server, tmp_path):
    @settings(max_examples=40, phases=[Phase.generate])  # shrinking through a server takes minutes
    @given(strategies.batteries(for_plugin=target == "dataclass").flatmap(strategies.runs))
    def check(run):
        assert_ships_what_was_measured(run, target, server, tmp_path)

    check()


@both
def test_the_recorded_triage_keeps_its_outcomes(target, server, tmp_path, shared):
    outcomes = assert_ships_what_was_measured(triage_study(shared).run, target, server, tmp_path)
    assert Counter(each["route"] for each in outcomes) == {"auto": 108, "review": 74, "escalate": 18}


@both
@pytest.mark.slow
def test_the_sample_keeps_its_outcomes(target, server, tmp_path, sample):
    assert len(assert_ships_what_was_measured(sample, target, server, tmp_path)) == len(sample)


def awkward_battery():
    """Every awkward name as a key, an option and a rung, and every awkward text wherever text goes."""
    names, texts = strategies.AWKWARD_NAMES, strategies.AWKWARD_TEXTS
    questions = [
        Choice(key=name, instructions="Which?", options=[Option(name=name, description="this"), Option(name="other")])
        for name in names
    ]
    questions += [
        Score(key=f"s{n}", instructions="How much?", options=[Option(name="low"), Option(name=name)])
        for n, name in enumerate(names)
    ]
    questions += [
        Choice(key=f"c{n}", instructions=text, options=[Option(name="a", description=text), Option(name="b")])
        for n, text in enumerate(texts)
    ]
    questions += [Noul(key=f"n{n}", instructions=text, false=text) for n, text in enumerate(texts)]
    return Battery(name='"""', fields=names, questions=questions)


@both
@pytest.mark.slow
def test_every_awkward_name_and_text_is_sent_as_written(target, server, tmp_path):
    battery = awkward_battery()
    state = dict.fromkeys(battery.fields, "x")
    with loaded(export(battery, target).text, tmp_path) as module:
        answers = ask(module, battery, state)
    assert json.dumps(server.bodies) == json.dumps([request_for_state(battery, state).body()])
    for question, given_answer in zip(battery.questions, vars(answers).values(), strict=True):
        assert isinstance(question, Noul) or set(given_answer.probabilities) == set(question.names)


def test_one_odd_name_leaves_the_others_documented_in_a_class(server, tmp_path):
    options = [Option(name=name, description=f"About {name}") for name in ("lost_card", "reverted?", "top_up")]
    battery = Battery(name="Bank", questions=[Choice(key="intent", instructions="Which?", options=options)])
    text = write_module(battery)
    assert '    top_up = "top_up"\n    """About top_up"""' in text
    server.answer = lambda body: {"intent": write_answer(battery.questions[0], (1, 0.7, 0.1, 0.8, 0.1))}
    with loaded(text, tmp_path) as module:
        answers = ask(module, battery, "x")
        assert answers.intent.value is module.Intent["reverted?"]
        assert asyncio.run(through_flyte(answers)) == answers
    assert json.dumps(server.bodies) == json.dumps([request_for_state(battery, "x").body()])


async def through_flyte(value):
    """As it passes from one task to another."""
    from flyte.types import TypeEngine

    literal = await TypeEngine.to_literal(value, type(value), TypeEngine.to_literal_type(type(value)))
    return await TypeEngine.to_python_value(literal, type(value))


@pytest.mark.slow
def test_exports_pass_ruff_and_strict_mypy(tmp_path, sample):
    generated = [awkward_battery()]

    @settings(max_examples=25)
    @given(strategies.batteries())
    def collect(battery):
        generated.append(battery)

    collect()
    tidy = [export(sample.battery, target, sample) for target in ("dataclass", "flyte", "pytest")]
    files = {each.file_name: each.text for each in tidy} | {"sdk.py": export(sample.battery, "sdk", sample).text}
    elsewhere = replace(sample, sources=(Source(LIVE, "jev-1.14.0", "https://127.0.0.1/api"),))
    files |= {f"at_{each}.py": export(sample.battery, each, elsewhere).text for each in ("dataclass", "sdk", "flyte")}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    for check in ("check", "format --diff"):
        arguments = [*check.split(), "--config", ROOT / "pyproject.toml", "--no-cache"]
        code, output = tool("ruff", *arguments, "--config", "src = ['.']", *files, cwd=tmp_path)
        assert code == 0, output

    for number, battery in enumerate(generated):
        for target in ("dataclass", "sdk"):
            (tmp_path / f"{target}_{number}.py").write_text(export(battery, target).text, encoding="utf-8")
    # Random rules compare a thing with itself, or can never fire. Only that is let off.
    code, output = tool("ruff", "check", "--isolated", "--no-cache", "--select", "E4,E7,E9,F,W,B,UP", ".", cwd=tmp_path)
    assert code == 0, output
    code, output = tool("mypy", "--strict", "--disable-error-code", "comparison-overlap", ".", cwd=tmp_path)
    assert code == 0, output


def limit_battery():
    large = compare(Field(path="order.total"), ">", "limit")
    route = decision("route", [(large, "review")], "auto")
    tool_choice = decision("tool", [], "refund", only_when=compare(Earlier(decision="route"), "==", ["auto"]))
    return Battery(name="Limit", questions=[URGENT], policy=policy(route, tool_choice, limit=100))


@both
@pytest.mark.parametrize("total", [None, "", "lots", "nan", math.nan, math.inf, True, [1]])
def test_a_field_that_is_no_number_never_reaches_the_default(target, total, tmp_path):
    with loaded(export(limit_battery(), target).text, tmp_path) as module:
        answers = module.Limit(module.Noul(0.5))
        with pytest.raises(module.Undecided, match=r"order\.total"):
            module.route(answers, total)
        assert module.decide(answers, {"order": {"total": total}}, {}) == {"route": "undecided", "tool": "undecided"}
        assert module.decide(answers, {}, {"order.total": "120"}) == {"route": "review", "tool": "not applicable"}


def test_reasons_read_as_in_the_app(server, tmp_path):
    queue = Choice(key="queue", instructions="Which?", options=[Option(name="it's"), Option(name="b")])
    reason = (
        Shown(operand=answer("queue", "pick")),
        ' {at} "',
        Shown(operand=answer("queue", "probability", "it's"), spec=".0%"),
        Shown(operand=ThresholdRef(name="sure")),
        Shown(operand=Field(path="note"), spec=".2f"),
    )
    rule = Rule(when=compare(answer("queue", "confidence"), "<", "sure"), outcome="auto", reason=reason)
    route = decision("route", [], "auto").replace(rules=[rule])
    battery = Battery(name="Why", questions=[queue], policy=policy(route, sure=0.9))
    run = run_of(battery, [{"queue": [3, 1], "meta": {"note": "n/a"}}])
    server.answer = lambda body: {"queue": write_answer(queue, run.columns["queue"].numbers(0))}
    with loaded(write_module(battery), tmp_path) as module:
        _, why = module.route(ask(module, battery, "x"), "n/a")
    assert why == explain(Study.of(battery, run).inputs, "route", 0, {"sure": 0.9}).reason == "it's {at} \"75%0.9n/a"


@pytest.mark.parametrize("instructions", [None, " ", {"ask": "Is it?"}])
def test_what_the_plugin_cannot_send_is_refused_by_name(instructions):
    battery = Battery(name="B", questions=[URGENT, Noul(key="odd one", instructions=instructions, true="yes")])
    with pytest.raises(BadInput, match=r"“odd one”.*SDK"):
        write_module(battery)


def test_a_function_can_be_added_to_a_module(tmp_path):
    module = sdk_module(Battery(name="B", questions=[URGENT], policy=policy(sure=0.5)))
    test = module.printer("item").condition(compare(answer("urgent", "confidence"), ">=", "sure"))
    name = module.names.take("keep")
    module.add([f"def {name}(item: B) -> bool:", *bare("return ", test, depth=1)])
    with loaded(module.text(), tmp_path) as loaded_module:
        kept = [loaded_module.keep(loaded_module.B(loaded_module.Noul(value))) for value in (0.1, 0.6, 0.75)]
    assert kept == [True, False, True]


def test_a_mapped_key_never_displaces_a_plain_one():
    keys = ["is urgent?", "is_urgent", "class", "ﬁle", "file"]
    names = Names(Battery(name="json", questions=[URGENT.replace(id=key, key=key) for key in keys]))
    assert list(names.attributes.values()) == ["is_urgent_answer", "is_urgent", "class_answer", "file_answer", "file"]
    assert export(names.battery, "dataclass").file_name == "json_battery.py"
