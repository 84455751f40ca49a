"""The battery's changes as a patch for the file that it came from: to download, or to write if the app is on it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.linking import Link
from batteries.formats.patch import Patch
from batteries.store.sources import Source
from batteries.store.versions import Saved
from batteries.workflows import originals
from batteries.workflows.export import Exported, export_patch
from ui import buttons, file_update, linked_file, notices, page, session
from ui.text import plain, problem


def draw(source: Source, download: Callable[[Exported], None], preview: Callable[[str, str], None]) -> None:
    link, state, name = linked_file.link(), linked_file.state(), source.original.name
    if link and state.problem:
        problem(state.problem)
        st.caption(
            "The battery stays as it is, and follows the file again once that can be read. If the file has moved, "
            "start the app on its new place."
        )
        return
    if link and state.conflict:
        file_update.draw(state.conflict)
        return
    saved = session.current().saved
    try:
        patch = _patch((saved.id, saved.version, fingerprint(source.original.texts)), saved)
    except BadInput as error:
        problem(f"{name}: {error}")
        return
    if patch.left:
        lines = "\n".join(f"- {plain(sentence)}" for sentence in patch.left)
        st.warning(
            f"These changes cannot be patched in. Make them in {plain(name)}, or export a whole module.\n{lines}"
        )
    if not patch.changed:
        if not patch.left:
            st.info(plain(f"{name} already has this wording and these thresholds."))
            page.next_step("thresholds", "Move a threshold")
    elif link:
        _offer_to_write(patch, link)
    else:
        download(export_patch(patch))
    if notes := [*patch.notes, *patch.before.read(saved.battery).notes]:
        st.caption("  \n".join(map(plain, notes)))
    if patch.changed:
        preview(patch.diff, "diff")


@st.cache_resource(max_entries=2, show_spinner="Making the patch…")
def _patch(key: tuple[str, int, str], _saved: Saved) -> Patch:
    return originals.patch_for(session.workspace(), _saved)


def _offer_to_write(patch: Patch, link: Link) -> None:
    names = " and ".join(name or link.path.name for name in patch.changed)
    others = originals.not_allowed(patch, link.path, link.also)
    exported = export_patch(patch)
    with st.container(horizontal=True):
        buttons.button(
            plain(f"Write to {names}"),
            partial(_write, patch, link, names),
            key="write",
            about=fingerprint(patch.diff),
            type="primary",
            icon=":material/save:",
            disabled=bool(others),
        )
        buttons.download("Download as a diff", lambda: (exported.file_name, patch.diff), key="export")
    if others:
        command = " ".join(["batteries app", link.path.name, *others])
        st.info(
            plain(f"The app writes only the files that it was started on. Apply the diff, or start it as: {command}")
        )


def _write(patch: Patch, link: Link, names: str) -> None:
    originals.write_back(session.workspace(), link.battery, patch, link.path, link.also)
    notices.say(f"Wrote {names}.")
