"""Setting one record's answers with sliders, and the answers that are kept for scripted runs."""

from functools import partial

import streamlit as st

from batteries.backends.runner import ask
from batteries.backends.scripted import Script, Scripted
from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.words import counted
from batteries.data.answers import BY_HAND, Numbers, Reply, Run, Source
from batteries.data.records import Records
from batteries.data.wire import noul_numbers, numbers_from
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Question
from batteries.engine.requests import main_requests
from batteries.formats.recording import parse_line, write_recording
from batteries.store import scripts
from ui import buttons, notices, session
from ui.record_list import gist, page_of
from ui.text import plain

_LISTED = 8


def draw(battery: Battery, one: Records, *, typed: bool) -> Run:
    """Draw a record's sliders, which start at its kept answers, and give the run that they make."""
    workspace, battery_id = session.workspace(), session.current().saved.id
    request = next(main_requests(battery, one))
    if request.problem:
        raise BadInput(request.problem)
    kept = scripts.hand_lines(workspace, battery_id)
    line = kept.get(request.state)
    columns = ask(battery, one, Scripted(Script([line]))).columns if line else {}
    # A record that is still being typed keeps its sliders while its text changes.
    owner = fingerprint([battery_id, line or ("typed" if typed else request.state)])
    with st.container(horizontal=True, gap="small"):
        answers = {q.id: _sliders(q, owner, columns[q.id].numbers(0) if line else None) for q in request.questions}
    run = Run.of(battery, one, [Reply(request, Source(BY_HAND), answers)])
    buttons.submit(
        "Keep for scripted runs",
        lambda: scripts.add_by_hand(workspace, battery_id, next(write_recording(run))),
        key="keep-by-hand",
        help="They answer any record with this exact state, before a recording.",
    )
    if kept:
        _list(kept, battery_id)
    return run


def _list(kept: dict[str, str], battery_id: str) -> None:
    st.caption(f"Answers set by hand are kept for {counted(len(kept), 'record')}.")
    for state, line in list(kept.items())[page_of(len(kept), _LISTED, "by-hand")]:
        text = gist(Records.of([parse_line(line).record(1)]), 0, 60)
        with st.container(horizontal=True, vertical_alignment="center", key=f"kept:{fingerprint(state)}"):
            st.text(text, width="stretch")
            forget = partial(_forget, battery_id, state, line, text)
            buttons.button("Forget", forget, key=f"forget:{fingerprint(state)}", about=line, type="tertiary")


def _forget(battery_id: str, state: str, line: str, text: str) -> None:
    workspace = session.workspace()
    scripts.forget_by_hand(workspace, battery_id, state)
    notices.offer_undo(f"Forgot the answers for “{text}”", lambda: scripts.add_by_hand(workspace, battery_id, line))


def _sliders(question: Question, owner: str, kept: Numbers | None) -> Numbers:
    """Draw the controls for one answer.

    A Choice's other options share what the pick leaves. A Score's position falls between its two nearest rungs.
    """
    key, label = f"hand:{owner}:{question.id}:{question.fingerprint}", plain(question.key)
    value = kept[0] if kept else 0.0
    with st.container(width=165, gap="xsmall"):
        if isinstance(question, Noul):
            return noul_numbers(st.slider(label, 0.0, 1.0, value, 0.01, key=key, persist_state="session"))
        size = len(question.names)
        if size == 1:
            return numbers_from(question, [1])
        if isinstance(question, Choice):
            pick = st.selectbox(label, question.names, int(value), key=key, persist_state="session")
            lowest = (100 // size + 1) / 100
            top = max(kept[2 + int(value)], lowest) if kept else 1.0
            top = st.slider(
                f"Probability of that {label}", lowest, 1.0, top, 0.01, key=f"{key}:p", persist_state="session"
            )
            return numbers_from(question, [top if name == pick else (1 - top) / (size - 1) for name in question.names])
        rungs = plain(", ".join(f"{rung} is {name}" for rung, name in enumerate(question.names)))
        position = st.slider(label, 0.0, size - 1.0, value, 0.01, key=key, persist_state="session", help=rungs)
        return numbers_from(question, [max(0.0, 1 - abs(position - rung)) for rung in range(size)])
