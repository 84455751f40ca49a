import sys
from pathlib import Path

from playwright.sync_api import expect

from batteries.formats.original import Original
from batteries.store import sources, versions
from batteries.workflows import editing
from tests.workflows.test_originals import TEXT

QUESTION = "Question (the enum's docstring)"


def test_the_app_follows_a_file_and_writes_back_to_it(app, tmp_path):
    (path := tmp_path / "triage.py").write_text(TEXT)
    app.command = lambda port: [
        Path(sys.executable).with_name("batteries"),
        "app",
        "triage.py",
        f"--port={port}",
        "--no-browser",
    ]
    state = app.page.get_by_test_id("stSidebar").get_by_role("link", name="triage.py")
    app.open("questions")
    expect(state).to_contain_text("Same as triage.py")

    path.write_text(TEXT[: TEXT.index("Angry?")])
    expect(state).to_contain_text("Cannot read")
    path.write_text(edited := TEXT.replace("Which team", "Which desk"))
    expect(app.box(QUESTION)).to_have_value("Which desk takes it?")

    app.fill(QUESTION, "Which desk answers it?")
    expect(state).to_contain_text("Changes not in triage.py")
    path.write_text(edited := edited.replace("takes it", "owns it").replace("0.85", "0.9"))
    expect(state).to_contain_text("Conflict")
    state.click()
    app.sees("Both triage.py and the app have changed this")
    app.click("Keep the app's")
    app.sees("answers it?")
    assert path.read_text() == edited
    app.double_click("Write to triage.py")
    app.sees("triage.py already has this wording")
    assert path.read_text() == edited.replace("owns it", "answers it")
    expect(state).to_contain_text("Same as triage.py")


def test_an_upload_with_its_modules_becomes_a_new_version(app, workspace, tmp_path):
    first = Original("triage.py", TEXT, "Ticket")
    saved = editing.create(workspace, first.batteries[0].battery, "Imported", sources.Source(first))
    workspace.release()
    (tmp_path / "triage.py").write_text("from words import SPAM\n" + TEXT.replace('"Spam?"', "SPAM"))
    (tmp_path / "words.py").write_text('SPAM = "Junk?"\n')
    app.open("new")
    app.upload(tmp_path / "triage.py")
    app.upload(tmp_path / "words.py", app.main.get_by_test_id("stFileUploader").last)
    app.click("Save as a new version of Ticket")
    expect(app.page.locator("h1")).to_have_text("Questions")
    assert list(versions.names(workspace)) == [saved.id]
    assert versions.load(workspace, saved.id).battery.by_key["spam"].instructions == "Junk?"
