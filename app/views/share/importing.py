"""Taking in a reviewer's reply or a colleague's experiment."""

import streamlit as st

from batteries.base.errors import BadInput, BatteriesError
from batteries.base.ids import new_id
from batteries.review import files
from batteries.review.reply import Reply
from batteries.store import experiments
from batteries.store.experiments import Kept
from ui import session
from ui.text import plain, problem
from views.share import chosen

_MAX_LISTED = 12


def uploader(shown: Kept | None) -> None:
    key = st.session_state.setdefault("import:key", f"import:{new_id()}")
    st.file_uploader(
        "Import a reply or an experiment",
        ["json", "html", "htm"],
        key=key,
        max_upload_size=files.MAX_BYTES // 1_000_000,
        on_change=_take,
        args=(key, shown),
        help="A reviewer's reply, or a page or JSON file from a colleague. Nothing in it is run.",
    )


def _take(key: str, shown: Kept | None) -> None:
    if (upload := st.session_state[key]) is None:
        return
    del st.session_state["import:key"]  # a new widget is an empty one
    workspace = session.workspace()
    try:
        found = files.read(upload.getvalue())
        if isinstance(found, Reply):
            if not (kept := experiments.listing(workspace).get(found.experiment)):
                raise BadInput("This is a reply to another experiment, whose fingerprint is not in this workspace.")
            if shown and shown != kept:  # its verdict could be read as being about the one on show
                raise BadInput(f"This is a reply to another experiment, “{kept.name}”. Open that one to import it.")
            experiments.add_reply(workspace, chosen.load(kept), found)
            result: tuple[str, list[str]] = "The reply is imported.", []
        else:
            kept = experiments.install(workspace, found.experiment)
            result = "Imported. Its figures were recomputed from its answers, and match.", found.mismatches
    except BatteriesError as error:
        st.session_state["import:refusal"] = f"{upload.name}: {error}"
    else:
        st.session_state["import:result"] = result
        chosen.open_experiment(kept)


def result() -> None:
    if refusal := st.session_state.pop("import:refusal", None):
        problem(refusal)
    message, mismatches = st.session_state.pop("import:result", (None, []))
    if mismatches:
        lines = [*mismatches[:_MAX_LISTED], *["And more."] * (len(mismatches) > _MAX_LISTED)]
        heading = "**The file does not match its own answers.** The figures below are the recomputed ones."
        st.warning("\n".join([heading, "", *(f"- {plain(line)}" for line in lines)]), icon=":material/warning:")
    elif message:
        st.success(message, icon=":material/check:")
