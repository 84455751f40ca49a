"""Named settings of the thresholds, and the records whose outcome differs from one of them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.glossary import explained
from batteries.base.ids import fingerprint
from batteries.base.words import counted
from batteries.design import edits
from batteries.design.policy import Decision
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.store import versions
from batteries.workflows import settings
from ui import buttons, fields, inputs, notices, record_list, session
from ui.text import plain


def _saver() -> None:
    def save() -> None:
        settings.save(session.workspace(), session.current().saved, name)
        notices.say(f"Saved as “{name.strip()}”.", "setting")

    with st.popover("Save this setting", icon=":material/bookmark_add:"), st.form("setting", border=False):
        name = st.text_input("Name of the setting", placeholder="cautious")
        values = session.current().battery.policy.values
        buttons.submit("Save", save, key="save-setting", about=values, place="setting", form=True, type="primary")
        notices.show("setting")


def _rename_or_delete(name: str) -> None:
    workspace, battery_id = session.workspace(), session.current().saved.id

    def rename() -> None:
        session.choose("setting", settings.rename(workspace, battery_id, name, new_name))

    def delete() -> None:
        notices.offer_undo(f"Deleted the setting “{name}”", settings.delete(workspace, battery_id, name))

    key = f"rename-setting:{fingerprint([battery_id, name])}"  # under its new name it is closed
    with st.popover("Rename", icon=":material/edit:", key=key), st.form(f"form:{key}", border=False):
        new_name = st.text_input("New name", name)
        buttons.submit("Rename it", rename, key="rename-setting", about=name, place=key, form=True, type="primary")
        notices.show(key)
    buttons.button("Delete", delete, key="delete-setting", about=name, icon=":material/delete:")


def changes(study: Study, decision: Decision) -> None:
    saved, policy = session.current().saved, study.battery.policy
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _saver()
        known = {settings.REFERENCE: policy.references} | versions.settings(session.workspace(), saved.id)
        chosen = session.chosen("setting")
        name = chosen if chosen in known else settings.REFERENCE
        bound = inputs.bind(f"setting:{saved.id}:{fingerprint(list(known))}", name, partial(session.choose, "setting"))
        st.selectbox("Compared with", known, width=260, help=explained(settings.REFERENCE), **bound)
        baseline = {threshold: known[name].get(threshold, value) for threshold, value in policy.values.items()}
        differing = {threshold: value for threshold, value in baseline.items() if value != policy.values[threshold]}
        fields.action(
            "Go back to it",
            f"Set the thresholds to “{name}”",
            lambda battery: edits.set_thresholds(battery, baseline),
            key="apply-setting",
            undo=True,
            icon=":material/undo:",
            disabled=not differing,
        )
        if name != settings.REFERENCE:
            _rename_or_delete(name)
    if differing:
        _moved(study, decision, baseline, differing)
    else:
        st.caption("The thresholds are at this setting. Move one to see which records change outcome.")


def _moved(study: Study, decision: Decision, baseline: dict[str, float], differing: Mapping[str, float]) -> None:
    key = "outcomes", decision.id, *baseline.items()
    before = study.remember(key, lambda: study.route(baseline, until=decision.id)[decision.id].outcome)
    now, names, values = study.routed[decision.id], outcome_names(decision), study.battery.policy.values
    rows, wrong = np.flatnonzero(before != now.outcome), study.truth[decision.id].wrong(now)
    moves = ", ".join(f"{name} {value:g} → {values[name]:g}" for name, value in differing.items())
    st.markdown(f"**{counted(len(rows), 'record')} changed outcome** {plain(f'({moves})')}")

    def columns(shown: Rows) -> dict[str, Any]:
        return {
            "Was": [names[code] for code in before[shown]],
            "Now": [
                f"{names[code]} (wrong)" if bad else names[code]
                for code, bad in zip(now.outcome[shown], wrong[shown].tolist(), strict=True)
            ],
        }

    if len(rows):
        record_list.draw(study, rows[np.argsort(~wrong[rows], kind="stable")], key="changed", columns=columns)
