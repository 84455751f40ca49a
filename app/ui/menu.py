"""The app's pages, and the links to them. Pages that are used together share an entry of the menu, as its tabs."""

from typing import NamedTuple

import streamlit as st

HOME = "home"


class Entry(NamedTuple):
    """A line of the menu. `views` are folders in `views/`, each of which is also its page's address."""

    title: str
    icon: str
    views: tuple[str, ...]


SECTIONS = (
    (Entry("Home", "home", (HOME,)),),
    (
        Entry("Pattern", "account_tree", ("pattern",)),
        Entry("Questions", "edit_note", ("questions",)),
        Entry("Rules", "alt_route", ("rules",)),
    ),
    (
        Entry("Records", "table_rows", ("records",)),
        Entry("Labels", "label", ("labels",)),
        Entry("Run", "play_arrow", ("run",)),
        Entry("Results", "bar_chart", ("results", "mistakes", "compare")),
    ),
    (
        Entry("Thresholds", "tune", ("thresholds", "tune")),
        Entry("Ship", "rocket_launch", ("share", "export")),
        Entry("Monitor", "monitor_heart", ("monitor",)),
    ),
    (Entry("Workspace", "database", ("workspace",)),),
)
ENTRIES = [entry for section in SECTIONS for entry in section]
VIEWS = [*(view for entry in ENTRIES for view in entry.views), "new"]
_TITLES = {"new": "New battery", "tune": "Tune and certify"}


def title(view: str) -> str:
    return _TITLES.get(view, view.capitalize())


def script(view: str) -> str:
    return f"views/{view}/page.py"


def route() -> st.Page:
    """Give the page that the address names. Streamlit's own menu is hidden, since nothing can be put above it."""
    pages = [st.Page(script(view), title=title(view), url_path=view, default=view == HOME) for view in VIEWS]
    return st.navigation(pages, position="hidden")


def draw(view: str, *, has_pattern: bool) -> None:
    """Draw the menu of a tab that shows `view`."""
    with st.container(key="menu", gap="xsmall"):
        for section in SECTIONS:
            with st.container(gap=None):
                for entry in section:
                    if has_pattern or entry.views != ("pattern",):
                        target = view if view in entry.views else entry.views[0]  # a link to this page is highlighted
                        st.page_link(
                            script(target), label=entry.title, icon=f":material/{entry.icon}:", width="stretch"
                        )


def tabs(view: str) -> None:
    """Link to the pages that share an entry with `view`, if any do."""
    views = next((entry.views for entry in ENTRIES if view in entry.views), ())
    with st.container(key="tabs", horizontal=True, gap="small"):
        for each in views if len(views) > 1 else ():
            with st.container(key="this-tab" if each == view else None, width="content"):
                st.page_link(script(each), label=title(each))
