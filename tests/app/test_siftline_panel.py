from streamlit.testing.v1 import AppTest

from batteries.base.paths import shipped
from batteries.formats.siftline import write_siftline
from batteries.store import record_sets, runs
from batteries.workflows.samples import install_sample


def test_uploaded_lines_are_stored_once_as_a_run(workspace, monkeypatch):
    monkeypatch.syspath_prepend(shipped("app"))
    saved = install_sample(workspace, "support")
    [info] = runs.listing(workspace, saved.id).values()
    records = record_sets.load(workspace, record_sets.listing(workspace)[info.record_set])
    lines = write_siftline(saved.battery, runs.load(workspace, info, records)).files["decisions.jsonl"].splitlines()

    app = AppTest.from_string(
        "from unittest.mock import patch\n"
        "from views.run import siftline\n"
        "from ui import session\n"
        "session.refresh()\n"
        "with patch('ui.page.next_step'):\n"  # links need the whole app's pages
        "    siftline.draw()\n",
        default_timeout=60,
    ).run()
    app.file_uploader[0].set_value(("d.jsonl", b"{}", "text/plain")).run()
    assert "Line 1 is not a Siftline decision" in app.error[0].value
    app.file_uploader[0].set_value(("d.jsonl", "\n".join(lines[:50]).encode(), "text/plain")).run()
    assert f"{len(records) - 50} records with no decision line" in app.warning[0].value
    app.button[0].click().run()

    assert not app.exception
    assert not app.button
    assert len(app.dataframe[0].value) == len(saved.battery.questions)
    newest, _ = runs.listing(workspace, saved.id).values()
    stored = runs.load(workspace, newest, records)
    assert ((stored.source_codes >= 0).sum(), stored.origin) == (50, "scripted")
