"""Adding records and labels to a saved set, and handing some out."""

import csv
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from batteries.analysis.certificate import Limits
from batteries.analysis.queues import sample_order
from batteries.backends.scripted import Script, Scripted
from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.data import provenance
from batteries.data.answers import LIVE, Source
from batteries.data.labels import Binding, bind
from batteries.data.records import Record, Records
from batteries.data.split import Split, held_out
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.engine.pattern import labels_of, levels_of
from batteries.engine.sealing import corrected, eligible
from batteries.formats.load import load_battery, load_run
from batteries.formats.recording import write_recording
from batteries.formats.records.by_id import read_table
from batteries.formats.records.options import ReadOptions, Unclear
from batteries.formats.records.table import Table
from batteries.store import certificates, record_sets, runs, versions
from batteries.store import experiments as stored_experiments
from batteries.workflows import adding, experiments, growing, growth_plan, handing, jobs, labelling, standing
from batteries.workflows.certify import Goal, Place, certify_run, trial_for, with_setting
from batteries.workflows.live import live_backend
from batteries.workflows.stored_study import StudyLoader, recording_of
from tests.support.builders import answer, compare, decision, policy, run_of

SPAM = Noul(key="spam", instructions="Is it spam?")
TEAM = Choice(key="team", options=[Option(name="post", description="Parcels"), Option(name="billing")])
STARS = Score(key="stars", options=[Option(name=name) for name in ("LOW", "MID", "HIGH")])
ROUTE = decision("route", [(compare(answer("spam"), ">=", "cut"), "review")], "auto")
BATTERY = Battery(name="Mail", fields=["text"], questions=[SPAM, TEAM, STARS], policy=policy(ROUTE, cut=0.5))
GOAL = Goal(limits=Limits(error=0.1))


def mail(start, stop, *, labelled=True):
    return Records.of(
        Record(f"m{n}", {"text": f"message {n}"}, {"spam": n % 4 == 0} if labelled else {}) for n in range(start, stop)
    )


def answered(records):
    spam = [0.1 if int(name[1:]) % 4 else 0.9 for name in records.ids]
    run = run_of(BATTERY, [{"spam": each, "team": [0.9, 0.1], "stars": [0.8, 0.1, 0.1]} for each in spam])
    return replace(run, records=records, sources=(Source(LIVE, "jev-1.14.0"),))


class Bench:
    def __init__(self, workspace, content, battery=BATTERY):
        self.workspace, self.cached = workspace, {}
        self.saved, record_set = adding.add_battery(workspace, battery, "Added", "Inbox", content)
        self.id = record_set.id
        self.loader = StudyLoader(workspace, self.cache)

    def cache(self, step, key, compute):
        if (step, key) not in self.cached:
            self.cached[step, key] = compute()
        return self.cached[step, key]

    @property
    def set(self):
        return record_sets.named(self.workspace, self.id)

    @property
    def records(self):
        """As the app has them, which must be as a fresh read has them."""
        records = self.loader.records(self.set)
        assert list(records) == list(record_sets.load(self.workspace, self.set))
        return records

    @property
    def run(self):
        return next(iter(runs.listing(self.workspace, self.saved.id).values()))

    @property
    def study(self):
        return self.loader.study(self.saved, self.run, self.set).whole

    def codes(self, subject):
        return self.loader.labelled(self.saved, self.set)[1].codes[subject.id].tolist()

    def edit(self, battery):
        self.saved = versions.save(self.workspace, self.saved, battery, "Edited")

    def plan(self, content, **options):
        if isinstance(content, Records):
            return growth_plan.plan_records(self.workspace, self.saved, self.id, content)
        data, options = content if isinstance(content, bytes) else content.encode(), ReadOptions(**options)
        table = read_table(data, "", self.saved.battery, options)
        return growth_plan.plan_labels(self.workspace, self.saved, self.id, table, options)

    def add(self, content, records=None, labels=None):
        plan = content if isinstance(content, growth_plan.Plan) else self.plan(content)
        return growing.save(self.workspace, self.saved, plan, "file", records_chosen=records, labels_chosen=labels)

    def undo(self, addition=None):
        return growing.undo(self.workspace, self.id, addition and addition.id)

    def hand_out(self, size, *names):
        queue = handing.random_queue(self.saved.battery, *self.loader.labelled(self.saved, self.set), names)
        return handing.hand_out(self.workspace, self.id, queue, size)

    def certify(self):
        certificate = certify_run(self.workspace, self.study, GOAL, Place(self.saved.id, self.id)).certificate
        self.edit(with_setting(self.saved.battery, certificate.thresholds, None))
        return certificate

    @property
    def lapsed(self):
        return standing.lapsed(certificates.history(self.workspace, self.saved.id)[0], self.study, self.id)

    def ask(self, records):
        script = Scripted(Script(list(write_recording(answered(records)))))
        return growing.ask_added(self.workspace, self.saved, self.run, self.records, script).wait()


def counts(plan):
    return {name: count for name, count in plan.counts().items() if count}


def test_a_grown_set_is_split_as_if_it_had_been_saved_whole(workspace):
    bench = Bench(workspace, mail(0, 100))
    assert len(bench.records) == 100
    added = bench.add(mail(80, 130), "random", "random")
    assert (added.records, added.labels, bench.records.ids) == (30, 0, mail(0, 130).ids)
    assert np.array_equal(provenance.sealed(bench.records), held_out(Split.of(mail(0, 130)).families))
    assert provenance.where(bench.records, lambda each: each.sealed or each.seen == provenance.design(BATTERY)).all()
    assert bench.plan(mail(0, 130)).is_empty
    bench.undo()
    assert bench.records.ids == mail(0, 100).ids


def test_a_file_that_comes_again_does_not_take_back_a_correction(workspace):
    bench = Bench(workspace, mail(0, 3))
    bench.add("id,spam\nm0,no", labels="picked")
    plan = bench.plan(mail(0, 4))
    bench.add(plan, "random", "random")
    assert "keeps 1 label" in plan.notes[0] and bench.codes(SPAM) == [0, 0, 0, 0]


def test_an_addition_is_made_once_and_only_of_what_was_shown(workspace):
    bench = Bench(workspace, mail(0, 5))
    plan, other = bench.plan(mail(5, 8)), bench.plan(mail(5, 9))
    with pytest.raises(BadInput, match="how the labels were chosen"):
        bench.add(plan, "random")
    assert bench.add(plan, "picked") == bench.add(plan, "picked")
    with pytest.raises(BadInput, match="has just changed"):
        bench.add(other, "picked")
    assert len(bench.records) == 8


def test_ids_that_clash_lose_no_record_and_add_none_twice(workspace):
    def numbered(texts):
        return Records.of(Record(str(n), {"message": text}) for n, text in enumerate(texts, 1))

    bench = Bench(workspace, Records.of([Record("1", {"text": "a"}), Record("t1", {"text": "b"})]))
    other = Records.of([Record("t1", {"text": "c"})])
    assert "“t1_2”" in bench.plan(other).notes[0]
    bench.add(other, "random")
    bench.add(numbered("defgh"), "random")
    assert bench.plan(other).is_empty and bench.plan(numbered("defgh")).is_empty
    bench.add(numbered("defghia"), "random")
    assert bench.records.ids == ["1", "t1", "t1_2", "4", "5", "6", "7", "8", "9", "10"]
    assert "".join(record.state["text"] for record in bench.records) == "abcdefghia"
    with pytest.raises(BadInput, match="Save them as a new set"):
        bench.plan(Records.of([Record("x", {"subject": "a", "body": "b"})]))


def test_new_turns_and_copies_go_with_their_conversations(workspace):
    def turn(chat, number, text=""):
        return Record(f"{chat}-{number}", {"text": text or f"turn {number} of {chat}"}, {"spam": True}, {"chat": chat})

    bench = Bench(workspace, Records.of([turn(chat, 0, "thanks" * (chat < 6)) for chat in range(80)]))
    sealed = provenance.sealed(bench.records)
    opened = int(np.flatnonzero(sealed[6:])[0]) + 6
    labelling.unseal(workspace, BATTERY, bench.id, np.array([opened]))
    sealed[opened] = False
    bench.add(Records.of(turn(chat, 1) for chat in range(80)), "picked")
    families = record_sets.families(workspace, bench.id)
    assert np.array_equal(families[80:], families[:80])
    assert np.array_equal(provenance.sealed(bench.records), np.tile(sealed, 2))


def test_the_random_queue_keeps_its_order_and_catches_up_on_new_records(workspace):
    bench = Bench(workspace, mail(0, 1000, labelled=False))
    first = sample_order(bench.records)
    bench.add(mail(1000, 1500, labelled=False), "random")
    second = sample_order(bench.records)
    bench.add(mail(1500, 1600, labelled=False), "picked")
    bench.add(mail(1600, 2100, labelled=False), "random")
    third = sample_order(bench.records)
    assert np.array_equal(second[second < 1000], first) and np.array_equal(third[third < 1500], second)
    assert len(third) == 2000 and not ((third >= 1500) & (third < 1600)).any()
    assert 170 < np.count_nonzero(third[:400] >= 1000) < 230


def test_picked_records_change_nothing_in_a_certificate(workspace):
    bench = Bench(workspace, answered(mail(0, 300)))
    before = trial_for(workspace, bench.study, GOAL)
    mistakes = Records.of(
        Record(f"m{n}", {"text": f"message {n}"}, {"spam": True} if n % 2 else {}) for n in range(300, 400)
    )
    bench.add(mistakes, "picked")
    labelling.label(workspace, bench.saved, bench.id, [labelling.Edit(302, SPAM.id, "true")], "random")
    runs.add_columns(workspace, bench.run.id, answered(mistakes), np.arange(300, 400))
    assert not eligible(bench.study, ROUTE)[300:].any()
    assert trial_for(workspace, bench.study, GOAL).test == before.test
    evidence = bench.certify().evidence
    assert (evidence.decided, evidence.undecided, evidence.automated, evidence.wrong) == (300, 0, 225, 0)
    with pytest.raises(BadInput, match="a certificate has been attempted"):
        bench.undo()


def test_an_experiment_leaves_picked_records_out_and_gives_its_answers_back_to_the_right_rows(workspace):
    bench = Bench(workspace, answered(mail(0, 4)))
    bench.add(mail(4, 7), "picked")
    bench.add(mail(7, 9), "random", "random")
    runs.add_columns(workspace, bench.run.id, answered(mail(4, 9)), np.arange(4, 9))
    info = experiments.keep(workspace, bench.study, bench.saved, bench.run, "Grown")
    assert stored_experiments.load(workspace, info.fingerprint).size == 6
    bench.add(mail(9, 10), "random", "random")
    runs.delete(workspace, info.run)
    experiments.restore_run(workspace, info.fingerprint)
    assert bench.study.columns[SPAM.id].picked.tolist() == [1, 0, 0, 0, -1, -1, -1, 0, 1, -1]


def test_corrections_do_not_certify_in_a_recording_after_a_rename(workspace):
    bench = Bench(workspace, answered(mail(0, 4, labelled=False)))
    bench.add("id,spam\nm1,no", labels="picked")
    bench.edit(BATTERY.replace(questions=[SPAM.replace(key="junk"), TEAM, STARS]))
    runs.save(workspace, bench.saved, bench.id, replace(bench.study.run, battery=bench.saved.battery))
    line = json.loads(list(recording_of(workspace, bench.run, bench.records))[1])
    assert (line["expect"], line["provenance"]["chosen"]) == ({"junk": False}, {"junk": "picked"})


def test_undoing_corrections_does_not_take_their_records_out_of_the_sealed_test(workspace):
    bench = Bench(workspace, mail(0, 80, labelled=False))
    row = int(np.flatnonzero(held_out(Split.of(bench.records).families))[0])
    bench.undo(bench.add(f"id,spam\nm{row},yes", labels="picked"))
    bench.add(f"id,spam\nm{row},yes", labels="random")
    assert bench.records[row].provenance["passed_over"]


@pytest.mark.parametrize("more", [1, 60])
def test_a_certificate_stands_as_its_set_grows_and_the_risk_stays_spent(workspace, more):
    bench = Bench(workspace, answered(mail(0, 301)))
    bench.certify()
    bench.add(mail(301, 301 + more), "random", "random")
    assert bench.lapsed == [] and bench.study.run.not_asked.sum() == more
    assert len(trial_for(workspace, bench.study, GOAL).series) == 1
    plan = bench.plan("id,spam\nm1,yes")
    assert "no longer holds" in plan.warnings("picked")[1] and not plan.adding_only().warnings("picked")
    bench.add(plan, labels="picked")
    assert bench.lapsed == ["The labels have changed."] and corrected(bench.study, ROUTE)[1]
    bench.undo()
    assert bench.lapsed == [] and not corrected(bench.study, ROUTE).any()


def test_a_preview_says_the_same_whatever_the_sealed_labels_are(workspace):
    bench = Bench(workspace, mail(0, 100))
    sealed = provenance.sealed(bench.records)
    names = [bench.records.ids[row] for row in np.flatnonzero(sealed)]
    plans = [bench.plan("id,spam\n" + "".join(f"{name},{label}\n" for name in names)) for label in ("yes", "no")]
    assert [(counts(plan), plan.tables(9)) for plan in plans] == [({"Sealed labels replaced": len(names)}, {})] * 2
    assert bench.add(plans[0], labels="picked").labels == len(names)
    assert np.array_equal(provenance.sealed(bench.records), sealed)


def test_labels_by_id_are_new_changed_or_unmatched_and_can_be_undone(workspace):
    expect = [{"category": "Post"}, {"category": "post"}, {}, {"category": "post"}, {}, {}]
    ids = ["a1", "a2", "007", "a4", "a5", "a6"]
    bench = Bench(workspace, Records.of(Record(name, {"text": name}, e) for name, e in zip(ids, expect, strict=True)))
    known = {TEAM.id: Binding(column="category")}
    adding.change_bindings(workspace, bench.saved, bench.id, bench.records, lambda _: known)
    before = [record.expect for record in bench.records]
    plan = bench.plan("id,team\na1,POST\na2,billing\n7,post\na4,bilings\na5,post\na5,billing\nzz,post\na6,\n")
    assert counts(plan) == {"New labels": 1, "Changed labels": 1, "Unchanged labels": 1, "Unmatched": 3}
    assert plan.tables(9)["Changed labels"][1:] == [("a2", "team", "post", "billing")]
    assert [each.record for each in plan.left_out] == ["zz", "a4", "a5"]
    added = bench.add(plan, labels="picked")
    assert bench.codes(TEAM) == [0, 1, 0, 0, -1, -1] and list(bench.records.labels) == ["category"]
    assert [each.provenance.get("chosen") for each in bench.records][:3] == [
        None,
        {"category": "corrected"},
        {"category": "picked"},
    ]
    labelling.label(workspace, bench.saved, bench.id, [labelling.Edit(2, TEAM.id, TEAM.options[1].id)], "picked")
    bench.undo(added)
    assert bench.codes(TEAM) == [0, 0, 1, 0, -1, -1]
    labelling.undo(workspace, bench.id)
    assert [record.expect for record in bench.records] == before


@pytest.mark.parametrize(
    "text",
    [
        "m1,billing\nm2,post\n",
        "Ticket ID;Corrected team;Reviewed\nm1;Billing;yes\nm2;post;yes\nm3;;no\n",
        "id\ttext\tlabel\nm1\tWhere is my parcel now?\tbilling\nm2\tI was charged for it twice\tpost\n",
        '{"id": "m1", "expect": {"team": "billing"}}\n{"id": "m2", "expect": {"team": "post"}}\n',
        '{"id": "m1", "state": "x", "expect": {"team": "billing"}}\n{"id": "m2", "state": "y", "team": "post"}\n',
        '{"m1": {"team": "billing"}, "m2": {"team": "post"}}',
        "| id | team |\n|---|---|\n| m1 | billing |\n| m2 | post |\n",
    ],
)
def test_labels_are_read_as_people_write_them(workspace, text):
    bench = Bench(workspace, mail(0, 4, labelled=False))
    bench.add(text, labels="random")
    assert (bench.codes(TEAM), bench.codes(SPAM)) == ([-1, 1, 0, -1], [-1] * 4)


def test_a_column_that_may_be_the_models_answer_is_not_taken_for_labels(workspace):
    bench, text = Bench(workspace, mail(0, 4)), "id,team,new team\nm1,post,billing\n"
    with pytest.raises(BadInput, match="Both “team” and “new team”"):
        bench.plan(text)
    assert bench.plan(text, labels=(("new team", "team"),)).changes[0].cells[-1] == "billing"


def test_numbers_are_read_as_the_set_reads_them(workspace):
    bench = Bench(workspace, Records.of(Record(f"m{n}", {"text": f"text {n}"}, {"stars": n}) for n in (1, 2, 3)))
    read_from_1 = bind(BATTERY, {"stars": [1, 2, 3]}, None, "from-1")
    adding.change_bindings(workspace, bench.saved, bench.id, bench.records, lambda _: read_from_1)
    bench.add("id,stars\nm1,2\nm3,1", labels="picked")
    assert bench.codes(STARS) == [1, 1, 0]
    with pytest.raises(Unclear):
        bench.plan("id,stars\nm1,0")


def test_only_new_records_are_asked_live(workspace, standin):
    bench = Bench(workspace, mail(0, 6))
    jobs.start(workspace, bench.saved, bench.id, bench.records, live_backend(cache=False)).wait()
    bench.saved = versions.load(workspace, bench.saved.id)
    bench.add(mail(6, 9), "random", "random")
    assert growing.added_since(workspace, bench.run, 9) == 3
    assert growing.can_continue(workspace, bench.run, bench.saved, "live")
    growing.ask_added(workspace, bench.saved, bench.run, bench.records, live_backend(cache=False)).wait()
    assert (len(standin.bodies), bench.study.run.counts.answered, len(bench.study.run.sources)) == (9, 9, 1)
    assert not growing.added_since(workspace, bench.run, 9)


def test_an_imported_run_is_continued_in_a_copy_and_undo_takes_the_answers_too(workspace):
    bench = Bench(workspace, answered(mail(0, 6)))
    imported = bench.run
    bench.add(mail(6, 9), "random", "random")
    bench.ask(mail(6, 9))
    assert bench.study.columns[SPAM.id].picked.tolist() == [1, 0, 0, 0, 1, 0, 0, 0, 1]
    assert runs.load(workspace, imported, bench.records).not_asked.sum() == 3
    edit = labelling.label(workspace, bench.saved, bench.id, [labelling.Edit(7, SPAM.id, "true")], "picked")
    with pytest.raises(BadInput, match="would lose the labels given to 1 record"):
        bench.undo()
    labelling.undo(workspace, bench.id, edit)
    bench.undo()
    assert bench.study.columns[SPAM.id].picked.tolist() == [1, 0, 0, 0, 1, 0]


def sheet_rows(data, name="To label"):
    return CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_name(name, load_merged_cells=False).to_python()


def as_csv(rows):
    csv.writer(text := io.StringIO(), delimiter=";").writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def as_workbook(rows):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        for name, cells in ("Options", [["many"]] * 99), ("To label", rows):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def test_a_batch_has_text_and_options_but_no_labels_and_no_formulas(workspace):
    texts = ["=1+1", "@SUM(A1)", "<r><t>x</t></r>", "😀" * 20_000, "plain\0"]
    records = Records.of(
        Record(f"={n}", {"text": t}, {"stars": "MID"}, {"team": "secret"}) for n, t in enumerate(texts)
    )
    data = Bench(workspace, records).hand_out(9, "team", "spam").data
    heading, *rows = sheet_rows(data)
    assert heading == ["id", "text", "team", "spam", "row code"]
    assert [row[:4] for row in sorted(rows)][:4] == [
        ["'=0", "'=1+1", "", ""],
        ["'=1", "'@SUM(A1)", "", ""],
        ["'=2", "'<r><t>x</t></r>", "", ""],
        ["'=3", "😀" * 16_383 + "…", "", ""],
    ]
    assert ["post", "Parcels"] in sheet_rows(data, "Options")
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        xml = "".join(book.read(name).decode() for name in book.namelist())
    assert "<formula1>Options!$A$4:$A$5</formula1>" in xml and "post: Parcels" in xml
    assert not any(part in xml for part in ("<f>", "MID", "secret"))


@pytest.mark.parametrize("saved_as", [as_csv, as_workbook])
def test_a_batch_comes_back_sorted_with_gaps_and_after_a_rename(workspace, saved_as):
    bench = Bench(workspace, mail(0, 100, labelled=False))
    (batch, data), second = bench.hand_out(20, "team"), bench.hand_out(20, "team").batch
    assert batch.rows + second.rows == sample_order(bench.records)[:40].tolist()
    heading, *rows = sheet_rows(data)
    for row in rows[:3] + rows[4:15]:
        row[0], row[2] = "mangled", TEAM.names[int(row[0][1:]) % 2]
    swapped = [option.replace(name=name) for option, name in zip(TEAM.options, TEAM.names[::-1], strict=True)]
    bench.edit(BATTERY.replace(questions=[SPAM, TEAM.replace(key="desk", options=swapped), STARS]))

    plan = bench.plan(saved_as([heading, *sorted(rows, key=lambda row: row[1])]))
    assert counts(plan) == {"New labels": 14} and "1 row of the batch" in plan.warnings("random")[0]
    bench.add(plan)
    done = batch.rows[:3] + batch.rows[4:15]
    assert bench.codes(TEAM) == [row % 2 if row in done else -1 for row in range(100)]
    assert provenance.chosen_as(bench.records, "random")[done].all()
    assert np.array_equal(provenance.sealed(bench.records)[done], held_out(Split.of(bench.records).families)[done])

    def passed_over():
        return np.flatnonzero(provenance.where(bench.records, lambda each: each.passed_over)).tolist()

    assert passed_over() == [batch.rows[3]]
    rows[3][2] = "post"
    bench.add(saved_as([heading, rows[3]]))
    assert passed_over() == []
    bench.undo()
    assert passed_over() == [batch.rows[3]]
    bench.undo()
    assert passed_over() == [] and not provenance.labelled(bench.records).any()


def test_a_batch_that_comes_back_empty_adds_nothing(workspace):
    bench = Bench(workspace, mail(0, 5, labelled=False))
    plan = bench.plan(bench.hand_out(3).data)
    assert plan.is_empty and not counts(plan) and not plan.warnings("random")


def test_a_batch_of_another_set_is_refused(workspace):
    data = Bench(workspace, mail(0, 5, labelled=False)).hand_out(2).data
    with pytest.raises(BadInput, match="is of the set “Inbox”"):
        Bench(workspace, mail(0, 5)).plan(data)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["dispatch", "sift", "context", "step"])
def test_a_patterns_labels_mean_the_same_whether_saved_or_added(workspace, kind):
    battery = load_battery(shipped("sample_data") / kind / "battery.json")
    records = load_run(battery, shipped("sample_data") / kind / "recording.jsonl").records
    bare = records.with_labels(["{}"] * len(records), ["{}"] * len(records))
    bench = Bench(workspace, bare.take(range(10)), battery)
    bench.add(records, "random", "random")
    for level in levels_of(battery):
        wanted = level.label_rows(records, labels_of(battery, records)).labels.codes
        found = level.label_rows(*bench.loader.labelled(bench.saved, bench.set)).labels.codes
        assert all(np.array_equal(found[subject], codes) for subject, codes in wanted.items())
    strangers = Table({"id": ["nobody"], battery.questions[0].key: ["yes"]})
    assert counts(growth_plan.plan_labels(workspace, bench.saved, bench.id, strangers)) == {"Unmatched": 1}
    assert not {"New records", "New labels", "Changed labels"} & counts(bench.plan(records)).keys()
