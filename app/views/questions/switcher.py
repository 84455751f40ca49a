"""Above the editor: the choice between the battery's wording and its drafts, which the address names."""

from functools import partial

import streamlit as st

from batteries.base.ids import fingerprint
from batteries.design.questions import Noul, Question
from batteries.workflows.trying import BATTERY
from ui import buttons, drafts, fields, focus, inputs, notices, page, session
from ui.drafts import Target
from ui.text import plain
from views.questions import options


def open_target(question: Question) -> Target:
    """Find the wording that this tab edits, and name it in the address."""
    if drafts.chosen(question.id) is None:
        named = st.query_params.get("draft", BATTERY)
        drafts.choose(question.id, named if st.query_params.get("question") == question.id else BATTERY)
    _follow_request(question)
    if (wanted := drafts.chosen(question.id)) and wanted not in drafts.listing(question.id):
        # Falling back to the battery could send the next keystroke there.
        notices.say(
            f"The draft that was open here has been kept or discarded. This is {drafts.start(question.id).name}."
        )
    target = Target.of(question.id)
    if target.id and st.query_params.get("draft") != target.id:
        st.query_params["draft"] = target.id
    elif not target.id and "draft" in st.query_params:
        del st.query_params["draft"]
    return target


def _follow_request(question: Question) -> None:
    """Open a draft, with the cursor where `page.open_question` asked for it."""
    if (wanted := page.take_options_to_reword()) is not None:
        if not drafts.chosen(question.id):
            drafts.start(question.id)
        focus.send_to(fields.selector(f"instructions:{question.id}"))
        if not isinstance(question, Noul):
            options.narrow_to(question, [o.id for o in question.options if o.name in wanted])


def draw(target: Target) -> None:
    """Draw the choice. A battery that has no records has nothing to try a draft on, and is offered none."""
    question_id, known = target.question_id, drafts.listing(target.question_id)
    if not known and session.current().record_set is None:
        return
    names = {BATTERY: "The battery"} | {draft.id: draft.name for draft in known.values()}
    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="wordings"):
        st.markdown("Editing", width="content")
        bound = inputs.bind(
            f"wording:{fingerprint([question_id, names])}", target.id, partial(drafts.choose, question_id)
        )
        st.segmented_control(
            "Editing",
            names,
            format_func=lambda key: plain(names[key]),
            required=True,
            label_visibility="collapsed",
            **bound,
        )
        buttons.button(
            "New draft",
            lambda: drafts.start(question_id, target.drafting.draft if target.drafting else None),
            key="new-draft",
            about=(question_id, target.id),
            icon=":material/add:",
            type="tertiary",
            help="A copy of this wording to change and try. The battery stays as it is until you keep it.",
        )
