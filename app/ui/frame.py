"""What surrounds every page: the browser's end of the input queue, the bar of notices, and files to be fetched."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import StopException

from ui import buttons, focus, inputs, notices, session, textbox
from ui.text import plain

_FRAME = st.components.v2.component("frame", js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"))


@contextmanager
def around_page() -> Iterator[None]:
    """Handle the inputs that are waiting, then draw the frame around the body."""
    inputs.catch_up()
    session.begin_editing()
    session.write_address()
    with st.container(key="plumbing"):
        _FRAME(key=inputs.FRAME_KEY, data=inputs.receipt(), on_events_change=inputs.catch_up)
        textbox.install()
        _deliver_files()
    bar = st.container(key="notices", gap="xsmall")
    with bar:
        _undo_offer()
        notices.show()
    try:
        yield
    except (StopException, Exception):  # the page ends here, unlike one that another rerun interrupts
        buttons.forget_submitted()
        notices.forget_shown()
        raise
    buttons.forget_submitted()
    with bar:
        for place in notices.unshown():
            notices.show(place)
            if notices.is_lasting(place):
                buttons.button("Dismiss", partial(notices.withdraw, place), key=f"dismiss:{place}", width="stretch")
    session.write_address()
    focus.keep()
    notices.forget_shown()


def is_stale() -> bool:
    """Tell a fragment whether the frame has something new to show."""
    return not all(map(notices.is_lasting, notices.unshown()))


def _deliver_files() -> None:
    """Draw a hidden download button for each file, which frame.js clicks."""
    files = buttons.files()

    def fetched(file: buttons.File) -> None:
        files[:] = [each for each in files if each is not file]

    for file in files:
        st.download_button("", file.content, file.name, key=f"file-{file.id}", on_click=partial(fetched, file))


def _undo_offer() -> None:
    offer = notices.undo_offer()
    if offer is None:
        return

    def undo() -> None:
        notices.close_offer()
        offer.undo()

    with st.container(key="undo", horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(plain(offer.text), width="stretch")
        buttons.button("Undo", undo, key="undo", about=offer.id, icon=":material/undo:")
        buttons.button("Dismiss", notices.close_offer, key="dismiss", about=offer.id, type="tertiary")
