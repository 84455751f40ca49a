import random
import sys

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from batteries.base.paths import shipped

KEEPING = """
import streamlit as st
from ui import memory

@memory.kept(entries=5, doing="Reading…")
def read(name):
    st.session_state.setdefault("read", []).append(name)
    return name.upper()

memory.begin_rerun()
st.text("".join(map(read, st.session_state.wanted)))
"""
DOWNLOADING = """
import random, streamlit as st
from ui import downloads

st.title("Files")
for size in (0, 1000, 5_000_001):
    whole = random.Random(0).randbytes(size)
    parts = (whole[start : start + 70_000] for start in range(0, size, 70_000))
    st.download_button(f"Save {size} bytes", downloads.prepared(parts), f"{size}.bin")
"""


@pytest.mark.parametrize(("roomy", "read"), [(1 << 60, "abc"), (0, "abcb")])
def test_only_a_large_process_drops_values_and_only_those_not_in_use(workspace, monkeypatch, roomy, read):
    monkeypatch.syspath_prepend(shipped("app"))
    monkeypatch.setattr("ui.memory._ROOMY", roomy)
    st.cache_resource.clear()
    app = AppTest.from_string(KEEPING)
    for wanted in ("ab", "ab", "ac", "ac", "ab"):
        app.session_state.wanted = wanted
        assert app.run(timeout=60).text[0].value == wanted.upper()
    assert "".join(app.session_state.read) == read


def test_a_download_arrives_whole_from_the_disk(app, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(shipped("app")), prepend=":")
    (script := app.folder / "files.py").write_text(DOWNLOADING)
    options = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]
    app.command = lambda port: [sys.executable, "-m", "streamlit", "run", script, f"--server.port={port}", *options]
    app.open()
    for size in (0, 1000, 5_000_001):
        assert app.download(f"Save {size} bytes").read_bytes() == random.Random(0).randbytes(size)


def test_a_button_lets_go_of_what_it_acts_on_when_its_page_is_left(workspace, monkeypatch):
    monkeypatch.syspath_prepend(shipped("app"))
    app = AppTest.from_string(
        "import weakref, streamlit as st\n"
        "from ui import memory\n"
        "if 'seen' not in st.session_state:\n"
        "    st.session_state.seen = weakref.ref(large := set())\n"
        "    st.button('Clear', on_click=memory.while_on_page('clear', large.clear))\n"
        "    del large\n"
        "else:\n"
        "    memory.leave_page()\n"
        "st.text(st.session_state.seen() is None)\n"
    )
    assert [app.run(timeout=60).text[0].value for _ in (1, 2)] == ["False", "True"]
