"""Filling a workspace with something in every table, and reading all of it back."""

import io
from datetime import UTC, datetime

from batteries.analysis.certificate import Limits
from batteries.backends.cached import keys_of
from batteries.backends.journal import Entry
from batteries.backends.scripted import Script
from batteries.data.answers import LIVE, Reply, Run, Source
from batteries.data.records import Record, Records
from batteries.data.wire import noul_numbers, numbers_from
from batteries.design.battery import Battery
from batteries.design.drafts import Draft
from batteries.design.questions import Choice, Noul, Option
from batteries.engine.requests import requests_for
from batteries.engine.study import Study
from batteries.formats.original import Original
from batteries.formats.recording import write_recording
from batteries.formats.records.table import Table
from batteries.review.freeze import freeze
from batteries.review.reply import Reply as Verdict
from batteries.store import (
    bindings,
    experiments,
    file,
    question_drafts,
    record_sets,
    runs,
    scripts,
    sources,
    ties,
    versions,
)
from batteries.store.cache import Cache
from batteries.store.journal import StoredJournal
from batteries.workflows import audit, growing, growth_plan, handing, labelling, monitor
from batteries.workflows.certify import Goal, Place, certify_run
from tests.support.builders import answer, compare, decision, policy

TEAM = Choice(key="team", options=[Option(name="post"), Option(name="billing")])
LATE = Noul(key="late", instructions="Is the parcel late?")
ROUTE = decision("route", [(compare(answer("team", "confidence"), "<", "sure"), "review")], "auto")


def battery_called(name):
    return Battery(name=name, fields=["text"], questions=[TEAM, LATE], policy=policy(ROUTE, sure=0.5))


def records_marked(mark, size=60):
    """The battery sends only part of each state, so scripts spell it otherwise than the set does."""
    return Records.of(
        Record(f"{mark}-{n}", {"text": f"{mark} parcel {n}", "from": mark}, {"team": TEAM.names[n % 2]}, {"who": mark})
        for n in range(size)
    )


def fill(workspace, saved, mark, size=60):
    """A set of records whose every text holds `mark`, with all that can be stored about it."""
    battery = saved.battery
    record_set = record_sets.save(workspace, f"{mark} set", records_marked(mark, size))
    records, cache = record_sets.load(workspace, record_set), Cache(workspace, "http://127.0.0.1:9", record_set.id)
    replies = [
        Reply(
            request,
            Source(LIVE, "jev-1.14.0"),
            {"team": numbers_from(TEAM, [1, 9] if request.row % 2 else [9, 1]), "late": noul_numbers(0.25)},
            body=f'{{"echo":"{mark}"}}',
        )
        for request in requests_for(battery, records)
    ]
    run = Run.of(battery, records, replies)
    study, lines = Study.of(battery, run), list(write_recording(run))
    experiment = freeze(study, f"{mark} experiment")
    verdict = Verdict(
        experiment=experiment.fingerprint, reviewer="Test", made_at=datetime.now(UTC), verdict="approve", comment=mark
    )
    with workspace.writing():
        bindings.attach(workspace, saved.id, battery, record_set.id)
        run_id = runs.start(workspace, saved, record_set.id, LIVE, cache.place)
        runs.add_replies(workspace, run_id, replies)
        cache.add("jev-1.14.0", {keys_of(reply.request)[0]: reply.answers["team"] for reply in replies})
        StoredJournal(workspace, cache.place, record_set.id).add({1: Entry(Source(LIVE, "alias"), [(0.5, 0.0)], None)})
        ties.save(workspace, "0123abcd", {"late": LATE.fingerprint})
        cache.note_version("jev-latest", "jev-1.14.0")
        labelling.label(workspace, saved, record_set.id, [labelling.Edit(0, LATE.id, "true")], "picked")
        handing.hand_out(workspace, record_set.id, handing.random_queue(battery, records, study.labels), 5)
        table = Table({"id": [f"{mark}-0"], "late": ["no"]})
        plan = growth_plan.plan_labels(workspace, saved, record_set.id, table)
        growing.save(workspace, saved, plan, f"{mark}.csv", labels_chosen="picked")
        certify_run(workspace, study, Goal(limits=Limits(error=0.3)), Place(saved.id, record_set.id))
        experiments.save(workspace, experiment, saved, record_set.id, run_id)
        experiments.set_replies(workspace, experiment.fingerprint, [verdict])
        log = io.BytesIO("".join(lines).encode())
        monitor.add(workspace, monitor.reference_of(workspace, experiment.fingerprint), log, f"{mark}.jsonl")
        audit.draw(workspace, experiment.fingerprint)
        audit.label(workspace, experiment.fingerprint, labelling.Edit(0, TEAM.id, "post"))
        scripts.save(workspace, saved, f"{mark} script", Script(lines), record_set.id)
        script = scripts.save(workspace, saved, f"{mark} script, loaded before the set", Script(lines[:5]))
        scripts.add_by_hand(workspace, saved.id, lines[0])
        sources.save(workspace, saved.id, sources.Source(Original("battery.py", f"# {battery.name}\n")))
        question_drafts.save(workspace, saved.id, Draft(id="draft", name="Shorter", base=LATE, question=LATE, note=""))
        versions.save_setting(workspace, saved, "Careful")
        for name, value in (("records", record_set.id), ("run", run_id), ("script", script)):
            workspace.prefer(f"{name}:{saved.id}", value)
    return record_set


def filled(workspace, name="Parcels", mark="quokka"):
    saved = versions.create(workspace, battery_called(name))
    return saved, fill(workspace, saved, mark)


def dump(workspace):
    """Every table's rows. Two preferences are about the file, and differ from copy to copy."""
    with workspace.reading() as cursor:
        found = {table: cursor.execute(f"SELECT * FROM {table}").fetchall() for table in file.tables(cursor)}
    found["preferences"] = sorted(row for row in found["preferences"] if row[0] not in ("generation", "unerased"))
    return found
