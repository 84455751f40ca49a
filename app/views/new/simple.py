"""Starting from nothing, from the current battery, or from a sample."""

from dataclasses import replace
from functools import partial

import streamlit as st

from batteries.base.paths import shipped
from batteries.base.words import counted
from batteries.data.request import NEWEST_MODEL
from batteries.design.battery import Battery
from batteries.design.edits import blank_question
from batteries.formats.load import load_battery
from batteries.store import sources
from batteries.workflows.samples import FIRST_SAMPLE, install_sample
from ui import buttons, session
from ui.text import plain, shortened
from views.new import create


def _blank() -> Battery:
    return Battery(name="My battery", model=NEWEST_MODEL, questions=(blank_question("noul", "question"),))


def blank() -> None:
    st.caption("Write the questions yourself.")
    create.form(_blank(), "Created", key="blank")


def from_records() -> None:
    st.caption("Next you upload or paste the records. A column of labels becomes a question in one click.")
    create.form(_blank(), "Created", key="records", then="records")


def copy() -> None:
    saved = session.current().saved
    name, source = saved.battery.name, sources.load(session.workspace(), saved.id)
    st.caption(plain(f"The questions, rules and thresholds of “{name}” as they are now. Its runs stay with it."))
    create.form(
        saved.battery.replace(name=f"{name} copy"),
        f"Copied from {name}",
        key=f"copy:{saved.id}",
        source=source and replace(source, path=None),  # the file itself stays with the first
    )


def sample() -> None:
    st.caption("Each comes with records and scripted answers, so it needs no key.")
    paths = shipped("sample_data").glob("*/battery.json")
    for path in sorted(paths, key=lambda path: (path.parent.name != FIRST_SAMPLE, path)):
        battery = load_battery(path)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.markdown(f"**{plain(battery.name)}**")
                st.caption(
                    plain(shortened(f"{counted(len(battery.questions), 'question')}: {', '.join(battery.by_key)}"))
                )
            folder = path.parent.name
            buttons.button("Add this sample", partial(_add_sample, folder), key=f"new:sample:{folder}")


def _add_sample(folder: str) -> None:
    create.go_to(install_sample(session.workspace(), folder).id)
