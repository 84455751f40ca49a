from playwright.sync_api import expect

from batteries.analysis import queues
from batteries.data import provenance
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from batteries.store import bindings, record_sets, versions
from batteries.workflows.samples import FIRST_SAMPLE, install_sample


def stored(workspace):
    [record_set] = record_sets.listing(workspace).values()
    records = record_sets.load(workspace, record_set)
    workspace.release()
    return records


def test_labelling_from_the_keyboard_and_in_the_table(app, workspace):
    topic = Choice(key="topic", options=[Option(name=f"topic_{n:02}") for n in range(77)])
    battery = Battery(name="Mail", questions=[Noul(key="spam", instructions="Is it spam?"), topic])
    saved = versions.create(workspace, battery)
    texts = [f"![x](http://127.0.0.1:9/{n}) <b>mail</b>" for n in range(30)]
    record_set = record_sets.save(workspace, "Mail", Records.of(Record(f"m{n}", t) for n, t in enumerate(texts)))
    bindings.attach(workspace, saved.id, battery, record_set.id)
    workspace.prefer(f"records:{saved.id}", record_set.id)
    workspace.release()
    first, second = queues.random_order(30)[:2]

    page = app.open("labels")
    app.sees(texts[first])
    expect(app.main.get_by_role("button", name="true")).to_be_visible()
    page.keyboard.press("y")
    expect(app.main.get_by_role("combobox", name="Label", exact=True)).to_be_focused()
    page.keyboard.type("topic_41")
    expect(page.get_by_role("option").first).to_have_text("topic_41")
    page.keyboard.press("Enter")
    app.sees(texts[second])
    assert stored(workspace)[first].expect == {"spam": True, "topic": "topic_41"}
    app.sees("1 drawn at random")

    app.open("labels")
    expect(app.main.get_by_role("button", name="Undo")).to_be_enabled()  # a shortcut works once its button has loaded
    page.keyboard.press("Control+z")
    app.sees(texts[first])
    assert stored(workspace)[first].expect == {"spam": True}

    app.main.get_by_text("All records", exact=True).click()
    app.settle()
    grid = app.main.get_by_test_id("stDataFrame")
    grid.click(position={"x": 200, "y": 60})
    for key in ("ArrowRight", "Enter"):
        page.wait_for_timeout(300)
        page.keyboard.press(key)
    page.get_by_role("option", name="false").click()
    app.sees("1 picked")
    assert stored(workspace)[0].expect == {"spam": False}


def test_unsealing_is_one_click_from_the_figures(app, workspace):
    install_sample(workspace, FIRST_SAMPLE)
    sealed = provenance.sealed(stored(workspace)).sum()
    app.open("results")
    app.click(f"Labels of {sealed} records sealed")
    app.click("Unseal")
    expect(app.main.get_by_text("records sealed")).to_have_count(0)
    assert not provenance.sealed(stored(workspace)).any()
