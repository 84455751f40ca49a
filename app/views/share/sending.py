"""The files of an experiment, and what they will hold."""

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.review import files, summary
from batteries.review.experiment import Experiment, Include
from batteries.review.page import write_page
from ui.text import plain


def draw(experiment: Experiment) -> None:
    choices, holds, leaves = st.columns([4, 5, 4], gap="medium")
    with choices:
        st.markdown("**Also include**")
        held, key = experiment.included, experiment.fingerprint
        include = Include(
            text=st.checkbox("The records' text", key=f"with-text:{key}", disabled=not held.text),
            columns=st.checkbox("Their other columns", key=f"with-columns:{key}", disabled=not held.columns),
            ids=st.checkbox("Their own ids", key=f"with-ids:{key}", disabled=not held.ids),
        )
    shared, page = _shared(fingerprint([key, repr(include), repr(experiment.replies), repr(held)]), experiment, include)
    headings = ("The file will hold", "It leaves out")
    for column, heading, lines in zip((holds, leaves), headings, summary.contents(shared), strict=True):
        column.markdown("\n".join([f"**{heading}**", "", *(f"- {plain(line)}" for line in lines)]))
    with st.container(horizontal=True):
        if isinstance(page, bytes):
            size = f"{len(page) / 1e6:.1f} MB"
            st.download_button(
                f"Save the reviewer's page ({size})",
                page,
                f"review-{key[:8]}.html",
                "text/html",
                type="primary",
                icon=":material/download:",
                on_click="ignore",
            )
        st.download_button(
            "Save as JSON",
            lambda: files.write_experiment(shared),
            f"experiment-{key[:8]}.json",
            "application/json",
            icon=":material/data_object:",
            on_click="ignore",
            help="For the repository, where `batteries check` reads it.",
        )
    if isinstance(page, BadInput):
        st.info(plain(page))
    else:
        st.caption("The page opens in a browser, offline. The reviewer saves a small reply, which you import here.")


@st.cache_resource(max_entries=2, show_spinner="Writing the page…")
def _shared(key: str, _experiment: Experiment, _include: Include) -> tuple[Experiment, bytes | BadInput]:
    shared = _experiment.only(_include)
    try:
        return shared, write_page(shared).encode()
    except BadInput as error:
        return shared, error


def pull_request(experiment: Experiment) -> None:
    st.caption("Paste this into the review. It has nothing about any one record.")
    st.code(summary.markdown(experiment), "markdown", wrap_lines=True, height=320)
    st.caption("To hold the repository to it, save the experiment as JSON on the first tab, commit it, and run in CI:")
    st.code(f"batteries check experiment-{experiment.fingerprint[:8]}.json battery.py --require-approval", "bash")
