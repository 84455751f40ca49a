"""The sidebar: the menu, and which battery, records and run every page is about."""

from collections.abc import Callable, Mapping
from itertools import count

import streamlit as st

from batteries.base.glossary import explained
from batteries.base.ids import fingerprint
from batteries.base.names import distinct_names
from ui import frame, inputs, linked_file, menu, page, run_names, session

_HINTS = {"Run": f"The percentage is a run's accuracy, over all its questions.\n\n{explained('Accuracy')}"}


def draw(view: str) -> None:
    battery, *others = _pickers()
    with st.sidebar:
        with st.container(key="battery", gap="xxsmall"):
            _picker(*battery)
            st.page_link(menu.script("new"), label=menu.title("new"), icon=":material/add:")
        linked_file.draw()
        menu.draw(view, has_pattern=page.has_pattern_page())
        for picker in others:
            _picker(*picker)


def rerun_without_sidebar(body: Callable[[], None]) -> None:
    """Draw `body` so that its widgets rerun it alone, unless the sidebar or the frame has gone out of date."""
    drawn, reruns = _pickers(), count()

    @st.fragment
    def alone() -> None:
        if not next(reruns):
            body()
            return
        inputs.catch_up()
        session.begin()
        if not session.current().batteries or _pickers() != drawn or frame.is_stale():
            st.rerun()
        session.begin_editing()
        body()

    alone()


def _pickers() -> list[tuple[str, Mapping[str, str], str | None, Callable[[str], None]]]:
    now = session.current()
    set_names = distinct_names({each.id: each.name for each in now.record_sets.values()})
    sets = {each.id: f"{set_names[each.id]} ({each.size:,})" for each in now.record_sets.values()}
    return [
        ("Battery", distinct_names(now.batteries), now.saved.id, session.choose_battery),
        ("Records", sets, now.record_set.id if now.record_set else None, session.choose_records),
        ("Run", run_names.titles(), now.run_info.id if now.run_info else None, session.choose_run),
    ]


def _picker(label: str, names: Mapping[str, str], chosen: str | None, choose: Callable[[str], None]) -> None:
    def changed(item: str | None) -> None:
        if item:
            choose(item)

    st.selectbox(
        label,
        names,
        format_func=lambda option: names[option],
        help=_HINTS.get(label),
        placeholder="None yet",
        disabled=not names,
        **inputs.bind(f"sidebar:{label}:{fingerprint(dict(names))}", chosen, changed),
    )
