"""What does the battery ask, and could it ask better?"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.design.battery import Battery
from batteries.design.edits import is_placeholder
from ui import certificate, drafts, fields, journey, model_field, page, pick, session
from ui.findings import Findings
from ui.text import problem
from views.questions import comparing, editor, mistakes, panel, preview, switcher, watching
from views.questions.asking import Labelled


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
    question = battery.by_id.get(session.chosen("question") or "", battery.questions[0])
    pick.show("question", question.id)  # another tab's new first question must not take its place
    watching.look(question)
    target = switcher.open_target(question)
    findings = Findings(target.battery)
    left, right = st.columns([4, 3], gap="medium")
    with left:
        settings(battery, findings)
        advised = {finding.question for finding in findings.all}
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            with st.container():
                pick.one("question", {q.id: f"{q.key} •" if q.id in advised else q.key for q in battery.questions})
            editor.adder()
        with st.container():
            switcher.draw(target)
        with st.container(border=True, key="editor"):
            editor.draw(target, findings)
    with right:
        # Here it stays in sight, however long the editor is.
        with st.container(horizontal_alignment="right", key="onward"):
            if target.drafting:
                st.caption("Only a draft that you keep is run, certified or shipped.", width="content")
            elif all(map(is_placeholder, battery.questions)):
                page.next_step("records", "Or build a question from labelled records")
            else:
                journey.onward("rules", "See the rules that act on the answers")
        labelled = answers = None
        with st.container():
            try:
                labelled = Labelled.of(question)
                answers = mistakes.answers_for(target, labelled) if labelled and labelled.size else None
                panel.draw(target, labelled, has_answers=bool(answers and answers.is_current))
            except BatteriesError as error:  # History, below, must stay within reach of a battery that needs mending
                problem(error)
            certificate.warn_before_edit()
        tabs: dict[str, Callable[[], None]] = {}
        if labelled and labelled.size:
            tabs["Mistakes"] = partial(mistakes.draw, target, labelled, answers)
        if labelled or drafts.listing(question.id):
            tabs["Drafts"] = partial(comparing.draw, target, labelled)
        previews = preview.tabs(target.battery)
        tabs = tabs | previews if "Mistakes" in tabs else previews | tabs
        for tab, draw in zip(st.tabs(list(tabs), key="preview", on_change="rerun"), tabs.values(), strict=True):
            if tab.open:
                with tab:
                    draw()


page.start("Questions", "What does the battery ask, and could it ask better?")
show(session.current().battery)
