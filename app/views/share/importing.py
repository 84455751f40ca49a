"""Taking in a reviewer's reply or a colleague's experiment."""

from dataclasses import dataclass, field

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from batteries.review import files
from batteries.store.experiments import ExperimentInfo
from batteries.workflows import experiments
from ui import notices, session, tab
from ui.text import plain
from views.share import chosen

_PLACE = "import"
_MAX_LISTED = 12


@dataclass
class _Upload:
    #: The uploader's key. A new widget is an empty one.
    key: str = field(default_factory=new_id)
    #: What the last file stated and its answers did not bear out, until it has been shown.
    mismatches: list[str] = field(default_factory=list)


def uploader(shown: ExperimentInfo | None) -> None:
    """Draw the uploader, and import a file that has arrived in it."""
    state = tab.own(_Upload)
    upload = st.file_uploader(
        "Import a reply or an experiment",
        ["json", "html", "htm"],
        key=f"import:{state.key}",
        max_upload_size=files.MAX_BYTES // 1_000_000,
        help="A reviewer's reply, or a page or JSON file from a colleague. Nothing in it is run.",
    )
    if upload is None:
        return
    state.key = new_id()
    try:
        imported = experiments.import_file(session.workspace(), upload.getvalue(), shown.fingerprint if shown else None)
    except BatteriesError as error:
        notices.refuse(f"{upload.name}: {error}", _PLACE)
    else:
        state.mismatches = imported.mismatches
        if not imported.mismatches:
            notices.say(imported.message, _PLACE)
        chosen.open_experiment(imported.info)
    st.rerun()


def result() -> None:
    """Say what became of the last file."""
    notices.show(_PLACE)
    state = tab.own(_Upload)
    if state.mismatches:
        lines = ["**The file does not match its own answers.** The figures below are the recomputed ones.", ""]
        lines += [f"- {plain(line)}" for line in state.mismatches[:_MAX_LISTED]]
        if state.mismatches[_MAX_LISTED:]:
            lines.append(f"- And {len(state.mismatches) - _MAX_LISTED:,} more.")
        st.warning("\n".join(lines), icon=":material/warning:")
        state.mismatches = []
