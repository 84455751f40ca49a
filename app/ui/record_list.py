"""A list of records, a page at a time, in which choosing one opens it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.data.records import Records
from batteries.engine.study import Study
from ui import record_view, session, sorting, tab
from ui.sorting import MAX_WORDED, Cells
from ui.table import choose
from ui.text import shortened

_PAGE = 50


def gist(records: Records, row: int, length: int = 160) -> str:
    """Give the start of a record's state, on one line."""
    state = records[row].state
    if state is None:
        return "(logged without text)"
    return shortened(" · ".join(map(as_text, state.values())) if isinstance(state, dict) else as_text(state), length)


def page_of(size: int, per_page: int, key: str, max_buttons: int = 7) -> slice:
    """Give the part of a list that is on the chosen page, and draw a pager if it has several."""
    pages, turned = -(-size // per_page), st.session_state.pop(f"turn:{key}", None)
    if pages <= 1:
        return slice(0, per_page)
    widget = f"page:{key}:{pages}"
    if turned is not None:
        st.session_state[widget] = min(turned // per_page + 1, pages)
    number = st.pagination(pages, key=widget, max_visible_pages=max_buttons)
    return slice((number - 1) * per_page, number * per_page)


def turn_to(position: int, key: str) -> None:
    """Make the pager with this key open on the page that holds a position."""
    st.session_state[f"turn:{key}"] = position


def draw(study: Study, rows: Rows, *, key: str, columns: Callable[[Rows], Cells] | None = None, **card: Any) -> None:
    """List some rows of a study. `columns` gives further columns for those on screen; `card` goes to `record_view`."""
    records = study.run.records

    def cells(shown: Rows) -> Cells:
        ids, gists = (records.ids[row] for row in shown.tolist()), (gist(records, row, 300) for row in shown.tolist())
        return {"Id": ids, **(columns(shown) if columns else {}), study.noun.capitalize(): gists}

    about, stored = card.get("subject"), card.get("stored", True)
    row = table(rows, cells, {}, noun=study.noun, key=key, about=about, max_sorted=None, can_label=stored)
    if row is not None:
        with st.container(border=True):
            record_view.draw(study, row, key=key, **card)


def table(
    rows: Rows,
    cells: Callable[[Rows], Cells],
    widths: Mapping[str, int],
    *,
    noun: str,
    key: str,
    about: object = None,
    max_sorted: int | None = MAX_WORDED,
    can_label: bool = True,
) -> int | None:
    """Draw a page of `rows`, and give the row that is chosen, if any. Only sorting calls `cells` for them all."""
    listing, order, now = _kept_in_place(rows, key), sorting.of(key), session.current()
    size, rows = len(rows), order.apply(listing.rows, cells, (about, now.run_info, now.level), max_sorted)
    if not len(rows):
        st.caption(f"No {noun}s.")
        return None
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        click = "open or label" if can_label else "open"
        hint = ", besides any that labelling took out." if listing.is_held else f". Click one to {click} it."
        st.caption(counted(size, noun) + hint, width="content")
        if listing.is_held:
            st.button(
                "Update the list",
                key=_update_key(key),
                on_click=listing.release,
                type="tertiary",
                icon=":material/refresh:",
                help=f"The {noun}s that you have labelled stay in their places until then.",
            )
        # Another list starts at its own first page.
        shown = rows[page_of(len(rows), _PAGE, f"{key}:{fingerprint(rows[:_PAGE].tolist())}")]
    columns = cells(shown)
    with above:
        cell = choose(
            list(columns),
            zip(*columns.values(), strict=True),
            key=[key, shown.tolist()],
            alt=f"{noun.capitalize()}s",
            max_rows=9,
            whole_rows=True,
            widths=widths.values(),
            sorting=order if size > _PAGE or order.heading else None,  # the browser sorts a single page at once
        )
    listing.opened.add(int(shown[cell[0] if cell else 0]))  # some pages show the first until another is chosen
    return int(shown[cell[0]]) if cell else None


@dataclass
class _Listing:
    """The rows that a list shows. They lag behind the wanted ones while only labelling has changed those."""

    rows: Rows
    wanted: Rows
    #: The sets' revisions when `wanted` was given.
    revisions: list[int]
    opened: set[int] = field(default_factory=set)

    @property
    def is_held(self) -> bool:
        return self.rows is not self.wanted

    def release(self) -> None:
        self.rows = self.wanted

    def differs_only_in_opened(self, rows: Rows) -> bool:
        old, new = (each[~np.isin(each, list(self.opened))] for each in (self.rows, rows))
        return np.array_equal(old, new)


@dataclass
class _Listings:
    by_key: dict[tuple[str, str | None, str | None], _Listing] = field(default_factory=dict)


def _update_key(key: str) -> str:
    return f"update-list:{key}"


def _kept_in_place(rows: Rows, key: str) -> _Listing:
    """Follow a list from one rerun to the next, so that a row which is labelled neither leaves it nor moves."""
    now, listings = session.current(), tab.own(_Listings)
    scope = now.run_info.id if now.run_info else None, now.level
    listings.by_key = {name: each for name, each in listings.by_key.items() if name[1] == scope[0]}
    revisions = [each.revision for each in now.record_sets.values()]
    last = listings.by_key.get((key, *scope))
    # The button's state is dropped once it has left the screen, as on a visit to another page.
    if last and (not last.is_held or _update_key(key) in st.session_state or last.revisions != revisions):
        if np.array_equal(last.wanted, rows):
            last.revisions = revisions
            return last
        if last.revisions != revisions and last.differs_only_in_opened(rows):
            last.wanted, last.revisions = rows, revisions
            return last
    listing = listings.by_key[key, *scope] = _Listing(rows, rows, revisions)
    return listing


def by_line(names: Iterable[str], line: Callable[[int], Sequence[Any]]) -> Callable[[Rows], Cells]:
    """Make `cells` for a table that is easier to write a row at a time."""
    return lambda shown: dict(zip(names, zip(*map(line, shown.tolist()), strict=True), strict=True))
