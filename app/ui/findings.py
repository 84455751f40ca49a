"""Advice from the linter, shown at the field that it is about."""

import streamlit as st

from batteries.design.battery import Battery
from batteries.lint import Finding, lint
from ui import session
from ui.text import plain


class Findings:
    """Each finding is shown once, at the first place that asks for it."""

    def __init__(self, battery: Battery | None = None) -> None:
        now = session.current()
        self.all = lint(battery or now.battery, now.records)
        self._waiting = list(self.all)

    def show(self, **place: object) -> None:
        here = [f for f in self._waiting if all(getattr(f, name) == value for name, value in place.items())]
        for finding in here:
            self._waiting.remove(finding)
            _draw(finding)


def _draw(finding: Finding) -> None:
    st.markdown(f":small[:orange[:material/lightbulb: {plain(finding.message)}] {plain(finding.fix)}]")
