"""What runs are called in a list, and their accuracy."""

from collections.abc import Iterable
from functools import partial
from itertools import islice

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.names import distinct_names
from batteries.engine.pattern import chain_of
from batteries.store import runs
from batteries.store.runs import RunInfo
from batteries.workflows import jobs
from batteries.workflows.accuracy import Accuracy, Picks, accuracy
from ui import data, session
from ui.text import shortened, when

#: Scoring a run reads all its answers once, which must not hold up every page. Records with lists are far slower.
_MAX_RECORDS, _MAX_CHAINED_RECORDS, _MAX_RUNS_SCORED = 50_000, 1_000, 20


def is_quick_to_score() -> bool:
    """Tell whether the tab's runs are small enough to be scored unasked."""
    now = session.current()
    limit = _MAX_CHAINED_RECORDS if chain_of(now.battery) else _MAX_RECORDS
    return now.record_set is not None and now.record_set.size <= limit


def title(info: RunInfo) -> str:
    """Give a run's name, or else its backend and time."""
    return shortened(info.name, 60) if info.name else f"{info.backend}, {when(info.started_at)}"


def titles() -> dict[str, str]:
    """Name each of the tab's runs. The accuracy comes first, since a narrow list cuts the end off."""
    now = session.current()
    scores = accuracies(islice(now.runs.values(), _MAX_RUNS_SCORED)) if is_quick_to_score() else {}
    names = {}
    for run, name in distinct_names({run: title(info) for run, info in now.runs.items()}).items():
        share = scores[run].share if run in scores else None
        names[run] = " · ".join(filter(None, [share, name, now.runs[run].scope]))
    return names


def accuracies(wanted: Iterable[RunInfo]) -> dict[str, Accuracy]:
    """Score some of the tab's runs on the open labels, apart from one that is still running."""
    now = session.current()
    job = jobs.latest(session.workspace(), now.saved.id)
    ended = [info for info in wanted if not (job and job.running and job.info.id == info.id)]
    if not ended or now.record_set is None:
        return {}
    try:
        records, labels = data.loader().labelled(now.saved, now.record_set)
        if not records.labels:
            return {}

        def score(info: RunInfo) -> Accuracy:
            return accuracy(_picks(info.id, info.revision, info), now.battery, records, labels)

        # Every rerun asks, even one for a slider.
        memo, basis = records.memo(), (now.battery.design_json, labels.bindings)
        return {run.id: memo.latest((Accuracy, run.id), partial(score, run), (run.revision, basis)) for run in ended}
    except BadInput:  # a battery whose rules break its pattern must stay within reach, to be mended
        return {}


@st.cache_resource(max_entries=2 * _MAX_RUNS_SCORED, show_spinner=False)
def _picks(run_id: str, revision: int, _info: RunInfo) -> Picks:
    records = data.records(session.current().record_sets[_info.record_set])
    return Picks.of(runs.load(session.workspace(), _info, records))
