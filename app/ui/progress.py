"""Watching a run that goes on in the background."""

from collections.abc import Sequence

import streamlit as st

from batteries.base.words import dollars
from batteries.data.answers import LIVE
from batteries.data.request import DOLLARS_PER_TOKEN
from batteries.workflows.jobs import Job
from ui.text import plain

#: A run that ends within this is waited for, and shows no progress bar.
SHORT_RUN_SECONDS = 0.7


@st.fragment(run_every=0.5)
def watch(job: Job, before: Sequence[str] = ()) -> None:
    """Show a job's progress after some words. Only the job is read, so that polling never holds the workspace."""
    if not job.running:
        st.rerun()
    progress = job.progress
    parts = [*before, str(progress)]
    if job.info.backend == LIVE:
        parts.append(f"{dollars(progress.input_tokens * DOLLARS_PER_TOKEN)} so far")
    st.progress(min(progress.done / progress.total, 1.0), plain(" · ".join(parts)))
    st.caption("Answers are saved as they come. The run goes on if you leave this page or close the tab.")
    st.button("Cancel", key=f"cancel:{job.info.id}", on_click=job.cancel, icon=":material/stop:")
