from dataclasses import replace

import pytest
from playwright.sync_api import expect

from batteries.analysis import queues
from batteries.data import provenance
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.store import record_sets
from batteries.workflows import adding
from batteries.workflows.samples import FIRST_SAMPLE, install_sample
from tests.support import sifting

MAIL = Battery(
    name="Mail",
    questions=[
        Noul(key="spam", instructions="Is it spam?"),
        Choice(key="team", options=[Option(name=name) for name in "abcd"]),
        Score(key="stars", options=[Option(name=name) for name in ("low", "fair", "high")]),
        Choice(key="topic", options=[Option(name=f"topic_{n:02}") for n in range(77)]),
    ],
)
FIRST, SECOND, THIRD = queues.random_order(30)[:3].tolist()


def stored(workspace):
    [record_set] = record_sets.listing(workspace).values()
    records = record_sets.load(workspace, record_set)
    workspace.release()
    return records


def labels(workspace):
    return {row: record.expect for row, record in enumerate(stored(workspace)) if record.expect}


def shows(page, row, subject):
    expect(page.locator(f'.labeller .card[data-record="m{row}"][data-subject="{subject}"]')).to_be_visible()


def saved(page):
    expect(page.locator('.labeller[aria-busy="false"]')).to_be_visible()


@pytest.fixture
def mail(workspace):
    texts = [f"![x](http://127.0.0.1:9/{n}) <img src=//127.0.0.1:9/{n}>" for n in range(30)]
    adding.add_battery(workspace, MAIL, "Created", "Mail", Records.of(Record(f"m{n}", t) for n, t in enumerate(texts)))
    workspace.release()


def test_keys_typed_ahead_of_the_server_are_all_stored_where_they_were_meant(app, workspace, mail):
    page = app.open("labels")
    shows(page, FIRST, "spam")
    app.sees(f"<img src=//127.0.0.1:9/{FIRST}>")
    with workspace.reading():  # the app cannot have the file meanwhile, so it answers nothing
        page.keyboard.type("n43", delay=200)
    workspace.release()
    saved(page)
    assert labels(workspace) == {FIRST: {"spam": False, "team": "d", "stars": "high"}}

    with workspace.reading():
        page.keyboard.type("topic_41\n\ny12")
        page.keyboard.press("Control+z")
        page.keyboard.type("141\n")
        shows(page, THIRD, "spam")
        page.get_by_role("button", name="true").dblclick()
        shows(page, THIRD, "team")
        page.once("dialog", lambda dialog: dialog.accept())
        page.reload()
    workspace.release()
    saved(page)
    shows(page, THIRD, "team")
    assert labels(workspace) == {
        FIRST: {"spam": False, "team": "d", "stars": "high", "topic": "topic_41"},
        SECOND: {"spam": True, "team": "a", "stars": "low", "topic": "topic_41"},
        THIRD: {"spam": True},
    }
    app.sees("3 randomly chosen")

    for _ in range(2):
        page.keyboard.press("Control+z")
    shows(page, SECOND, "topic")
    page.keyboard.press("Control+Enter")
    shows(page, THIRD, "spam")
    app.click("Bring them back")
    shows(page, SECOND, "topic")
    saved(page)
    assert labels(workspace).keys() == {FIRST, SECOND} and "topic" not in labels(workspace)[SECOND]


def test_each_tab_undoes_its_own_labels_and_typing_is_undone_where_it_was_typed(app, workspace, mail):
    one, two = app.open("labels"), app.context.new_page()
    shows(one, FIRST, "spam")
    one.keyboard.press("y")
    saved(one)
    two.goto(one.url)
    shows(two, FIRST, "team")
    expect(two.get_by_role("button", name="Undo")).to_be_disabled()
    two.keyboard.press("2")
    saved(two)

    app.main.get_by_text("All records", exact=True).click()
    find = one.get_by_placeholder("Find an id or text")
    find.press_sequentially("m1")
    find.press("Control+z")
    expect(find).not_to_have_value("m1")
    one.get_by_label("team of m0", exact=True).select_option("c")
    one.get_by_label("team of m0", exact=True).press("ArrowDown")
    one.keyboard.press("d")
    saved(one)
    assert labels(workspace) == {FIRST: {"spam": True, "team": "b"}, 0: {"team": "c"}, 1: {"team": "d"}}
    for _ in range(4):
        one.keyboard.press("Control+z")
    saved(one)
    assert labels(workspace) == {FIRST: {"team": "b"}}

    app.click("Earlier edits")
    app.click(f"Undo team of m{FIRST}")
    expect(one.get_by_label(f"team of m{FIRST}", exact=True)).to_have_value("")
    assert labels(workspace) == {}


def test_a_sealed_label_is_neither_shown_nor_offered_until_it_is_unsealed(app, workspace):
    install_sample(workspace, FIRST_SAMPLE)
    before = stored(workspace)
    sealed, row = provenance.sealed(before).sum(), int(provenance.sealed(before).argmax())
    page = app.open("labels")
    app.main.get_by_text("All records", exact=True).click()
    cell = page.locator(".sheet tbody tr").nth(row).locator("select").first
    expect(cell).to_have_value("🔒 sealed")
    assert "🔒 sealed" not in cell.locator("option:enabled").all_inner_texts()
    cell.select_option(index=2)
    saved(page)
    expect(cell).to_have_value("🔒 sealed")

    app.go("Results")
    app.click(f"Labels of {sealed} records sealed")
    app.click("Unseal")
    expect(app.main.get_by_text("records sealed")).to_have_count(0)
    assert not provenance.sealed(stored(workspace)).any()


def test_items_and_picks_are_labelled_at_their_levels(app, workspace):
    battery, run = sifting.sample()
    adding.add_battery(workspace, battery, "Created", "Tools", replace(run.records.take([0]), expect=["{}"]))
    workspace.release()
    page = app.open("labels")
    app.main.get_by_text("Items", exact=True).click()
    expect(page.locator('.card[data-record="T-01 / laser"]')).to_be_visible()
    page.keyboard.type("nnnyn")
    app.main.get_by_text("Picks", exact=True).click()
    app.sees("Rotary hammer: holes in concrete")
    page.keyboard.press("4")
    app.go("Records")
    fits = {"laser": False, "jigsaw": False, "drill": False, "sds": True, "detector": False}
    assert labels(workspace) == {0: {"fits": fits, "pick": "sds"}}
