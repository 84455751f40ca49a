"""The frame of a page: its question, what it needs before it can answer, and the next step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.base.words import counted
from batteries.data.answers import Run, caveats
from batteries.data.records import Records
from batteries.design.policy import Decision
from batteries.engine.pattern import chain_of, levels_of
from batteries.engine.study import Study
from ui import focus, menu, pick, sealing, session, tab, truncations
from ui.text import plain


def start(title: str, question: str) -> DeltaGenerator:
    """Draw the page's title. Returns the corner beside it, where a long page puts its next step."""
    session.set_level(None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, anchor=False, width="content")
        st.caption(question)
        focus.start_at_title(title)
        return st.container(width="content")


def has_pattern_page() -> bool:
    """Tell whether the battery was built from a pattern, whose page then has something to show."""
    return session.current().battery.pattern is not None


def next_step(view: str, label: str) -> None:
    st.page_link(menu.script(view), label=label, icon=":material/arrow_forward:")


@dataclass
class _Rewording:
    """The names of the options that another page has asked to reword, until the Questions page takes them."""

    option_names: Sequence[str] | None = None


def open_question(question_id: str, option_names: Sequence[str] = ()) -> NoReturn:
    """Go to a draft of a question, with the cursor in its wording or in the docstring of the first of these options."""
    tab.own(_Rewording).option_names = option_names
    st.switch_page(menu.script("questions"), query_params={"question": question_id})


def take_options_to_reword() -> Sequence[str] | None:
    """Give, once, the names that `open_question` was called with. None if it was not called."""
    request = tab.own(_Rewording)
    names, request.option_names = request.option_names, None
    return names


def empty(message: str, view: str, label: str) -> NoReturn:
    """Say what to do first, and draw no more."""
    st.info(plain(message))
    next_step(view, label)
    st.stop()


def need_records() -> Records:
    records = session.current().records
    return records if records is not None else empty("This battery has no records yet.", "records", "Add records")


def choose_level() -> None:
    """Offer a choice of the battery's levels, if it has several. The page's studies are then of the chosen one."""
    battery = session.current().battery
    if levels := [level.name for level in levels_of(battery) if level.battery is not battery]:
        with st.container(width="content"):
            session.set_level(pick.one("level", {name: name for name in levels}))


def need_study(*, levelled: bool = True) -> Study:
    """Return the chosen run's study, under a line on where its answers came from and what is wrong with them."""
    need_records()
    whole = session.current().study
    if whole is None:
        empty("The battery has not been run on these records yet.", "run", "Run it")
    with st.container():
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            if levelled:
                choose_level()
            study = session.current().study if session.current().level else whole
            assert study is not None
            origin(study.run)
            sealing.notice()
            # It comes and goes as a slider moves, so it must not take a line of its own.
            if (chain := chain_of(whole.battery)) and (unanswered := chain.unanswered(whole)):
                hint = "Run the battery again, or move the threshold back."
                st.badge(plain(unanswered), icon=":material/pending:", color="red", help=hint)
        truncations.for_run()
        if study.stale:
            keys = ", ".join(question.key for question in study.stale[:8])
            if len(study.stale) > 8:
                keys += ", …"
            st.warning(
                plain(f"Stale: the answers to {keys} are to older wording, and are left out of every figure."),
                icon=":material/history:",
            )
            next_step("run", "Ask the present wording")
    return study


def origin(run: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small", width="content"):
        for source in run.sources:
            caveat = " ".join(caveats([source]))
            st.badge(plain(source), color="orange" if caveat else "green", help=plain(caveat) or None)
        not_asked = int(np.count_nonzero(run.not_asked))
        unanswered = int(np.count_nonzero(run.source_codes < 0)) - len(run.errors) - not_asked
        level = levels_of(run.battery)[0]
        notes = [counted(len(run), level.noun)]
        if not_asked:
            notes.append(f"{not_asked:,} not asked")
        if run.errors:
            notes.append(f"{len(run.errors):,} failed")
        if unanswered > 0 and level.battery is run.battery:  # a battery of several levels counts at each
            notes.append(f"{unanswered:,} unanswered")
        if len({source.model for source in run.sources} - {""}) > 1:
            notes.append("more than one model answered")
        st.caption(" · ".join(notes), width="content")


def need_decision(study: Study) -> Decision:
    """Return the decision to look at, which is chosen once for all pages."""
    decisions = study.battery.policy.decisions
    if not decisions:
        empty("This battery has no rules yet, so nothing is decided.", "rules", "Write the rules")
    return pick.decision(study.battery) if len(decisions) > 1 else decisions[0]
