"""What a changed file would make of its battery, and the user's choice where both have changed one thing."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from batteries.analysis.differences import diff_lines
from batteries.base.ids import fingerprint
from batteries.workflows import originals
from batteries.workflows.originals import Side, Update
from ui import buttons, changes, linked_file, notices, session
from ui.text import plain


def draw(update: Update, then: Callable[[], object] = lambda: None) -> None:
    """Show an update, with the buttons that save it. `then` is called once it is saved."""
    file, battery = update.source.original.name, update.saved.battery.name

    def accept(keep: Side | None) -> None:
        originals.accept(session.workspace(), update, keep)
        if keep != "app":
            linked_file.report(update)
        then()

    def button(label: str, keep: Side | None, kind: str = "primary") -> None:
        about = fingerprint([update.saved.id, update.saved.version, update.source.original.texts])
        buttons.submit(
            plain(label), partial(accept, keep), key=f"update:{keep}", about=about, place="update", type=kind
        )

    if update.conflicts:
        st.warning(
            plain(
                f"Both {file} and the app have changed this. Lines with - are the app's, and lines with + the file's. "
                "All other changes of both are kept, and History keeps the side that you do not choose."
            )
        )
        changes.differences(diff_lines(update.conflicts))
        with st.container(horizontal=True):
            button("Take the file's", "file", "secondary")
            button("Keep the app's", "app", "secondary")
    elif update.changes:
        changes.differences(diff_lines(update.changes))
        button(f"Save as a new version of {battery}", None)
    else:
        st.caption("The file has no change to it.")
        button(f"Open {battery}", None)
    notices.show("update")
