"""What does the battery ask, and what exactly is sent?"""

import streamlit as st

from batteries.design.battery import Battery
from batteries.design.edits import is_placeholder
from ui import certificate, fields, journey, model_field, page, pick, session
from ui.findings import Findings
from views.questions import editor, preview


def settings(battery: Battery, findings: Findings) -> None:
    record_set = session.current().record_set
    (name, model, state), notes = st.columns(3), st.container()
    with name:
        fields.text("Battery name", battery.name, lambda b, v: b.replace(name=v), key="name", notes=notes)
    with model:
        model_field.draw(battery)
    with state:
        known = [*battery.fields, *(record_set.fields if record_set else ())]
        fields.select(
            "State fields",
            {name: name for name in known},
            list(battery.fields),
            lambda b, v: b.replace(fields=v),
            key="fields",
            accept_new_options=True,
            placeholder="One text" if battery.text_state else "Each record's whole state",
            help="What the model sees of a record, in this order.",
            notes=notes,
        )
    with notes:
        findings.show(question=None, decision=None, threshold=None)


def show(battery: Battery) -> None:
    findings = Findings()
    left, right = st.columns([3, 2], gap="medium")
    with left:
        settings(battery, findings)
        advised = {finding.question for finding in findings.all}
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            with st.container():
                chosen = pick.one("question", {q.id: q.key + " •" * (q.id in advised) for q in battery.questions})
            editor.adder()
        pick.show("question", chosen)  # another tab's new first question must not take its place
        with st.container(border=True, key="editor"):
            editor.draw(battery.by_id[chosen], findings)
    with right:
        # Here it stays in sight, however long the editor is.
        with st.container(horizontal_alignment="right", key="onward"):
            if all(map(is_placeholder, battery.questions)):
                page.next_step("records", "Or build a question from labelled records")
            else:
                journey.onward("rules", "See the rules that act on the answers")
        with st.container():
            certificate.warn_before_edit()
        preview.draw(battery)


page.start("Questions", "What does the battery ask, and what exactly is sent?")
show(session.current().battery)
