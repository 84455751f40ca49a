"""Starting from what a program really asks, in any language."""

import shlex
import shutil
import sysconfig

import streamlit as st

from batteries.base.errors import BadInput
from batteries.design.imported import Imported
from batteries.formats.load import read_batteries
from ui.text import problem
from views.new import from_log


def draw() -> None:
    st.markdown(
        "Run your program like this, with its own command after the `--`. It can be in any language, and works as "
        "usual. Each request and answer is written to a file, and your key is not."
    )
    st.code(f"{_program()} capture --out capture.jsonl -- python my_program.py", language=None, wrap_lines=True)
    st.caption("No key? Add `--local` before the `--`, and a small model on your machine answers. It is not Jev.")
    given, result = st.columns([1, 2], gap="medium")
    upload = given.file_uploader("Then upload capture.jsonl", key="new:capture")
    with result:
        if upload is None:
            st.info("It gives you the battery, the records and a first run. You see them before anything is saved.")
            return
        data = upload.getvalue()
        try:
            found = _read(upload.file_id, data, upload.name)
        except BadInput as error:
            problem(error)
            return
        from_log.offer(found, data, upload.name, upload.file_id)


def _program() -> str:
    """Name the `batteries` program so that a terminal finds it. `scripts/start` does not put it on PATH."""
    installed = shutil.which("batteries", path=sysconfig.get_path("scripts"))
    return shlex.quote(installed) if installed and not shutil.which("batteries") else "batteries"


@st.cache_resource(max_entries=1, show_spinner="Reading…")
def _read(file_id: str, _data: bytes, name: str) -> list[Imported]:
    found = read_batteries(_data, name)
    if not found[0].wording:
        raise BadInput("This is a battery, and not a capture. Open it under “Your code or file”.")
    return found
