"""What an action has to say: a result, a refusal, or an offer to undo it.

A notice appears where the page calls `show(place)`, or else in a bar at the foot of the window, which moves nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from ui import tab
from ui.text import plain, problem

BAR = "page"


@dataclass
class _Notice:
    text: str
    refused: bool
    lasting: bool = False
    shown: bool = False


@dataclass(frozen=True)
class UndoOffer:
    text: str
    undo: Callable[[], object]
    id: str = field(default_factory=new_id)


@dataclass
class _Notices:
    by_place: dict[str, _Notice] = field(default_factory=dict)
    offer: UndoOffer | None = None


def say(text: str, place: str = BAR) -> None:
    """Report what an action did, in plain text."""
    tab.own(_Notices).by_place[place] = _Notice(text, refused=False)


def refuse(reason: object, place: str = BAR, *, lasting: bool = False) -> None:
    """Report why an action was not carried out. A `lasting` notice, which may quote unsaved text, must be withdrawn."""
    tab.own(_Notices).by_place[place] = _Notice(str(reason), refused=True, lasting=lasting)


@contextmanager
def refusing(place: str = BAR) -> Iterator[None]:
    """Turn a BatteriesError into a refusal."""
    try:
        yield
    except BatteriesError as error:
        refuse(error, place)


def withdraw(place: str) -> None:
    tab.own(_Notices).by_place.pop(place, None)


def show(place: str = BAR) -> None:
    """Draw the notice for this place, if there is one."""
    if notice := tab.own(_Notices).by_place.get(place):
        if notice.refused:
            problem(notice.text)
        else:
            st.success(plain(notice.text), icon=":material/check:")
        notice.shown = not notice.lasting


def unshown() -> list[str]:
    """List the places whose notices have not been drawn."""
    return [place for place, notice in tab.own(_Notices).by_place.items() if not notice.shown]


def is_lasting(place: str) -> bool:
    return tab.own(_Notices).by_place[place].lasting


def forget_shown() -> None:
    """End a rerun that reached the screen. One that was cut short keeps its notices for the next."""
    by_place = tab.own(_Notices).by_place
    for place, notice in list(by_place.items()):
        if notice.shown:
            del by_place[place]


def offer_undo(text: str, undo: Callable[[], object]) -> None:
    """Say what was deleted, beside an Undo button that calls `undo`. It goes when the tab leaves the page."""
    tab.own(_Notices).offer = UndoOffer(text, undo)


def undo_offer() -> UndoOffer | None:
    return tab.own(_Notices).offer


def close_offer() -> None:
    tab.own(_Notices).offer = None
