from datetime import UTC, datetime

import pytest

from batteries.analysis.certificate import Limits
from batteries.base.paths import shipped
from batteries.data.records import Record, Records
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.review import files
from batteries.review.reply import Reply
from batteries.store import certificates, experiments, record_sets, runs, versions
from batteries.workflows import labelling
from batteries.workflows.certify import Goal, Place, certify_run
from batteries.workflows.experiments import import_file, keep
from batteries.workflows.progress import Work
from batteries.workflows.samples import install_sample, is_sample
from batteries.workflows.stored_study import StudyLoader
from tests.support import production
from tests.support.stored import LATE, records_marked
from tests.workflows.test_monitor import Monitor


def work_on(workspace, battery_id, loader=None):
    record_set = next(iter(record_sets.listing(workspace).values()), None)
    run = next(iter(runs.listing(workspace, battery_id).values()), None)
    return Work(loader or StudyLoader(workspace), versions.load(workspace, battery_id), record_set, run)


def next_step(workspace, saved, measure=True):
    return work_on(workspace, saved.id).progress(measure=measure).next.step.label


def edit(workspace, saved, change):
    head = versions.load(workspace, saved.id)
    return versions.save(workspace, head, change(head.battery), "Edited")


def test_a_blank_battery_is_led_to_records_a_question_labels_and_a_run(workspace):
    saved = versions.create(workspace, Battery(name="Blank", questions=[edits.blank_question("noul", "question")]))
    assert not is_sample(workspace, saved.id) and next_step(workspace, saved) == "Add records"
    record_sets.save(workspace, "Bare", Records.of(Record(str(n), f"text {n}") for n in range(40)))
    assert next_step(workspace, saved) == "Write a question"
    edit(workspace, saved, lambda battery: edits.add_question(battery, LATE))
    assert next_step(workspace, saved) == "Label some records"
    record_sets.save(workspace, "Labelled", records_marked("x"))
    found = work_on(workspace, saved.id).progress(measure=True)
    assert (found.next.step.label, found.headline) == ("Run the battery", None)
    assert found.stages[1].summary == "60 of 60 records labelled"


@pytest.mark.slow
def test_a_certificate_and_an_approval_count_only_while_they_hold(workspace):
    saved = install_sample(workspace, "support")
    assert is_sample(workspace, saved.id) and next_step(workspace, saved) == "Certify the thresholds"

    def studies():
        work = work_on(workspace, saved.id)
        return work, work.loader.study(work.saved, work.run, work.record_set)

    work, study = studies()
    certify_run(workspace, study.whole, Goal(limits=Limits(error=0.1)), Place(saved.id, work.record_set.id))
    [attempt] = certificates.history(workspace, saved.id)
    edit(workspace, saved, lambda battery: edits.set_thresholds(battery, attempt.certificate.thresholds))
    assert next_step(workspace, saved) == next_step(workspace, saved, measure=False) == "Send it for review"

    work, study = studies()
    info = keep(workspace, study.visible, work.saved, work.run, "First")
    assert next_step(workspace, saved) == "Import the reviewer's reply"
    for verdict, step in (("changes", "Read the reviewer's reply"), ("approve", "Export the code, then add its log")):
        reply = Reply(experiment=info.fingerprint, reviewer="Test", made_at=datetime.now(UTC), verdict=verdict)
        experiments.set_replies(workspace, info.fingerprint, [reply])
        assert next_step(workspace, saved) == step

    injury = saved.battery.by_key["injury"].id
    row = int((study.visible.labels.codes[injury] == 0).argmax())
    labelling.label(workspace, work.saved, work.record_set.id, [labelling.Edit(row, injury, "true")], "picked")
    assert work_on(workspace, saved.id).progress(measure=True).next.summary.endswith("The labels have changed.")

    edit(workspace, saved, lambda battery: edits.change_question(battery, injury, instructions="Is anyone hurt?"))
    found = work_on(workspace, saved.id).progress(measure=False)
    assert [stage.name for stage in found.stages if stage.state == "attention"] == ["Wording", "Certificate", "Review"]
    assert found.next.step.label == "Ask the present wording"


@pytest.mark.parametrize("name", sorted(path.parent.name for path in shipped("sample_data").glob("*/battery.json")))
def test_the_headline_is_the_tally_without_sealed_labels_and_nothing_is_read_unasked(workspace, name):
    saved = install_sample(workspace, name)
    work = work_on(workspace, saved.id)
    found = work.progress(measure=True)
    assert 0 <= found.headline.tally.scored <= found.headline.tally.automated <= found.headline.size
    if name == "support":
        assert (found.headline.tally.automated, found.headline.tally.scored, found.headline.tally.wrong) == (
            231,
            115,
            4,
        )

    unread = StudyLoader(workspace, cache=lambda step, *_: pytest.fail(f"It read the {step}."))
    assert work_on(workspace, saved.id, unread).progress(measure=False) == found._replace(headline=None)


def test_an_alarm_in_production_comes_before_every_other_step(workspace):
    info = import_file(workspace, files.write_experiment(production.experiment()).encode()).info
    watched, saved = Monitor(workspace, info), versions.load(workspace, info.battery)
    watched.add(production.day(1) + production.day(2))
    found = work_on(workspace, saved.id).progress(measure=False)
    assert found.stages[-1].state == "done" and found.next.name != "Production"
    watched.add(production.day(3, first=0.4))
    assert next_step(workspace, saved) == "See what changed in production"
