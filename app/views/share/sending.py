"""The files of an experiment, and what they will hold."""

import streamlit as st

from batteries.base.errors import BadInput
from batteries.review import files, summary
from batteries.review.experiment import Experiment, Include
from batteries.review.markdown import write_markdown
from batteries.review.page import write_page
from ui import buttons, notices
from ui.text import plain


def draw(experiment: Experiment) -> None:
    """Draw the choice of private parts, what the files will hold, and the buttons that make them."""
    choices, *lists = st.columns([4, 5, 4], gap="medium")
    has, key, noun = experiment.included, experiment.fingerprint, experiment.level.noun
    with choices:
        st.markdown("**Also include**")
        include = Include(
            text=st.checkbox(f"The {noun}s' text", key=f"with-text:{key}", disabled=not has.text),
            columns=st.checkbox("Their other columns", key=f"with-columns:{key}", disabled=not has.columns),
            ids=st.checkbox("Their own ids", key=f"with-ids:{key}", disabled=not has.ids),
        )
    shared = experiment.only(include)
    headings = ("The file will hold", "It leaves out")
    for column, heading, lines in zip(lists, headings, summary.contents(shared), strict=True):
        column.markdown("\n".join([f"**{heading}**", "", *(f"- {plain(line)}" for line in lines)]))
    obstacle = _why_no_page(shared)
    with st.container(horizontal=True):
        buttons.download(
            "Save the reviewer's page",
            lambda: (f"review-{key[:8]}.html", write_page(shared)),
            key="reviewers-page",
            about=key,
            place="sending",
            type="primary",
            disabled=bool(obstacle),
        )
        buttons.download(
            "Save as JSON",
            lambda: (f"experiment-{key[:8]}.json", files.write_experiment(shared)),
            key="experiment-json",
            about=key,
            place="sending",
            icon=":material/data_object:",
            help="For the repository, where `batteries check` reads it.",
        )
    notices.show("sending")
    if obstacle:
        st.info(plain(obstacle))
    else:
        st.caption("The page opens in a browser, offline. The reviewer saves a small reply, which you import here.")


def _why_no_page(experiment: Experiment) -> BadInput | None:
    try:
        files.check_page_records(experiment.size)
    except BadInput as error:
        return error
    return None


def pull_request(experiment: Experiment) -> None:
    """Draw the summary to paste, and the command for CI."""
    st.caption(f"Paste this into the review. It has nothing about any one {experiment.level.noun}.")
    st.code(write_markdown(experiment), "markdown", wrap_lines=True, height=320)
    st.caption(
        "To hold the repository to it, save the experiment as JSON under “Send for review”, commit it, and run in CI:"
    )
    st.code(f"batteries check experiment-{experiment.fingerprint[:8]}.json battery.py --require-approval", "bash")
