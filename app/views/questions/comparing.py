"""A question's drafts side by side: what each changes, and what its last try found."""

from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.analysis.differences import wording_diff
from batteries.base.words import percent
from batteries.data.answers import caveats
from batteries.design.drafts import Draft
from batteries.design.questions import Question
from batteries.workflows.trying import Result
from ui import buttons, changes, drafts, session
from ui.drafts import Target
from ui.text import plain
from views.questions import asking, watching
from views.questions.asking import Labelled

_PER_ROW = 3


def draw(target: Target, labelled: Labelled | None) -> None:
    """Draw the drafts' figures, and the changes of the one that is open."""
    present, known = session.current().battery.by_id[target.question_id], drafts.listing(target.question_id)
    if not known:
        st.caption("There are no drafts of this question. New draft, above the editor, begins one.")
        return
    results = {key: _present_result(draft, labelled) for key, draft in known.items()}
    rows = [[draft.name, *_figures(results[key])] for key, draft in known.items()]
    st.table([dict(zip(("Draft", "Fixed", "Broken", "Right", "Tokens"), map(plain, row), strict=True)) for row in rows])
    sources = dict.fromkeys(result.tried.source for result in results.values() if result)
    notes = ["Each is against the battery's wording. A dash means that it has not been tried since its last edit."]
    if len(sources) > 1:
        notes.append("Different models answered, so try them all again before you compare them.")
    st.caption(plain(" ".join([*notes, *caveats(sources)])))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Side by side", icon=":material/view_column:"):
            _side_by_side(present, known, results)
        button = st.container(width="content")
    if labelled and labelled.size and len(known) > 1 and not watching.is_busy(labelled.trials):
        _try_all(button, labelled, {key: draft.on(present) for key, draft in known.items()})
    if target.drafting:
        st.markdown(f"**What {plain(target.drafting.draft.name)} changes**")
        _changes(present, target.question)


def _try_all(place: DeltaGenerator, labelled: Labelled, wordings: Mapping[str, Question]) -> None:
    who = asking.answerer()
    if who is None:
        return

    def start() -> None:
        watching.follow(labelled.trials.try_wordings(labelled.rewording(labelled.sample), wordings, who.connect))

    affordable, about = asking.quote(who, labelled, list(wordings.values())), (list(wordings), who.name)
    with place:
        buttons.button("Try all", start, key="try-all", about=about, place=watching.PLACE, disabled=not affordable)


def _present_result(draft: Draft, labelled: Labelled | None) -> Result | None:
    """Give a draft's result, unless it or the battery has changed since."""
    if labelled is None or (result := labelled.result(draft.id)) is None:
        return None
    return result if result.is_of(labelled.saved.battery, draft.on(labelled.question)) else None


def _figures(result: Result | None) -> list[str]:
    if result is None:
        return ["–"] * 4
    gain = result.tried.gain
    right = f"{percent(gain.right_after / gain.records)} of {gain.records:,}"
    return [f"{gain.fixed:,}", f"{gain.broken:,}", right, f"{result.tried.extra_tokens:+,}"]


def _changes(present: Question, wording: Question) -> None:
    if lines := wording_diff(present, wording):
        changes.differences({present.key: lines})
    else:
        st.caption("Nothing yet.")


@st.dialog("Drafts side by side", width="large")
def _side_by_side(present: Question, known: Mapping[str, Draft], results: Mapping[str, Result | None]) -> None:
    listed = list(known.values())
    for start in range(0, len(listed), _PER_ROW):
        for column, draft in zip(st.columns(min(len(listed), _PER_ROW)), listed[start:], strict=False):
            with column:
                st.markdown(f"**{plain(draft.name)}**")
                if result := results[draft.id]:
                    st.markdown(plain(result.tried.summary()))
                    st.caption(plain(f"{result.tried.cost_words()} Answered by {result.tried.source}."))
                else:
                    st.caption("It has not been tried since its last edit.")
                _changes(present, draft.on(present))
