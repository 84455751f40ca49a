"""Starting from a pattern: its sample, or the user's own tools, catalogue or list."""

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.engine.pattern import kinds, pattern
from batteries.workflows.patterns import start_from
from batteries.workflows.samples import install_sample
from ui import buttons, session
from ui.text import plain, problem
from views.new import create, from_file


def draw() -> None:
    given, result = st.columns([1, 2], gap="medium")
    with given:
        kind = st.radio(
            "Job", kinds(), format_func=lambda kind: pattern(kind).title, key="new:pattern", persist_state="session"
        )
        chosen = pattern(kind)
        data, name = from_file.source("Your own file", kind, "")
    with result:
        if not data.strip():
            with st.container(border=True):
                st.markdown(f"**{chosen.title}.** {plain(chosen.summary)}")
                st.markdown(plain(chosen.source_help))
                buttons.submit(
                    "Start from the sample",
                    lambda: create.go_to(install_sample(session.workspace(), kind).id),
                    key="new:pattern-sample",
                    about=kind,
                    type="primary",
                )
            return
        try:
            started = start_from(kind, data, name)
        except BadInput as error:
            problem(error)
            return
        from_file.offer([started], f"Started as {chosen.title.lower()}", None, fingerprint([kind, data, name]))
