"""Labelling one record at a time. Each key saves one label and moves on."""

import numpy as np
import streamlit as st

from batteries.base.ids import fingerprint
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.design.policy import Decision
from batteries.design.questions import Noul
from batteries.design.subjects import Subject, member_names, subject_name
from batteries.store.label_edits import Edit
from ui import record_view
from ui.text import plain, shortened
from views.labels.labelling_queue import RANDOM, LabellingQueue, note

_KEYS = "1234567890"
# The box may be drawn a moment after this runs.
_FOCUS = """<script>{
  let tries = 40;
  const timer = setInterval(() => {
    const box = document.querySelector(".st-key-%s input");
    box?.focus();
    if (box || !tries--) clearInterval(timer);
  }, 25);
}</script>"""


def draw(desk: LabellingQueue) -> None:
    skipped: set[int] = st.session_state.setdefault(f"_skipped:{desk.record_set.id}:{desk.queue}", set())
    passed = np.isin(desk.waiting, list(skipped))
    rows = desk.waiting[~passed]
    with st.container(horizontal=True, vertical_alignment="center"):
        desk.undo_button()
        if len(rows):
            st.button(
                "Skip", icon=":material/skip_next:", shortcut="Mod+Enter", on_click=skipped.add, args=(int(rows[0]),)
            )
        st.caption(f"{counted(len(desk.waiting), 'record')} to go", width="content")
        note()
    with st.container():
        if len(rows):
            _record(desk, int(rows[0]))
        elif not passed.any():
            st.success("Every record in this queue has these labels. To correct one, choose “All records”.")
    if passed.any():
        with st.container(horizontal=True, vertical_alignment="center"):
            why = " A sample without its hard records makes the model look better than it is." * (desk.queue == RANDOM)
            st.caption(f"{counted(int(passed.sum()), 'record')} skipped.{why}", width="content")
            st.button("Bring them back", type="tertiary", on_click=skipped.clear)


def _record(desk: LabellingQueue, row: int) -> None:
    record = desk.records[row]
    subject = next(each for each in desk.asked if desk.wanted[each.id][row])
    left, right = st.columns(2, border=True)
    with left:
        st.caption(plain(record.id))
        record_view.state(record)
        done = [each for each in desk.asked if not desk.lacking[each.id][row]]
        if done and desk.sealed[row]:
            st.caption(f":material/lock: {counted(len(done), 'label')} saved and sealed")
        elif done:
            st.caption(plain(" · ".join(f"{subject_name(s)}: {desk.label(row, s)}" for s in done)))
    with right:
        place = f" · {len(done) + 1} of {len(desk.asked)}" * (len(desk.asked) > 1)
        st.markdown(f"**{plain(subject_name(subject))}**{place}")
        asks = "What should be done with this record?" if isinstance(subject, Decision) else subject.instructions
        if asks:
            st.text(shortened(as_text(asks), 400))
        if desk.study:
            who = "The rules say" if isinstance(subject, Decision) else "The model says"
            st.caption(plain(f"{who} {desk.answer(row, subject)}"))
        _options(desk, row, subject)


def _options(desk: LabellingQueue, row: int, subject: Subject) -> None:
    turn = fingerprint([desk.record_set.id, desk.record_set.revision, row, subject.id])
    names, meanings = member_names(subject), _meanings(subject)

    def chosen(code: int | None) -> None:
        # A second key, pressed before the next question is on screen, must not overwrite this answer.
        if code is not None and st.session_state.get("_label_turn") != turn:
            st.session_state["_label_turn"] = turn
            desk.save([Edit(row, subject, code)])

    if len(names) > len(_KEYS):
        key = f"label-{turn}"
        st.selectbox(
            "Label",
            range(len(names)),
            index=None,
            format_func=names.__getitem__,
            placeholder="Type part of an option, then press Enter",
            key=key,
            on_change=lambda: chosen(st.session_state[key]),
        )
        st.html(_FOCUS % key, unsafe_allow_javascript=True)
        return
    keyed = [(1, "Y"), (0, "N")] if isinstance(subject, Noul) else list(enumerate(_KEYS[: len(names)]))
    with st.container(gap="xsmall"):
        for code, shortcut in keyed:
            button, meaning = st.columns([2, 3], vertical_alignment="center")
            button.button(
                plain(names[code]),
                key=f"label-{turn}-{code}",
                shortcut=shortcut,
                width="stretch",
                on_click=chosen,
                args=(code,),
            )
            meaning.caption(plain(shortened(as_text(meanings[code] or ""), 140)))


def _meanings(subject: Subject) -> list[object]:
    if isinstance(subject, Noul):
        return [subject.false, subject.true]
    if isinstance(subject, Decision):
        return ["Automatic" if outcome.automatic else "Handed to a person" for outcome in subject.outcomes]
    return [option.description for option in subject.options]
