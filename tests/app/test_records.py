from playwright.sync_api import expect

from batteries.data.labels import match_labels
from batteries.formats.recording import write_recording
from batteries.store import bindings, record_sets, runs, versions
from tests.formats.records.test_files import workbook
from tests.support.builders import run_of
from tests.support.tickets import BATTERY

PASTED = """id,message,queue,severity,team
a,![x](http://127.0.0.1:9/x) was charged twice,billing,1,cards
b,Where is my parcel now?,post,3,loans
c,It crashes at every login,![x](http://127.0.0.1:9/x),,loans
"""


def test_paste_save_and_say_what_labels_mean(app, workspace):
    saved = versions.create(workspace, BATTERY)
    workspace.release()
    app.open("records")
    app.fill("Paste records", PASTED + "d,Oh, no,billing,1,cards")
    app.sees("Row 5 has 6 cells")
    app.fill("Paste records", PASTED)
    app.choose("team", "Label, no question yet")
    app.fill("Name", "Week 3")
    app.go("Rules")
    app.go("Records")
    app.sees("Preview of 3 records")
    app.click("Save records")
    app.sees("These labels match nothing")
    app.choose("“post” means", "SHIPPING")
    app.click("Counted from 1")
    app.click("Build a Choice")
    expect(app.main.get_by_text("all matched")).to_have_count(2)
    app.sees("1 record: c")
    app.stop()

    battery, [record_set] = versions.load(workspace, saved.id).battery, record_sets.listing(workspace).values()
    assert (record_set.name, battery.fields, battery.by_key["team"].names) == (
        "Week 3",
        ("message",),
        ("cards", "loans"),
    )
    known = bindings.load(workspace, saved.id, record_set.id)
    codes = match_labels(battery, record_sets.load(workspace, record_set), known).codes
    found = [codes[battery.by_key[key].id].tolist() for key in ("queue", "severity", "team")]
    assert found == [[0, 1, -1], [0, 2, -1], [0, 1, 1]]


def test_a_file_in_another_encoding_is_read_and_saved_once(app, workspace, tmp_path):
    versions.create(workspace, BATTERY)
    workspace.release()
    path, texts = tmp_path / "mail.csv", ["Where is my parcel now?", "Děkuji, přeji si vrátit peníze"]
    path.write_text(f"text;queue\n{texts[0]};shipping\n{texts[1]};billing\nTotal;2\n", encoding="cp1250")
    app.slow = 0.3
    app.open("records")
    app.upload(path)
    app.choose("Footer", "The last row")
    app.sees("Read as cp1250")
    app.choose("Encoding", "Cyrillic")
    app.sees("Dмkuji")
    app.go("Rules")
    app.go("Records")
    app.choose("Encoding", "Central Europe")
    app.sees(texts[1])
    app.type("Mail", into="Name")
    app.double_click("Save records")
    app.sees("Label columns")
    app.stop()

    [record_set] = record_sets.listing(workspace).values()
    assert [record.state["text"] for record in record_sets.load(workspace, record_set)] == texts
    assert record_set.name == "Mail"


def test_emails_stay_whole_and_their_labels_are_held_back(app, workspace):
    versions.create(workspace, BATTERY)
    workspace.release()
    letters = ["Hi team,\n\nI was charged twice.\n\nThanks", "Hello,\n\nMy parcel is lost.\n\nRegards"]
    app.open("records")
    app.fill("Paste records", f"{letters[0]} - billing\nNEXT\n{letters[1]} - shipping")
    app.choose("Read as", "A certain line between records")
    app.fill("Separator line", "NEXT")
    app.sees("seems to give the labels of “queue” away")
    expect(app.button("Save records")).to_have_count(0)
    app.choose("Labels in the state", "Hold back, as labels")
    app.sees("Preview of 2 records")
    app.click("Save records")
    app.sees("all matched")
    app.stop()

    [record_set] = record_sets.listing(workspace).values()
    found = [(record.state["text"], record.expect["queue"]) for record in record_sets.load(workspace, record_set)]
    assert found == list(zip(letters, ["billing", "shipping"], strict=True))


def test_a_wide_sheet_fits_the_page_and_an_empty_one_can_be_left_again(app, workspace, tmp_path):
    versions.create(workspace, BATTERY)
    workspace.release()
    header = ["text", "queue", "urgent", "wants_refund", *(f"customer_detail_{n}" for n in range(12))]
    row = ["My parcel has still not come. " * 20, "shipping", "yes", "no", *["2026-01-02T09:30"] * 12]
    path = tmp_path / "week.xlsx"
    path.write_bytes(workbook(Notes=[], Tickets=[header, row, row]))
    app.open("records")
    app.upload(path)
    app.choose("Sheet", "Notes")
    app.sees("There are no records")
    app.choose("Sheet", "Tickets")
    app.sees("Preview of 2 records")
    assert app.main.get_by_role("grid").evaluate("table => table.offsetWidth <= table.parentNode.clientWidth")


def test_an_uploaded_recording_becomes_a_run_and_sealed_labels_stay_hidden(app, workspace, tmp_path):
    saved = versions.create(workspace, BATTERY)
    workspace.release()
    path = tmp_path / "logs.jsonl"
    path.write_text("".join(write_recording(run_of(BATTERY, [{"urgent": 0.9, "expect": {"urgent": True}}] * 3))))
    path.write_text(path.read_text().replace('"expect"', '"provenance":{"sealed":true},"expect"', 1))
    app.open("records")
    app.upload(path)
    app.click("Save records")
    app.sees("See the results")
    expect(app.main.locator("td", has_text="sealed")).to_have_count(1)
    expect(app.main.locator("td", has_text="true")).to_have_count(2)
    app.stop()

    [info], [record_set] = runs.listing(workspace, saved.id).values(), record_sets.listing(workspace).values()
    run = runs.load(workspace, info, record_sets.load(workspace, record_set))
    assert run.current(versions.load(workspace, saved.id).battery)["urgent"].value.tolist() == [0.9] * 3
