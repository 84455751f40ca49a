import json
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import typesafe_sdk as ts

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import certify
from batteries.backends.endpoint import Endpoint
from batteries.backends.live import Live
from batteries.backends.runner import ask, replies_for
from batteries.backends.scripted import Script, Scripted
from batteries.base.errors import BadInput
from batteries.data import provenance
from batteries.data.records import Record, Records
from batteries.design import conditions, edits
from batteries.design.policy import Answer, Compare, Constant, Earlier, Field, Named, Rule
from batteries.design.questions import Noul, Option, Score
from batteries.engine.sealing import eligible, visible
from batteries.engine.study import Study
from batteries.formats.exports import save_battery
from batteries.formats.load import load_battery
from batteries.formats.recording import read_recording, write_recording
from batteries.patterns.sift import PATTERN, build
from batteries.patterns.sift.answered import answered
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.overruling import Limit, limit_of, set_limit
from batteries.patterns.sift.plan import ITEMS, PICKS, RECORDS, Plan
from batteries.review.files import load_experiment
from batteries.store import record_sets, run_status, runs, versions
from batteries.workflows import jobs
from batteries.workflows.estimate import estimate
from batteries.workflows.samples import install_sample
from tests.support.exported import loaded, tool
from tests.support.patterned import assert_passes_ruff_and_mypy
from tests.support.running import cached
from tests.support.sifting import (
    BATTERY,
    RECORDING,
    SAMPLE,
    called,
    comparable,
    result_of,
    sample,
    serve_sample,
    unanswered,
)
from tests.support.standin import StandIn, made_up, refusal

LINES = [json.loads(line) for line in RECORDING.read_text(encoding="utf-8").splitlines()]


def keeping(battery, value):
    return edits.set_thresholds(battery, {"keep_at": value})


def chances(line):
    return [answer["noul"] for stage in line.get("stages", [])[:1] for answer in stage["answers"].values()]


def shortlist(line, threshold):
    return [item for item, p in zip(line["meta"]["tools"], chances(line), strict=True) if p >= threshold]


def results(battery, run):
    study = Study.of(battery, run)
    return [result_of(study, row) for row in range(len(run))]


def live():
    return Live(Endpoint.at())


def scripted():
    return Scripted(Script(RECORDING.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.72, 0.85])
@pytest.mark.slow
def test_results_follow_the_recording(threshold):
    battery, run = sample()
    for line, result in zip(LINES, results(keeping(battery, threshold), run), strict=True):
        kept, branch = shortlist(line, threshold), line["answers"]["branch"]
        unsure = branch["confidence"] < 0.7
        assert result["route"] == {
            "branch": branch["choice"],
            "taken": "ask" if unsure else branch["choice"],
            "unsure": unsure,
        }
        assert result["shortlist"] == kept
        stages = ["main", *["sift"] * bool(line["meta"]["tools"]), *["pick"] * bool(kept)]
        assert [stage["stage"] for stage in result["evidence"]] == stages
        choice = result["evidence"][-1]["answers"]["pick"]["choice"] if kept else "none_of_these"
        picked = None if choice == "none_of_these" else kept[int(choice.removeprefix("item_"))]
        outcome = "none" if not picked else "overruled" if picked["fee"] > line["meta"]["budget"] else "picked"
        assert (result["picked"], result["outcomes"]["result"]) == (picked, outcome)
        assert result["selected"] == (picked if outcome == "picked" else None)


def test_a_changed_shortlist_is_unanswered_until_it_is_asked(standin, workspace):
    battery, run = sample()
    serve_sample(standin)
    saved, record_set = versions.create(workspace, battery, "Made"), record_sets.save(workspace, "Set", run.records)

    def asked(saved):
        job = jobs.start(workspace, saved, record_set.id, run.records, cached(live(), workspace)).wait()
        assert (job.stopped, job.progress.done, job.progress.failed) == (None, len(run), 0)
        return runs.load(workspace, job.info, run.records), run_status.status(workspace, job.info.id)

    first, status = asked(saved)
    assert status.answered == len(run) and status.input_tokens > 270 * len(standin.bodies)
    assert len(standin.bodies) <= estimate(battery, run.records, None).requests
    lower = keeping(battery, 0.55)
    changed = [n for n, line in enumerate(LINES) if shortlist(line, 0.55) != shortlist(line, 0.7)]
    moved = Study.of(lower, first)
    assert np.flatnonzero(Figures(moved).shortlists.unanswered).tolist() == changed != []
    assert unanswered(moved).startswith(f"{len(changed)} picks unanswered")
    assert moved.level(PICKS).tallies["result"].undecided == len(changed)
    assert result_of(moved, changed[0]) is None

    standin.bodies.clear()
    second, _ = asked(versions.save(workspace, versions.load(workspace, saved.id), lower, "Lowered"))
    assert [list(body["questions"]) for body in standin.bodies] == [["pick"]] * len(changed)
    assert not unanswered(Study.of(lower, second)) and not unanswered(Study.of(battery, second))


@pytest.mark.slow
def test_a_recording_keeps_every_stage_and_replays(standin):
    battery, run = sample()
    asked = ask(battery, run.records, live())
    lines = list(write_recording(asked))
    kept = [stage for line in lines for stage in json.loads(line).get("stages", ())]
    sent = [body for body in standin.bodies if "branch" not in body["questions"]]
    assert sorted(json.dumps([s["state"], s["questions"]]) for s in kept) == sorted(
        json.dumps([body["state"], body["questions"]]) for body in sent
    )
    assert results(battery, read_recording(battery, lines)) == results(battery, asked)
    replayed = ask(battery, run.records, Scripted(Script(lines)))
    assert list(map(comparable, results(battery, replayed))) == list(map(comparable, results(battery, asked)))


def test_only_the_description_of_an_item_is_sent(standin):
    battery, run = sample()
    ask(battery, run.records.take([0, 1]), live())
    assert "fee" not in json.dumps(standin.bodies) and "budget" not in json.dumps(standin.bodies)


@pytest.mark.parametrize(
    ("change", "level", "question"),
    [
        (lambda b: edits.change_question(b, "fits", instructions="Any good?"), ITEMS, "fits"),
        (lambda b: build.set_description(b, "{name}"), ITEMS, "fits"),
        (lambda b: edits.change_question(b, "pick", instructions="Which?"), PICKS, "pick"),
        (lambda b: build.change_spec(b, allow_none=False), PICKS, "pick"),
    ],
)
def test_other_wording_is_stale(change, level, question):
    battery, run = sample()
    study = Study.of(change(battery), run)
    assert [q.id for q in study.level(level).stale] == [question]
    assert result_of(study, 0) is None and not study.level(RECORDS).stale


def test_the_stages_are_read_again_only_for_other_wording_or_records():
    battery, run = sample()
    read = answered(Plan(battery), run)
    result_of(Study.of(battery, run), 0)
    relabelled = replace(run, records=replace(run.records, expect=["{}"] * len(run)))
    assert answered(Plan(set_limit(keeping(battery, 0.3), None)), relabelled) is read
    assert (Study.of(battery, relabelled).level(ITEMS).labels.codes["fits"] < 0).all()
    listless = replace(run, records=replace(run.records, meta=["{}"] * len(run)))
    assert not answered(Plan(battery), listless).listed.any()
    assert answered(Plan(build.set_description(battery, "{name}")), run).described != read.described


def test_a_pick_serves_any_shortlist_that_reads_the_same(standin):
    battery = set_limit(sample()[0], None)
    only = {"name": "Saw", "use": "cuts"}
    record = Record("r", {"request": "Cut", "tools": [only | {"id": "a"}, only | {"id": "b"}]})

    def keeping_only(name):
        rule = Rule(when=Compare(left=Field(path="item.id"), op="==", right=Constant(value=name)), outcome="keep")
        changed = edits.change_decision(battery, "sift", lambda d: d.replace(rules=[rule]))
        return build.change_spec(changed, allow_none=False)

    run = ask(keeping_only("a"), Records.of([record]), live())
    assert [results(keeping_only(name), run)[0]["picked"]["id"] for name in "ab"] == ["a", "b"]


def test_a_failed_stage_fails_its_record_alone(standin):
    battery, run = sample()
    serve_sample(standin)
    records = Records.of([run.records[0], run.records[1], Record("bare", {"request": "x", "tools": "a drill"})])
    text = records[0].state["request"]
    standin.fault = lambda b: (
        refusal(400, "api_usage_error", "No.") if b["state"]["request"] == text and "pick" in b["questions"] else None
    )
    asked = ask(battery, records, live())
    assert asked.errors[0].startswith("In the pick request:") and "“tools” is not a list" in asked.errors[2]
    assert [result is None for result in results(battery, asked)] == [True, False, True]


def test_a_cancelled_record_is_not_kept_half_done():
    battery, run = sample()
    stop, backend = Event(), scripted()
    answer = backend.answer

    def stopping(requests, _):
        if requests[0].stage == "sift":
            stop.set()
        return answer(requests, stop)

    backend.answer = stopping
    assert not any(replies_for(battery, run.records, backend, stop=stop))


def test_items_and_picks_are_scored_against_the_records_labels():
    battery, run = sample()
    study = Study.of(battery, run)
    kept = [(item["id"] in line["expect"]["fits"]) for line in LINES for item in shortlist(line, 0.7)]
    items = study.level(ITEMS)
    assert len(items) == sum(len(line["meta"]["tools"]) for line in LINES)
    assert (items.tallies["sift"].scored, items.tallies["sift"].wrong) == (len(kept), kept.count(False))
    chosen = [
        (r["selected"]["id"], line["expect"]["pick"])
        for r, line in zip(results(battery, run), LINES, strict=True)
        if r["selected"]
    ]
    tally = study.level(PICKS).tallies["result"]
    assert (tally.scored, tally.wrong) == (len(chosen), sum(given != label for given, label in chosen))
    assert not any(study.level(level).labels.unmatched for level in (None, RECORDS, ITEMS, PICKS))


def test_a_misspelt_item_is_pointed_out_and_not_counted():
    battery, _ = sample()
    line = LINES[0] | {"expect": {"fits": ["sdz"], "pick": "sdz"}}
    study = Study.of(battery, read_recording(battery, [json.dumps(line)]))
    for level, question in ((ITEMS, "fits"), (PICKS, "pick")):
        labels = study.level(level).labels
        assert (labels.codes[question] < 0).all() and labels.unmatched[0].typed == "sdz"


def test_items_are_sealed_with_their_record_and_certificates_lapse(workspace):
    saved = install_sample(workspace, "sift")
    battery, [info] = saved.battery, runs.listing(workspace, saved.id).values()
    records = record_sets.load(workspace, record_sets.listing(workspace)[info.record_set])
    study, sealed = Study.of(battery, runs.load(workspace, info, records)), provenance.sealed(records)
    items = study.level(ITEMS)
    assert sealed.any()
    assert np.array_equal(visible(items).labels.codes["fits"] < 0, sealed[items.run.whole[1]])
    assert eligible(items, battery.policy.decision("sift")).all()

    moved = Study.of(keeping(battery, 0.6), study.run)
    for level, decision, lapses in ((RECORDS, "route", False), (PICKS, "result", True)):
        part = study.level(level)
        certificate = certify(part, part.battery.policy.decision(decision), Limits(error=0.4)).certificate
        again = Study.of(edits.set_thresholds(moved.battery, certificate.thresholds), study.run)
        assert bool(certificate.lapsed(again.level(level))) == lapses


def elaborate(battery):
    """Another question of each item, and rules that reach across levels, under awkward names."""
    wear = Score(key='wear "x"', instructions={"rate": "How hard"}, options=(Option(name="low"), Option(name="high")))
    battery = edits.add_question(edits.add_question(battery, wear), Noul(key="class", true="It is loud."))
    battery = build.set_per_item(battery, [wear.id, "class"])
    unsure = Compare(left=Earlier(decision="route"), op="==", right=Named(ids=("unsure",)))
    dear = Compare(left=Field(path="item.fee"), op=">", right=Constant(value=15.0))
    hard = Compare(left=Answer(question=wear.id, measure="position"), op=">", right=Constant(value=0.9))
    doubt = Compare(left=Answer(question="pick", measure="top_probability"), op="<", right=Constant(value=0.7))
    some = Compare(left=Answer(question="pick", measure="pick"), op="==", right=Named(ids=("item",)))
    drops = [Rule(when=when, outcome="drop", reason="No") for when in (unsure, dear, hard)]
    battery = edits.change_decision(battery, "sift", lambda d: d.replace(name="items", rules=(*drops, *d.rules)))
    last = (Rule(when=doubt, outcome="overruled"), Rule(when=some, outcome="picked"))
    battery = edits.change_decision(battery, "result", lambda d: d.replace(rules=(*d.rules, *last), default="none"))
    return keeping(edits.change_option(battery, "pick", "none_of_these", name="neither"), 0.3)


def only(*stages):
    def change(battery):
        for stage in {"route", "sift", "pick"}.difference(stages):
            battery = build.set_stage(battery, stage, False)
        return battery if "route" in stages else edits.delete_question(battery, "hazard")

    return change


@pytest.mark.parametrize(
    "change",
    [
        lambda battery: battery,
        elaborate,
        lambda battery: set_limit(battery, Limit("fee", ">=", 9.0)),
        lambda battery: build.change_spec(battery, allow_none=False, unsure=None, describe=""),
        only("route"),
        only("sift"),
        only("pick"),
    ],
    ids=["sample", "elaborate", "number", "bare", "route", "sift", "pick"],
)
def test_the_export_sends_and_returns_what_the_app_does(change, standin, tmp_path):
    battery, run = sample()
    battery, odd = change(battery), {"name": 'Sçie "{use}"\n', "fee": 1}
    extra = [
        Record("empty", {"request": "Nothing", "tools": [], "budget": 1}),
        Record("odd", {"request": "Odd", "tools": [odd, odd, odd | {"use": [1.5, None]}], "budget": "2"}),
        Record("no budget", {"request": "Free", "tools": [odd]}),
        Record("no list", {"request": "None", "budget": 1}),
        Record("no request", {"tools": [odd], "budget": 1}),
        Record("in a cell", {"request": "Cell", "tools": json.dumps([odd, odd]), "budget": "$1,250.00"}),
        Record("blank item", {"request": "Blank", "tools": [odd, {"fee": 2}], "budget": 1}),
    ]
    records = Records.of([*run.records.take(range(20)), *extra])
    expected = results(battery, ask(battery, records, live()))
    assert sum(result is not None for result in expected) >= 22
    sent, standin.bodies = standin.bodies, []
    with loaded(PATTERN.module(battery, ""), tmp_path) as module:
        assert list(map(comparable, called(module, records))) == list(map(comparable, expected))
    assert sorted(map(json.dumps, standin.bodies)) == sorted(map(json.dumps, sent))
    code, output = tool("ruff", "check", "--isolated", "--no-cache", module.__file__, cwd=tmp_path)
    assert code == 0, output


@pytest.mark.slow
def test_the_export_passes_ruff_and_mypy(tmp_path):
    changes = (lambda battery: battery, elaborate, only("route"), only("sift"), only("pick"))
    assert_passes_ruff_and_mypy([PATTERN.module(change(sample()[0]), "") for change in changes], tmp_path)


def test_the_export_keeps_clear_of_the_batterys_names(standin, tmp_path):
    battery, run = sample()
    battery = edits.rename_threshold(battery, "keep_at", "max_items")
    for decision, name in (("route", "describe"), ("sift", "send"), ("result", "candidates")):
        battery = edits.change_decision(battery, decision, lambda d, name=name: d.replace(name=name))
    serve_sample(standin)
    with loaded(PATTERN.module(battery, ""), tmp_path) as module:
        assert [*map(comparable, called(module, run.records.take([0])))] == [comparable(results(battery, run)[0])]


def test_the_export_splits_a_long_list_as_the_app_does_and_asks_the_measured_endpoint(standin, tmp_path, monkeypatch):
    battery = edits.change_question(keeping(sample()[0], 0), "fits", instructions="Does it suit? " * 200)
    tools = [{"name": f"Tool {number}", "fee": 1} for number in range(200)]
    records = Records.of([Record("long", {"request": "Cut", "tools": tools, "budget": 5})])
    expected = results(battery, ask(battery, records, live()))
    sent, standin.bodies = standin.bodies, []
    assert len(sent) > 3
    with loaded(PATTERN.module(battery, "", standin.url), tmp_path) as module:
        assert list(map(comparable, called(module, records, own_client=True))) == list(map(comparable, expected))
        assert sorted(map(json.dumps, standin.bodies)) == sorted(map(json.dumps, sent))
        # A key that is meant for another server is not sent to this one, and nothing goes to that other.
        with StandIn() as other:
            monkeypatch.setenv("TYPESAFE_BASE_URL", other.url)
            standin.headers.clear()
            with pytest.raises(ts.TypeSafeError):
                called(module, records, own_client=True)
        assert standin.headers and standin.key not in str(standin.headers) and not other.headers


@pytest.mark.parametrize(("key", "change"), [("0.fits", {"noul": 1.2}), ("pick", {"confidence": 7})])
def test_the_export_refuses_the_answers_that_the_app_does(key, change, standin, tmp_path):
    def spoiled(body):
        answers = {name: made_up(body["state"], question) for name, question in body["questions"].items()}
        return answers | ({key: answers[key] | change} if key in answers else {})

    battery, run = sample()
    battery, records, standin.answer = keeping(battery, 0), run.records.take([0]), spoiled
    with loaded(PATTERN.module(battery, ""), tmp_path) as module:
        assert called(module, records) == results(battery, ask(battery, records, live())) == [None]


def test_the_input_schema_fits_the_sample(tmp_path):
    jsonschema = pytest.importorskip("jsonschema")
    with loaded(PATTERN.module(sample()[0], ""), tmp_path) as module:
        validator = jsonschema.Draft202012Validator(module.INPUT_SCHEMA)
    assert all(validator.is_valid(line["state"] | line["meta"]) for line in LINES)
    assert not validator.is_valid({"request": "x", "budget": 1, "tools": [{"name": "no fee"}]})


def test_edits_that_would_break_a_stage_are_refused():
    battery, run = sample()
    with pytest.raises(BadInput, match="read the same"):
        build.set_description(battery, "a tool")
    with pytest.raises(BadInput, match="options come from the list"):
        Plan(edits.merge_options(battery, "pick", [Option(name="third")], keep_others=True))
    broken = conditions.add_rule(edits.move_question(battery, "fits", -2), "result")
    with pytest.raises(BadInput, match="not both"):
        Plan(broken)
    assert Study.of(broken, run).tallies["route"].automated  # the Rules page needs this much


@pytest.mark.parametrize("stages", [["route"], ["sift"], ["pick"], ["sift", "pick"]])
def test_a_stage_comes_back_as_it_was_turned_off(stages, tmp_path):
    battery = changed = keeping(elaborate(sample()[0]) if "route" not in stages else sample()[0], 0.42)
    for stage in stages:
        changed = build.set_stage(changed, stage, False)
    assert len(changed.questions) < len(battery.questions)
    save_battery(changed, tmp_path / "off.json")
    changed = load_battery(tmp_path / "off.json")
    for stage in reversed(stages):
        changed = build.set_stage(changed, stage, True)
    assert (changed.questions, changed.policy, changed.rules_fingerprint) == (
        battery.questions,
        battery.policy,
        battery.rules_fingerprint,
    )


def test_a_stage_comes_back_without_the_rules_about_what_was_deleted_meanwhile():
    battery = elaborate(sample()[0])
    changed = build.set_stage(build.set_stage(build.set_stage(battery, "sift", False), "route", False), "sift", True)
    assert changed.by_id["fits"] == battery.by_id["fits"]
    assert changed.policy.decision("sift").rules == battery.policy.decision("sift").rules[1:]


def test_the_limit_is_read_from_the_rules():
    battery = sample()[0]
    assert limit_of(battery) == ("fee", ">", "budget") and limit_of(set_limit(battery, None)) is None


def test_the_command_line_goes_from_a_list_to_a_report(cli, standin, tmp_path):
    battery, recording = tmp_path / "battery.json", tmp_path / "recording.jsonl"
    assert cli("new", "sift", SAMPLE / "example.json", "--out", battery)[0] == 0
    assert list(json.loads(cli("compile", battery)[1])) == ["sift", "pick"]
    assert cli("run", battery, RECORDING, "--out", recording)[0] == 0
    code, out, _ = cli("report", battery, recording, "--json")
    report = json.loads(out)
    assert code == 0 and list(report["decisions"]) == ["sift", "result"]
    assert report["pattern"]["sift"]["kept"] == report["decisions"]["sift"]["outcomes"]["keep"]

    code, _, told = cli("run", BATTERY, RECORDING, "--script", RECORDING, "--out", recording)
    assert code == 0 and "matches nothing" not in told
    assert cli("compare", BATTERY, RECORDING, BATTERY, recording, "--level", "items")[0] == 0
    lower = tmp_path / "lower.json"
    save_battery(keeping(sample()[0], 0.55), lower)
    code, _, told = cli("report", lower, recording)
    assert code == 1 and "picks unanswered" in told
    code, _, told = cli("run", lower, RECORDING, "--script", recording, "--out", tmp_path / "short.jsonl")
    assert code == 1 and "lacks answers to pick" in told


@pytest.mark.parametrize(("decision", "level"), [("route", "records"), ("sift", "items"), ("result", "picks")])
def test_each_level_is_tuned_shared_and_checked(decision, level, cli, tmp_path):
    tuned, experiment, page = (tmp_path / name for name in ("tuned.json", "experiment.json", "review.html"))
    goal = "--decision", decision, "--max-error", 0.4, "--json"
    code, out, _ = cli("tune", BATTERY, RECORDING, *goal, "--out", tuned, "--experiment", experiment)
    assert code == 0 and json.loads(out)["certified"]
    written = load_battery(tuned)
    assert written == edits.set_thresholds(sample()[0], json.loads(out)["thresholds"])

    newer = tmp_path / "newer.jsonl"  # with shorter lists
    newer.write_text("".join(json.dumps(line) + "\n" for line in LINES if len(line["meta"]["tools"]) < 5))
    for recording in (RECORDING, newer):
        code, out, _ = cli("check", experiment, tuned, recording)
        assert "other wording" not in out and (code == 0 or recording == newer), out
        assert f"({load_experiment(experiment).experiment.fingerprint})" in out.splitlines()[0]
    save_battery(build.set_description(written, "{name}"), changed := tmp_path / "changed.json")
    assert cli("check", experiment, changed)[0] == 1
    assert cli("share", tuned, RECORDING, "--level", level, "--baseline", BATTERY, "--out", page)[0] == 0
    assert decision in page.read_text(encoding="utf-8") and "lintel" not in page.read_text(encoding="utf-8")


def test_results_are_exported_for_a_level(cli):
    code, out, _ = cli("export", BATTERY, "--recording", RECORDING, "--to", "jsonl", "--level", "items")
    assert code == 0 and {json.loads(line)["sift.outcome"] for line in out.splitlines()} == {"keep", "drop"}
