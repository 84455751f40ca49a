"""Examples are record text, so a reviewer's file has them only if it has text."""

import json

import pytest

import batteries
from batteries.backends.runner import ask
from batteries.base.errors import BadInput
from batteries.data.provenance import learning_from
from batteries.design.examples import add_example, set_examples, without_examples
from batteries.formats.exports import save_battery
from batteries.review import files
from batteries.review.experiment import Include
from batteries.store import experiments as stored
from batteries.store import versions
from batteries.workflows import experiments
from batteries.workflows.export import export
from tests.support.examples import BARE, QUEUE, URGENT, WordOverlap, tickets

TOPICAL = {"billing": ["SECRET invoice"], "shipping": ["my parcel n1"], "login": ["SECRET password", "SECRET reset"]}
BATTERY = learning_from(
    BARE.replace(questions=[set_examples(QUEUE, TOPICAL), add_example(URGENT, "true", "SECRET fire")]), tickets(3)
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    earlier = BATTERY.replace(questions=[add_example(QUEUE, "login", "SECRET earlier"), BATTERY.questions[1]])
    save_battery(BATTERY, "battery.json")
    save_battery(earlier, "baseline.json")
    batteries.save_run(ask(BATTERY, tickets(300), WordOverlap()), "run.jsonl")
    return tmp_path


def share(cli, out, *options):
    code, said, _ = cli("share", "battery.json", "run.jsonl", "--baseline", "baseline.json", "--out", out, *options)
    assert code == 0
    return said


@pytest.mark.parametrize("out", ["page.html", "experiment.json", "summary.md"])
def test_no_file_has_an_example_or_a_records_hash_by_default(out, cli, folder):
    said = share(cli, out, "--with-ids", "--with-columns")
    text = (folder / out).read_text()
    assert not [private for private in ("SECRET", "parcel", BATTERY.learned_from[0]) if private in text]
    assert out.endswith(".md") or "The wording's examples" in said.partition("It leaves out:")[2]


def test_the_fingerprint_is_the_same_with_text_and_without(cli, folder):
    share(cli, "bare.html")
    assert "The wording's examples" in share(cli, "full.html", "--with-text").partition("It leaves out:")[0]
    assert "Example: SECRET invoice" in (folder / "full.html").read_text()
    bare, full = (files.load_experiment(folder / name) for name in ("bare.html", "full.html"))
    assert bare.mismatches == full.mismatches == []
    assert bare.experiment.fingerprint == full.experiment.fingerprint
    assert bare.experiment == full.experiment.only(Include())
    assert bare.experiment.quoted == 1

    document = files.to_document(full.experiment)
    assert files.read(json.dumps(document).replace("SECRET fire", "other").encode()).mismatches


def test_check_holds_the_battery_to_the_examples_that_were_left_out(cli, folder):
    share(cli, "experiment.json")
    save_battery(BATTERY, "battery.py")
    assert cli("check", "experiment.json", "battery.py", "run.jsonl")[0] == 0
    queue, urgent = BATTERY.questions
    for changed in (
        set_examples(queue, {"login": TOPICAL["login"][::-1]}),
        set_examples(queue, {"billing": ["SECRET invoices"]}),
        without_examples(queue),
    ):
        save_battery(BATTERY.replace(questions=[changed, urgent]), "shipped.json")
        code, out, _ = cli("check", "experiment.json", "shipped.json")
        assert code == 1 and "The wording of “queue” has changed." in out

    copied = files.load_experiment(folder / "experiment.json").experiment.battery
    save_battery(copied, "shipped.json")
    code, out, _ = cli("check", "experiment.json", "shipped.json")
    assert code == 1 and "stand-ins" in out
    with pytest.raises(BadInput, match="stand-ins"):
        export(copied, "dataclass")


def test_a_certificate_stands_in_a_file_without_examples(cli, folder):
    assert cli("tune", "battery.json", "run.jsonl", "--max-error", "0.1", "--experiment", "tuned.json")[0] == 0
    opened = files.load_experiment(folder / "tuned.json")
    assert "SECRET" not in (folder / "tuned.json").read_text()
    assert opened.experiment.certificates and not opened.mismatches


def test_a_file_with_text_gives_an_imported_experiment_its_examples(cli, folder, workspace):
    share(cli, "bare.json")
    share(cli, "full.json", "--with-text")
    for name in ("bare.json", "full.json", "bare.json"):
        info = experiments.import_file(workspace, (folder / name).read_bytes()).info
    assert stored.load(workspace, info.fingerprint).battery.questions == BATTERY.questions
    assert versions.load(workspace, info.battery).battery.questions == BATTERY.questions
