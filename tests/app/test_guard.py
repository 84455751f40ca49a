"""The app's frame, through AppTest: nothing here listens on any address."""

import logging
import threading

import pytest
import streamlit as st
from streamlit import error_util, net_util
from streamlit.testing.v1 import AppTest

from batteries.base import hosting
from batteries.base.paths import shipped
from batteries.patterns.context.build import add_need
from batteries.patterns.context.catalogue import Bundle
from batteries.store import backup, versions
from batteries.workflows import labelling
from batteries.workflows.samples import install_sample
from tests.support.stored import LATE, filled

SECRET = "a record's text, and sk-a-key"


@pytest.fixture
def opened(monkeypatch):
    """Opens a page as if the app listened at an address."""
    monkeypatch.syspath_prepend(shipped("app"))
    for look_up in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, look_up, lambda: None)
    monkeypatch.setattr(error_util, "show_uncaught_app_exception", error_util.show_uncaught_app_exception)
    monkeypatch.setattr(
        error_util.config, "get_option", _with(error_util.config.get_option, "logger.enableRich", False)
    )
    factory = logging.getLogRecordFactory()

    def open_page(view, address="127.0.0.1"):
        monkeypatch.setattr(st, "get_option", _with(st.get_option, "server.address", address))
        app = AppTest.from_file(shipped("app") / "main.py", default_timeout=120).run()
        return app.switch_page(f"views/{view}/page.py").run()

    yield open_page
    logging.setLogRecordFactory(factory)


def _with(get_option, name, value):
    return lambda key: value if key == name else get_option(key)


@pytest.mark.parametrize("address", [None, "", "0.0.0.0", "::", "192.0.2.7", "localhost.example", "unix://app.sock"])
def test_only_loopback_is_served_without_the_statement(address, monkeypatch):
    assert hosting.STATEMENT in hosting.refusal(address)
    monkeypatch.setenv(hosting.STATEMENT, "0")
    assert hosting.refusal(address)
    monkeypatch.setenv(hosting.STATEMENT, "1")
    assert hosting.refusal(address) is None


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_loopback_needs_no_statement(address):
    assert hosting.refusal(address) is None


@pytest.mark.parametrize("address", [None, "0.0.0.0"])
def test_every_page_refuses_on_an_open_address(opened, workspace, address):
    app = opened("run", address)
    for view in shipped("app").glob("views/*/page.py"):
        app.switch_page(f"views/{view.parent.name}/page.py").run()
        assert [title.value for title in app.title] == ["Not open to the network"] and len(app.error) == 1
        assert not (app.button or app.selectbox or app.text_input or app.file_uploader or app.exception)
    assert not workspace.path.exists()


def test_the_statement_opens_it(opened, workspace, monkeypatch):
    filled(workspace)
    monkeypatch.setenv(hosting.STATEMENT, "1")
    assert opened("workspace", "0.0.0.0").title[0].value == "Workspace"


def test_the_command_refuses_before_it_listens(cli, monkeypatch):
    started = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda arguments, **_: started.append(arguments))
    for options in (["--address", "0.0.0.0"], ["--address", ""], ["--host", "app.example"]):
        code, _, err = cli("app", *options)
        assert code == 2 and hosting.STATEMENT in err and not started
    monkeypatch.setenv(hosting.STATEMENT, "1")
    assert cli("app", "--address", "0.0.0.0", "--host", "app.example")[0] == 0
    assert started[0][2:] == ["--server.address=0.0.0.0", "--server.allowedHosts=app.example"]


def fail(*_):
    try:
        raise KeyError(SECRET)
    except KeyError as error:
        raise RuntimeError(SECRET) from error


@pytest.mark.parametrize("place", ["page", "callback", "thread"])
def test_a_fault_gets_an_apology_and_a_log_without_its_message(opened, workspace, monkeypatch, caplog, place):
    filled(workspace)
    monkeypatch.setattr(threading, "excepthook", threading.__excepthook__)
    app = opened("run")
    monkeypatch.setattr(logging.getLogger("streamlit.error_util"), "handlers", [caplog.handler])
    if place == "thread":
        (thread := threading.Thread(target=fail)).start()
        thread.join()
    else:
        monkeypatch.setattr(workspace, "prefer" if place == "callback" else "rows", fail)
        app.button_group[0].set_value("live").run()
        assert app.error[0].value.startswith("Sorry") and not app.exception
    assert all(part in caplog.text for part in ("Traceback", "KeyError", "RuntimeError", "in fail"))
    assert SECRET not in caplog.text


def test_the_app_opens_under_a_streamlit_without_the_private_function(opened, workspace, monkeypatch):
    filled(workspace)
    monkeypatch.delattr(error_util, "show_uncaught_app_exception")
    app = opened("workspace")
    assert app.title[0].value == "Workspace" and not app.exception
    assert not hasattr(error_util, "show_uncaught_app_exception")


def test_a_restore_from_elsewhere_empties_the_apps_caches(opened, workspace, tmp_path):
    from ui import data

    saved, record_set = filled(workspace)
    backup.back_up(workspace, tmp_path / "copy")
    labelling.label(workspace, saved, record_set.id, [labelling.Edit(1, LATE.id, "true")], "picked")
    app = opened("results")
    assert "late" in data.records(record_set)[1].expect
    backup.restore(workspace, tmp_path / "copy")
    app.run()
    assert "late" not in data.records(record_set)[1].expect


def test_without_the_local_extra_the_run_page_says_how_to_install_it(opened, workspace, monkeypatch):
    saved, _ = filled(workspace)
    workspace.prefer(f"backend:{saved.id}", "local")
    workspace.prefer("local model", "owner/nli-model")
    monkeypatch.setattr("batteries.backends.local.entailment.installed", lambda: False)
    app = opened("run")
    assert ".[local]" in app.code[0].value
    assert next(button for button in app.button if button.label.startswith("Run")).disabled


def test_a_bundle_added_after_a_run_asks_for_another_run(opened, workspace):
    saved = install_sample(workspace, "context")
    workspace.prefer("battery", saved.id)
    assert not [each for each in opened("pattern").warning if "Run the battery again" in each.value]
    versions.save(workspace, saved, add_need(saved.battery, Bundle(name="cabins"), "Where passengers sleep"), "Added")
    [warning] = [each.value for each in opened("pattern").warning if "Run the battery again" in each.value]
    assert "cabins" in warning


def test_a_servers_truncation_is_counted_on_the_results_page(opened, workspace):
    filled(workspace)
    workspace.execute("UPDATE replies SET truncation = 'The server read a part.' WHERE row < 2")
    assert "Text was cut to fit the model for 2 records." in [each.label for each in opened("results").expander]
