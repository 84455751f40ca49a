"""The figures of a report, against published ones, scikit-learn and SciPy."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn import calibration
from sklearn import metrics as sk

from batteries.analysis import metrics
from batteries.analysis.mistakes import mark
from batteries.analysis.report import decision_report, question_report, report
from batteries.analysis.slices import slice_by, slice_reports
from batteries.base.words import percent
from batteries.design.edits import change_question
from batteries.engine.study import Study
from batteries.formats.battery_json import to_document
from tests.benchmarks import data
from tests.support.builders import triage_study
from tests.support.evidence import BATTERY, ROWS, files, study_of

TEAM, ROUTE = BATTERY.by_key["team"], BATTERY.policy.decisions[0]


@pytest.mark.parametrize(
    ("folder", "key", "figures"),
    [
        ("support_triage", "refund_request", {"accuracy": 0.985, "ece": 0.0228, "brier": 0.007}),
        ("support_triage", "queue", {"accuracy": 0.870, "ece": 0.0553}),
        ("support_triage", "urgency", {"accuracy": 0.550, "accuracy_most_probable": 0.590, "ece": 0.2211}),
        ("sms_spam", "spam", {"accuracy": 0.967, "ece": 0.0423, "brier": 0.037}),
    ],
)
def test_published_figures(cli, shared, folder, key, figures):
    folder = shared / "recordings" / folder
    code, out, _ = cli("report", folder / "questions.json", folder / "recording.jsonl", "--json")
    found = json.loads(out)["questions"][key]
    assert code == 0
    assert {name: round(found[name], 4 if name == "ece" else 3) for name in figures} == figures


def test_published_coverage_and_routes(shared):
    study = triage_study(shared)
    top = np.concatenate([column.top_probability for column in study.columns.values()])
    wrong = np.concatenate([column.top != study.labels.codes[q] for q, column in study.columns.items()])
    gates = metrics.gates(top, wrong)
    for least, published in {0.5: (0.98, 0.82), 0.7: (0.873, 0.865), 0.9: (0.705, 0.92), 0.95: (0.648, 0.946)}.items():
        gate = [gate for gate in gates if gate.confidence >= least][-1]
        assert (round(gate.kept / 600, 3), round(1 - gate.wrong / gate.kept, 3)) == published
    route = report(study).decisions["route"]
    assert (route.outcomes, route.scored, route.wrong) == ({"escalate": 18, "review": 74, "auto": 108}, 108, 3)


@pytest.mark.filterwarnings("ignore:The y_prob values do not sum to one")
@pytest.mark.parametrize("question", data.QUESTIONS[:3], ids=lambda question: question.kind)
def test_against_scikit_learn(question):
    run = data.run(2_000)
    study, column = Study.of(run.battery, run), run.columns[question.id]
    found, labels = question_report(study, question), study.labels.codes[question.id]
    precision, recall, _, _ = sk.precision_recall_fscore_support(labels, column.picked)
    assert found.accuracy == pytest.approx(sk.accuracy_score(labels, column.picked))
    assert [option.precision for option in found.options.values()] == pytest.approx(precision)
    assert [option.recall for option in found.options.values()] == pytest.approx(recall)
    table = [[found.confusion[down].get(across, 0) for across in found.options] for down in found.options]
    assert table == sk.confusion_matrix(labels, column.picked).tolist()
    noul = question.kind == "noul"
    assert found.brier == pytest.approx(sk.brier_score_loss(labels, column.value if noul else column.probabilities))
    forecast = (labels, column.value) if noul else (labels == column.top, column.top_probability)
    observed, predicted = calibration.calibration_curve(*forecast, n_bins=10)
    assert [each.observed for each in found.reliability] == pytest.approx(observed)
    assert [each.predicted for each in found.reliability] == pytest.approx(predicted)


@pytest.mark.parametrize(("part", "whole"), [(0, 1), (3, 108), (50, 50), (7, 14), (499_000, 1_000_000)])
def test_against_scipy(part, whole):
    test = stats.binomtest(part, whole)
    assert metrics.wilson(part, whole) == pytest.approx(tuple(test.proportion_ci(method="wilson")))
    assert metrics.paired_p_value(part, whole - part) == pytest.approx(test.pvalue, rel=1e-5)


def test_bins_are_closed_above_and_the_first_holds_zero():
    assert metrics.bin_of(np.array([0, 0.1, 0.11, 0.3, 0.7, 0.9, 1])).tolist() == [0, 0, 1, 2, 6, 8, 9]


def test_three_wrong_answers_at_certainty():
    found = report(study_of([ROWS[3]] * 3)).questions["team"]
    assert (found.ece, found.accuracy, found.brier) == (1, 0, 2)


def test_a_decision_names_the_rule_behind_each_mistake():
    found = report(study_of()).decisions["route"]
    assert found.confusion == {"escalate": {"escalate": 1, "auto": 1}, "auto": {"review": 2, "auto": 4}}
    assert [(rule.name, rule.records, rule.wrong) for rule in found.rules] == [
        ("rule 1", 1, 0),
        ("rule 2", 2, 0),
        ("default", 5, 2),
    ]
    assert (found.misread, found.worst) == (1, ["r3", "r5"])


def test_a_right_outcome_that_is_wrong_names_the_answer_at_fault():
    study = study_of()
    marked = mark(study, study.battery.policy.decisions[0])
    assert [marked.actual_words(row) for row in (3, 5)] == ["auto, but team is wrong ✗", "auto ✗"]


def test_the_confidently_wrong_come_first():
    marked = mark(study_of(), TEAM)
    assert marked.worst_first(marked.judged).tolist()[:4] == [3, 6, 2, 7]


def test_a_rare_guard_is_not_hidden_by_its_accuracy():
    rows = [{"angry": 0.0, "expect": {"angry": row < 2}} for row in range(96)]
    rows += [{"angry": 1.0, "expect": {"angry": True}}] * 4
    found = report(study_of(rows)).questions["angry"]
    assert found.accuracy == 0.98 and "misses 2 of 6" in found.notes[0]


def test_no_labels_give_an_explanation(cli, tmp_path):
    paths = files(tmp_path, rows=[row | {"expect": {}} for row in ROWS])
    code, text, _ = cli("report", *paths)
    found = json.loads(cli("report", *paths, "--json")[1])
    assert code == 0 and "accuracy is not known" in text and "wrong (" not in text and "interval" not in text
    assert [found["questions"]["team"][name] for name in ("labelled", "accuracy", "ece", "brier")] == [0, *[None] * 3]
    assert [found["decisions"]["route"][name] for name in ("automated", "scored", "wrong")] == [5, 0, 0]


def test_one_class_and_an_empty_outcome_are_explained():
    found = report(study_of(ROWS[:1]))
    assert found.questions["team"].options["billing"].precision is None
    assert "Every label is “billing”" in found.questions["team"].notes[0]
    assert "No record goes to “review”." in found.decisions["route"].notes
    assert (percent(0.9999), percent(0.0001)) == (">99.9%", "<0.1%")


def test_what_is_left_out_is_counted_and_named(cli, tmp_path):
    changes = {
        0: {"answers": None, "error": "Timed out."},
        1: {"answers": None},
        3: {"expect": {"team": "sales\x1b[2J"}},
    }
    paths = files(tmp_path, change=lambda row, line: line | changes.get(row, {}))
    code, text, error = cli("report", *paths)
    assert code == 1 and "1 failed" in error and "\x1b" not in text
    for note in ("Failed: 1 record (r0). Timed out.", "Unanswered: 1 record (r1)", "Left unlabelled: 1 record (r3)"):
        assert note in text
    found = json.loads(cli("report", *paths, "--json")[1])
    assert (found["questions"]["team"]["labelled"], found["decisions"]["route"]["undecided"]) == (5, 2)


def test_stale_answers_are_never_scored(cli, tmp_path):
    battery, recording = files(tmp_path)
    battery.write_text(json.dumps(to_document(change_question(BATTERY, "team", instructions="Who?"))))
    code, out, _ = cli("report", battery, recording, "--json")
    found = json.loads(out)
    assert (code, found["stale"], found["questions"]["team"]["accuracy"]) == (1, 8, None)
    assert (found["questions"]["angry"]["labelled"], found["decisions"]["route"]["automated"]) == (8, 0)


def test_sealed_labels_are_neither_scored_nor_sliced(cli, tmp_path):
    paths = files(tmp_path, change=lambda row, line: line | {"provenance": {"sealed": row in (2, 3)}})
    found = json.loads(cli("report", *paths, "--json", "--by", "team")[1])
    assert (found["sealed"], found["questions"]["team"]["worst"], found["decisions"]["route"]["automated"]) == (
        2,
        ["r6"],
        5,
    )
    assert found["slices"]["team"]["(none)"]["records"] == 2


def test_a_slice_is_reported_as_its_records_alone_would_be():
    study = study_of()
    slicing = slice_by(study, "channel")
    chat = slicing.codes == slicing.names.index("chat")
    alone = report(study.take(np.flatnonzero(chat)))
    assert question_report(study, TEAM, chat) == alone.questions["team"]
    assert decision_report(study, ROUTE, chat) == alone.decisions["route"]
    counts = {name: (each.wrong, each.scored) for name, each in slice_reports(mark(study, TEAM), slicing).items()}
    assert counts == {"email": (1, 5), "chat": (2, 3)}


def test_columns_with_many_values_are_grouped():
    study = study_of([{"meta": {"amount": row or None, "name": f"n{min(row, 50)}"}} for row in range(101)])
    amounts, names = slice_by(study, "amount"), slice_by(study, "name")
    assert amounts.names == ["1 to 20", "21 to 40", "41 to 60", "61 to 80", "81 to 100", "(none)"]
    assert np.bincount(amounts.codes).tolist() == [20] * 5 + [1]
    assert (names.names[0], names.names[-1], np.bincount(names.codes)[-1]) == ("n50", "(all others)", 21)


def test_an_unknown_column_is_bad_input(cli, tmp_path):
    code, _, error = cli("report", *files(tmp_path), "--by", "plan")
    assert code == 2 and "channel" in error


def test_report_and_compare_import_nothing_heavy(tmp_path):
    script = (
        "import sys; from batteries.cli import main; main(['report', *sys.argv[1:]]); "
        "main(['compare', *sys.argv[1:] * 2]); "
        "assert not {'scipy', 'pandas', 'pyarrow', 'duckdb', 'plotly', 'httpx'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, *files(tmp_path)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
