from playwright.sync_api import expect

from batteries.data import provenance
from tests.workflows.test_growing import SPAM, TEAM, Bench, answered, as_workbook, mail, sheet_rows


def choose(app, option, question=None):
    within = app.main.get_by_role("radiogroup", name=question) if question else app.main
    within.get_by_text(option).first.click()
    app.settle()


def test_corrections_and_records_are_added_asked_about_and_undone(app, workspace, standin):
    bench = Bench(workspace, answered(mail(0, 8)))
    workspace.release()
    app.open("records")
    app.fill("Paste records", "id,spam\nm0,no\nm1,no\nm2,perhaps\nm99,yes")
    app.sees("No record has this id.")
    expect(app.button("Add to the set")).to_be_disabled()
    choose(app, "Not at random")
    app.sees("1 label would replace")
    app.double_click("Add to the set")
    app.settle()
    app.sees("Added 1 label from pasted text.")

    app.fill("Paste records", "id,text\nm7,message 7\nm8,Where is my parcel now?\nm9,I was charged twice for it")
    choose(app, "More records for")
    choose(app, "At random")
    app.click("Add to the set")
    app.sees("Ask the 2 new records")
    app.go("Run")
    app.click("Ask the 2 new records")
    app.sees("Finished: 10 of 10 records.")
    assert len(standin.bodies) == 2

    app.go("Records")
    app.click("2 additions")
    app.page.get_by_text("Undo 2 records from pasted text").click()
    app.sees("8 records. Click one")
    app.go("Results")
    app.sees("8 records")
    app.stop()
    assert bench.codes(SPAM) == [0, 0, 0, 0, 1, 0, 0, 0]


def test_a_batch_is_handed_out_and_taken_back(app, workspace, tmp_path):
    bench = Bench(workspace, mail(0, 70, labelled=False))
    workspace.release()
    app.open("labels")
    app.click("Hand to a colleague")
    app.type("5", into="Records in the batch")
    heading, *rows = sheet_rows(app.download("Download the batch").read_bytes())
    for row in rows[1:]:
        row[heading.index("team")] = "billing"
    (tmp_path / "back.xlsx").write_bytes(as_workbook([heading, *reversed(rows)]))
    app.open("records")
    app.upload(tmp_path / "back.xlsx")
    app.sees("1 row of the batch had no usable label")
    app.click("Add to the set")
    app.sees("Added 4 labels from back.xlsx.")
    app.stop()
    assert bench.codes(TEAM).count(1) == provenance.chosen_as(bench.records, "random").sum() == 4
