"""Agent step: at each turn of a loop, whether to act, answer, stop for lack of progress, or escalate."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.pattern import Pattern, PatternReport, RecordForm
from batteries.engine.study import Study, Truth
from batteries.patterns.step import conversations
from batteries.patterns.step.build import CONVERSATION, DECISION, PROGRESS, STEP, actions_of
from batteries.patterns.step.messages import one_conversation
from batteries.patterns.step.turns import cut


class Step(Pattern):
    has_module = True
    title = "Agent step"
    summary = "Decide at each turn whether an agent acts, answers, stops or hands over."
    source_help = (
        "The agent's actions, one to a line as “name: description”, or as JSON. Python functions and JSON tool lists "
        "are read too."
    )

    # The reader and the printer are imported when needed, which keeps them out of the start-up of other commands.

    def read(self, source: bytes, name: str) -> Imported:
        from batteries.patterns.step.source import read_actions

        return read_actions(source, name)

    def module(
        self, battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
    ) -> str:
        from batteries.patterns.step.export import write_module

        return write_module(battery, measured, endpoint, under)

    def record_form(self, battery: Battery) -> RecordForm:
        return RecordForm(meta_columns=(CONVERSATION, STEP), one_record=one_conversation, finish=cut)

    def truth(self, study: Study) -> Mapping[str, Truth]:
        """Judge a turn without a label for progress wherever that would change nothing, as on a first turn."""
        actions_of(study.battery)
        codes = study.labels.codes
        if PROGRESS not in codes or not (unlabelled := codes[PROGRESS] < 0).any():
            return {}
        plain = study.battery.replace(pattern=None)
        filled = ({**codes, PROGRESS: np.where(unlabelled, np.int16(code), codes[PROGRESS])} for code in (0, 1))
        no, yes = (Study(plain, study.run, replace(study.labels, codes=each)).truth[DECISION] for each in filled)
        same = (no.right == yes.right) & (no.misread == yes.misread)
        return {DECISION: Truth(np.where(same, no.right, np.int16(UNDECIDED)), no.scorable & same, no.misread)}

    def report(self, study: Study) -> PatternReport:
        return conversations.report(study)


PATTERN = Step()
