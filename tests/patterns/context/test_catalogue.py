"""Catalogues, their edits, list labels, and precision and recall."""

import json
from dataclasses import replace

import pytest
from sklearn.metrics import precision_score, recall_score

from batteries.base.errors import BadInput
from batteries.design.edits import change_question, delete_question, rename_threshold, set_thresholds
from batteries.engine.pattern import labels_of
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.lint import lint
from batteries.patterns.context import PATTERN
from batteries.patterns.context.build import add_need, change_catalogue, remove_need, set_paths
from batteries.patterns.context.catalogue import Bundle, catalogue_of
from batteries.patterns.context.overview import Overview
from batteries.workflows.records import read_records
from tests.support.builders import run_of
from tests.support.patterned import SAMPLES, result_of, sample_study, start

SMALL = {"mandatory": ["AGENTS.md"], "bundles": {"api": ["src/api", "docs"], "web-ui": ["web", "docs"]}, "evidence": []}
CLEAR = {"intent": [0, 0, 1, 0, 0], "scope": [1, 0, 0, 0], "bundle:api": 0.9, "bundle:web-ui": 0.1}
ESCAPES = [
    *("../x", "a/../../x", "..", "/etc/hosts", "~/.ssh", "$HOME/x", " ../x", "file:///x", "a\0b", "", "docs/.*/x"),
    *("..\\x", "a\\..\\..\\x", "C:\\x", "C:x", "c:/x", "\\\\host\\share", "\\x", "%APPDATA%\\x", ".. \\x", "NUL"),
]


def study_of(*rows):
    battery = start("context", SMALL).battery
    return Study.of(battery, run_of(battery, [CLEAR | row for row in rows]))


@pytest.mark.parametrize(
    "source",
    [
        {"bundles": [{"id": "api", "description": "routes", "paths": ["src\\api"]}]},
        [{"name": "api", "summary": "routes", "files": ["src/api", "src/api"]}],
        {"bundles": {"api": {"description": "routes", "path": "src/api"}}},
    ],
)
def test_each_shape_of_catalogue(source):
    battery = start("context", source).battery
    assert catalogue_of(battery).bundles == (Bundle(name="api", paths=("src/api",)),)
    assert "routes" in battery.by_key["api"].instructions
    assert not lint(battery)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{", "line 1"),
        ("7", "no “bundles”"),
        ({"bundles": []}, "from 1 to"),
        ({"bundles": [{"paths": []}]}, "Bundle 1 needs"),
        ({"bundles": ["a b", "A_b"]}, "is taken"),
        ({"bundles": ["a,b"]}, "separate names"),
        ({"bundles": {"a": [3]}}, "In the bundle “a”"),
        ({"bundles": ["a"], "evidence": ["media_inspected"]}, "is taken"),
        ({"bundles": ["a"], "budget_seconds": 0}, "budget_seconds"),
        ({"bundles": ["a"], "name": 3}, "name"),
    ],
)
def test_a_bad_catalogue_is_refused_with_the_cause(source, message):
    with pytest.raises(BadInput, match=message):
        start("context", source)


@pytest.mark.parametrize("path", ESCAPES)
def test_a_path_that_leaves_the_repository_is_refused_on_every_way_in(path):
    battery = start("context", SMALL).battery
    by_hand = battery.replace(pattern=battery.pattern.replace(spec={**battery.pattern.spec, "mandatory": [path]}))
    for attempt in (
        lambda: start("context", {"bundles": {"a": [path]}}),
        lambda: start("context", SMALL | {"mandatory": [path]}),
        lambda: set_paths(battery, "api", [path]),
        lambda: change_catalogue(battery, mandatory=[path]),
        lambda: PATTERN.module(by_hand, ""),
    ):
        with pytest.raises(BadInput, match="The path"):
            attempt()


def test_odd_paths_inside_are_kept():
    paths = (".", "./a", ".github/x", "a..b", "app/[id]/$slug.tsx", "my notes/ü.md", "console/")
    assert catalogue_of(start("context", {"bundles": {"a": paths}}).battery).bundles[0].paths == paths


@pytest.mark.parametrize(
    ("answers", "status", "paths"),
    [
        ({}, "classified", ["src/api", "docs"]),
        ({"bundle:web-ui": 0.5, "intent": [0, 0, 0, 1, 0]}, "classified", ["src/api", "docs", "web"]),
        ({"bundle:api": 0.49}, "classified", []),
        ({"intent": [0, 0, 0, 0, 1]}, "uncertain", ["src/api", "docs"]),
        ({"intent": [0, 1, 1, 0, 0]}, "uncertain", ["src/api", "docs"]),
        ({"scope": [0, 0, 0, 1]}, "uncertain", ["src/api", "docs"]),
        ({"scope": [1, 1, 0, 0]}, "uncertain", ["src/api", "docs"]),
    ],
)
def test_the_advice(answers, status, paths):
    advice = result_of(study_of(answers), 0)
    assert [advice[k] for k in ("status", "paths", "mandatory", "authorizes_work")] == [
        status,
        paths,
        ["AGENTS.md"],
        False,
    ]


def test_a_reworded_bundle_leaves_no_advice_and_no_figure():
    study = study_of({"expect": {"bundles": ["api"]}})
    study = Study.of(change_question(study.battery, "bundle:api", instructions="Other words?"), study.run)
    assert (result_of(study, 0), PATTERN.report(study).figures["bundles"]["api"]["labelled"]) == (None, 0)


@pytest.mark.parametrize(
    ("expect", "codes"),
    [
        ({"bundles": ["api"]}, [1, 0]),
        ({"matched_bundles": "Web UI; API"}, [1, 1]),
        ({"bundles": ["bundle:web-ui", "retired"]}, [0, 1]),
        ({"bundles": {"api": False, "web-ui": True}}, [0, 1]),
        ({"bundles": []}, [0, 0]),
        ({"bundles": "none"}, [0, 0]),
        ({"bundles": ["api"], "api": False}, [0, 0]),
        ({"bundles": "?"}, [-1, -1]),
        ({}, [-1, -1]),
    ],
)
def test_a_list_labels_every_bundle(expect, codes):
    labels = study_of({"expect": expect}).labels
    assert [labels.codes[question][0] for question in ("bundle:api", "bundle:web-ui")] == codes


def test_a_tables_column_of_bundles_needs_no_option_and_is_not_sent():
    battery = start("context", SMALL).battery
    records = read_records(b"request,bundles\nfix it,api;web-ui\nhello,none\nlater,\n", "r.csv", battery).records
    assert labels_of(battery, records).codes["bundle:web-ui"].tolist() == [1, 0, -1]
    assert records[0].state == {"request": "fix it"}


def test_unknown_names_are_pointed_out_and_sealed_lists_are_in_no_figure():
    study = study_of({"expect": {"bundles": ["api", "wbe"]}}, {"expect": {"bundles": []}})
    assert "lacks: wbe" in PATTERN.report(study).lines[-1]
    records = replace(study.run.records, provenance=["{}", '{"sealed":true}'])
    shown = visible(Study.of(study.battery, replace(study.run, records=records)))
    assert [PATTERN.report(each).figures["bundles"]["api"]["precision"] for each in (study, shown)] == [0.5, 1]


def test_precision_and_recall_are_scikit_learns_at_the_present_thresholds():
    study = sample_study("context")
    study = study.at(set_thresholds(study.battery, {"open_fares_from": 0.355}))
    lines = [json.loads(line) for line in (SAMPLES / "context/recording.jsonl").read_text("utf-8").splitlines()]
    for name, figures in PATTERN.report(study).figures["bundles"].items():
        needed = [name in line["expect"]["bundles"] for line in lines]
        matched = [line["answers"][name]["noul"] >= (0.355 if name == "fares" else 0.5) for line in lines]
        expected = precision_score(needed, matched), recall_score(needed, matched)
        assert (figures["precision"], figures["recall"]) == pytest.approx(expected)


def test_a_bundle_comes_and_goes_with_its_question_decision_and_threshold():
    battery, new = start("context", SMALL).battery, Bundle(name="status")
    added = add_need(battery, new, "uptime")
    assert len(added.policy.thresholds) == len(battery.policy.thresholds) + 1
    assert remove_need(rename_threshold(added, "open_status_from", "mine"), new) == battery
    with pytest.raises(BadInput):
        delete_question(added, new.question)
    with pytest.raises(BadInput, match="is taken"):
        add_need(added, new, "")


def test_the_sample_is_its_catalogue_and_can_be_certified_and_shared(cli, tmp_path):
    study, folder = sample_study("context"), SAMPLES / "context"
    assert start("context", (folder / "catalogue.json").read_text("utf-8")).battery == study.battery
    assert len(study) >= 100 and not lint(study.battery, study.run.records) and not study.labels.unmatched
    for decision in ("status", "open_fares"):
        files = folder / "battery.json", folder / "recording.jsonl"
        code, out, _ = cli("tune", *files, "--decision", decision, "--max-error", "0.2", "--json")
        assert (code, json.loads(out)["certified"]) == (0, True)
    assert cli("share", *files, "--out", tmp_path / "review.html")[0] == 0


def test_the_overview_counts_only_requests_with_advice_and_names_the_worst_decision_first():
    study = sample_study("context")
    overview = Overview.of(study)
    assert overview.headline == f"{study.tallies['status'].automated} of {len(study)} requests classified."
    strict = Study.of(set_thresholds(study.battery, {f"open_{overview.catalogue.bundles[1].name}_from": 0}), study.run)
    assert Overview.of(strict).mistakes.startswith(f"Wrong, the worst first: {overview.catalogue.bundles[1].name} ")
    added = Overview.of(Study.of(add_need(study.battery, Bundle(name="new"), ""), study.run))
    assert added.headline == f"0 of {len(study)} requests classified, and {len(study)} undecided."
