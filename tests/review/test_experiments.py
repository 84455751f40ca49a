import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import certify
from batteries.base.errors import BadInput
from batteries.data.answers import Column
from batteries.design.battery import Battery
from batteries.design.edits import change_question, set_thresholds
from batteries.design.questions import Choice, Option
from batteries.engine.study import Study
from batteries.review import files, page, summary
from batteries.review.experiment import Baseline, Include
from batteries.review.figures import figures_of
from batteries.review.freeze import MAX_DETAILED, freeze, with_baseline
from batteries.review.markdown import write_markdown
from batteries.review.packing import pack, unpack
from batteries.review.reply import Comment, standing
from tests.benchmarks import data
from tests.support import strategies
from tests.support.builders import answer, compare, decision, policy, run_of
from tests.support.experiments import MARKUP, labelled_at_random, refunds, reply_to, settings_for, with_rules

ALL = Include(text=True, columns=True, ids=True)


def reopened(experiment, change=lambda document: None):
    document = json.loads(files.write_experiment(experiment))
    change(document)
    return files.read(json.dumps(document).encode())


@pytest.mark.parametrize("size", [1, 256, 257, 70_000])
def test_packing_keeps_every_bit(size):
    numbers = np.append(np.random.default_rng(0).random(size - 1), np.nan)
    assert np.array_equal(unpack(pack(numbers), size, "it"), numbers, equal_nan=True)


@settings(max_examples=100)
@given(st.data())
@pytest.mark.slow
def test_an_experiment_without_fields_routes_and_judges_as_its_study_does(draw):
    battery = draw.draw(with_rules)
    study = labelled_at_random(battery, draw.draw(strategies.runs(battery, 16)))
    opened = reopened(freeze(study, "Any").only(Include()))
    assert not opened.mismatches
    frozen = opened.experiment.study
    for setting in settings_for(opened.experiment, 5):
        for key, routed in study.route(setting).items():
            again = frozen.route(setting)[key]
            assert np.array_equal(again.rule, routed.rule)
            assert np.array_equal(frozen.truth[key].wrong(again), study.truth[key].wrong(routed))


@pytest.mark.parametrize(
    ("include", "expected"),
    [
        (Include(), set()),
        (Include(text=True), {"TEXT", "QUOTE"}),
        (Include(ids=True), {"ID"}),
        (Include(columns=True), {"UNSENT", "TIER", "X"}),
    ],
)
def test_only_what_is_included_leaves(include, expected):
    experiment = freeze(refunds(), "Refunds")
    experiment = experiment.with_reply(reply_to(experiment, comments=[Comment(row=3, text="SECRET-QUOTE")]))
    shared = experiment.only(include)
    assert shared.fingerprint == experiment.fingerprint
    for text in (page.write_page(shared), files.write_experiment(shared)):
        kinds = ("ID", "TEXT", "UNSENT", "TIER", "X", "LABEL", "ERROR", "QUOTE")
        assert {kind for kind in kinds if f"SECRET-{kind}" in text} == expected
    assert "SECRET" not in write_markdown(experiment)


def test_a_field_under_a_slider_gives_away_only_its_band():
    study = refunds(2000)
    experiment = freeze(study, "Refunds").only(Include())
    held = unpack(experiment.fields["amount (rounded)"], 2000, "it")
    assert len(set(held)) <= len(experiment.stops["limit"]) + 1 <= 22
    assert not set(held) & set(study.run.records.column("amount").values)
    for stop in experiment.stops["limit"]:
        assert np.array_equal(*(s.route({"limit": stop})["route"].rule for s in (study, experiment.study)))


def test_a_threshold_on_a_field_is_frozen_where_it_was_moved_to():
    study = refunds()
    moved = study.at(set_thresholds(study.battery, {"limit": 333.3}))
    experiment = freeze(moved, "Moved")
    assert 333.3 in experiment.stops["limit"] and reopened(experiment).experiment.figures == figures_of(moved)


def test_sealed_labels_stay_out():
    study = refunds()
    stamps = ['{"sealed":true}', "{}"] * 100
    study = Study.of(study.battery, replace(study.run, records=replace(study.run.records, provenance=stamps)))
    experiment = freeze(study, "Refunds", unsealed=np.array([2]))
    labels = experiment.study.labels.codes["angry"]
    assert experiment.sealed == 99 and (labels[4::2] == -1).all() and (labels[1:4] >= 0).all()


def test_a_baseline_is_counted_on_the_same_answers_and_labels():
    study = refunds()
    old = set_thresholds(study.battery, {"limit": 123.4, "sure": 0.5})
    experiment = reopened(freeze(study, "New", baseline=Baseline(name="old", battery=old))).experiment
    assert experiment.baseline.figures == figures_of(study.at(old)) != experiment.figures
    differs = study.at(old).routed["route"].outcome != study.routed["route"].outcome
    assert np.array_equal(experiment.before["route"].changed, differs)

    bare = freeze(study, "New")
    assert bare.fingerprint == experiment.fingerprint
    later = set_thresholds(study.battery, {"sure": 0.5})
    assert with_baseline(bare, Baseline(name="old", battery=later)).baseline.figures == figures_of(study.at(later))
    with pytest.raises(BadInput, match="did not work out"):
        with_baseline(bare, Baseline(name="old", battery=old))


def test_a_baseline_with_other_wording_gets_no_figures():
    study = refunds()
    old = change_question(study.battery, "angry", instructions="Cross?")
    experiment = freeze(study, "New", baseline=Baseline(name="old", battery=old))
    assert not experiment.before and "was not measured" in summary.proposal(experiment)
    assert "Cross?" in page.write_page(experiment)
    with pytest.raises(BadInput, match="other wording"):
        freeze(Study.of(old, study.run), "Stale")


def test_what_does_not_follow_from_the_answers_is_reported():
    experiment = freeze(refunds(), "Refunds")
    experiment = experiment.with_reply(reply_to(experiment))
    wrong = experiment.figures["route"].wrong

    opened = reopened(experiment, lambda d: d["figures"]["route"].update(wrong=0))
    assert opened.mismatches == [f"For “route”, the file says 0 wrong, but its answers give {wrong}."]
    assert opened.experiment.figures == experiment.figures

    opened = reopened(experiment, lambda d: d["battery"]["questions"][0].update(instructions="Other?"))
    assert "fingerprint" in opened.mismatches[0] and not opened.experiment.replies

    text = page.write_page(experiment)
    assert not files.read(text.encode()).mismatches
    [said] = files.read(text.replace(f'wrong">{wrong}<', 'wrong">0<').encode()).mismatches
    assert "the page shows 0 wrong" in said


def test_a_formatter_does_not_change_an_experiment():
    experiment = freeze(Study.of(data.battery(), data.run(50)), "Any")
    text = json.dumps(json.loads(files.write_experiment(experiment)), sort_keys=True, indent=4).replace("\n", "\r\n")
    opened = files.read(text.encode("utf-8-sig"))
    assert not opened.mismatches and opened.experiment.fingerprint == experiment.fingerprint


def test_a_certificate_that_does_not_fit_is_dropped():
    run = data.run(2000, questions=1)
    study = Study.of(run.battery, run)
    certificate = certify(study, run.battery.policy.decisions[0], Limits(error=0.15)).certificate
    tuned = study.at(set_thresholds(run.battery, certificate.thresholds))
    assert reopened(freeze(tuned, "Tuned", certificates=[certificate])).experiment.certificates == (certificate,)
    opened = reopened(freeze(study, "Untuned", certificates=[certificate]))
    assert "does not fit" in opened.mismatches[0] and not opened.experiment.certificates


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=2), "format 2"),
        (lambda d: d.update(format="1"), "must be the number 1"),
        (lambda d: d.update(kind="other"), "neither"),
        (lambda d: d.update(size=201), "damaged"),
        (lambda d: d.update(size=10**12), "holds up to"),
        (lambda d: d.update(endpoint="http://127.0.0.1:9"), "endpoint"),
        (lambda d: d.update(answers={}), "answers to “angry”"),
        (lambda d: d["answers"].update(angry=d["answers"]["angry"][:40]), "damaged"),
        (lambda d: d["answers"].update(angry=pack([7] * 400)), "damaged"),
        (lambda d: d["labels"].update(angry=pack([2] * 200)), "labels of “angry”"),
        (lambda d: d.update(details=[{"row": 200}]), "does not hold"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(change, message):
    with pytest.raises(BadInput, match=message):
        reopened(freeze(refunds(), "Refunds"), change)


def test_replies():
    experiment, other = freeze(refunds(), "One"), freeze(refunds(seed=1), "One")
    with pytest.raises(BadInput, match="another experiment"):
        experiment.with_reply(reply_to(other))
    with pytest.raises(BadInput, match="not a threshold"):
        experiment.with_reply(reply_to(experiment, "propose", thresholds={"nope": 1}))
    objection = reply_to(experiment, "changes", "First")
    for reply in (objection, objection, reply_to(experiment, "approve", "Second", day=2)):
        experiment = experiment.with_reply(reply)
    assert len(experiment.replies) == 2 and standing(experiment.replies) == "changes"
    assert standing(experiment.with_reply(reply_to(experiment, "approve", "first", day=3)).replies) == "approve"


def test_ten_thousand_long_records_fit_in_eight_megabytes():
    run = data.run(10_000)
    states = [json.dumps({"text": f"{row} {'<b>long</b> ' * 100}"}) for row in range(len(run))]
    study = Study.of(run.battery, replace(run, records=replace(run.records, states=states)))
    experiment = freeze(study, "Long").only(ALL)
    assert len(page.write_page(experiment).encode()) < 8_000_000
    assert 0 < len(experiment.details) < MAX_DETAILED and experiment.figures == figures_of(study)
    wrong = set(np.flatnonzero(study.truth["route"].wrong(study.routed["route"])).tolist())
    assert wrong <= {detail.row for detail in experiment.details}


def test_many_options_at_full_precision_keep_the_numbers_that_rules_read():
    question = Choice(key="intent", instructions="Which?", options=[Option(name=f"o{n}") for n in range(77)])
    rules = [(compare(answer("intent", "probability", "o5"), ">=", "rare"), "review")]
    rules += [(compare(answer("intent", "top_probability"), "<", "top"), "review")]
    battery = Battery(
        name="Wide", questions=[question], policy=policy(decision("route", rules, "auto"), rare=0.01, top=0.1)
    )
    weights = np.random.default_rng(0).random((3000, 77)) ** 9
    exact = weights / weights.sum(axis=1, keepdims=True)
    column = Column(question, np.column_stack([exact.argmax(axis=1), exact.max(axis=1), exact]), np.zeros(3000, bool))
    study = Study.of(battery, replace(run_of(battery, [{}] * 3000), columns={"intent": column}))
    experiment = freeze(study, "Wide").only(Include())
    assert experiment.shortened and len(page.write_page(experiment)) < 800 * len(study)
    for operand in (rules[0][0].left, rules[1][0].left, answer("intent", "top")):
        assert np.array_equal(experiment.study.inputs.measure(operand), study.inputs.measure(operand))


def test_what_is_too_large_is_refused(monkeypatch):
    experiment = freeze(refunds(), "Refunds")
    monkeypatch.setattr(files, "MAX_PAGE_RECORDS", 199)
    with pytest.raises(BadInput, match="up to 199 records"):
        page.write_page(experiment)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(BadInput, match="Use fewer records"):
        files.write_experiment(experiment)


def test_the_summary_keeps_text_as_text():
    text = write_markdown(freeze(refunds(), "a|b @team #12", note=f"{MARKUP}\n# heading"))
    assert not any(markup in text.replace("\\<", "") for markup in ("<img", "![x]", "http://", "@team", "#12", "> # "))


def test_a_page_names_a_worse_slice_only_if_it_has_every_records_columns():
    study = refunds(2000)
    wrong = study.truth["route"].wrong(study.routed["route"])
    languages = np.where(wrong | (np.arange(2000) % 4 == 0), "SECRET-FR", "SECRET-EN").tolist()
    meta = [
        json.dumps(json.loads(text) | {"language": each})
        for text, each in zip(study.run.records.meta, languages, strict=True)
    ]
    study = Study.of(study.battery, replace(study.run, records=replace(study.run.records, meta=meta)))
    experiment = freeze(study, "Refunds")
    assert "Where “language” is SECRET-FR" in page.write_page(experiment.only(Include(columns=True)))
    assert "SECRET" not in page.write_page(experiment.only(Include())) + write_markdown(experiment)
    sampled = page.write_page(experiment.amended(details=experiment.details[:500]))
    assert "no groups are compared" in sampled and "Where “language”" not in sampled
