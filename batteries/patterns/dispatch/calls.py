"""The call that a record's answers, or its labels, add up to."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from batteries.design.battery import Battery
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.study import Study
from batteries.patterns.common import choice_of, outcomes_at
from batteries.patterns.dispatch.tools import DECISION, TOOL, Slot, Tool, tool_names, tools_of

#: Gives one record's code for a question: an option's position, 0 or 1 for a Noul, or -1 if there is none.
Reader = Callable[[str], int]


class Calls:
    """Assembles the calls of a study's records."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._tools, self._names = tools_of(study.battery), tool_names(study.battery)
        self._ids = list(choice_of(study.battery, TOOL).positions)

    def result(self, row: int) -> dict[str, Any] | None:
        """Give what the exported code returns, or None if undecided. `weakest` is None for the choice of tool."""
        study, columns = self.study, self.study.columns
        if study.routed[DECISION].outcome[row] == UNDECIDED or not columns[TOOL].answered[row]:
            return None

        def picked(question: str) -> int:
            return int(columns[question].picked[row])

        tool, name = self._tool(picked)
        if tool and any(picked(question) < 0 for question in tool.questions):
            return None
        confidence, weakest = float(columns[TOOL].confidence[row]), None
        for slot in tool.slots if tool else ():
            for question in slot.questions if _given(slot, picked) else slot.questions[:1]:
                if columns[question].confidence[row] < confidence:
                    confidence, weakest = float(columns[question].confidence[row]), slot.name
        outcomes = outcomes_at(study.routed.values(), row)
        return {
            "outcome": outcomes[study.battery.policy.decision(DECISION).name],
            "tool": name,
            "arguments": _arguments(study.battery, tool, picked),
            "missing": tool.missing if tool else [],
            "confidence": confidence,
            "weakest": weakest,
        } | ({"outcomes": outcomes} if len(outcomes) > 1 else {})

    def labelled(self, row: int) -> str:
        """Write out the labelled call, for a record whose labels give a whole one."""

        def label(question: str) -> int:
            return int(self.study.labels.codes[question][row])

        tool, name = self._tool(label)
        return call_words(name, _arguments(self.study.battery, tool, label))

    def _tool(self, code: Reader) -> tuple[Tool | None, str | None]:
        option = self._ids[code(TOOL)]
        return self._tools.get(option), self._names.get(option)


def _given(slot: Slot, code: Reader) -> bool:
    return slot.stated is None or code(slot.stated) == 1


def _arguments(battery: Battery, tool: Tool | None, code: Reader) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for slot in tool.slots if tool else ():
        if not _given(slot, code):
            arguments |= {slot.name: None} if slot.argument.required else {}
        elif slot.choice:
            arguments[slot.name] = slot.values(battery)[code(slot.choice)]
        elif slot.members:
            arguments[slot.name] = [member.value for noul, member in slot.members.items() if code(noul) == 1]
        else:
            arguments[slot.name] = slot.argument.members[0].value
    return arguments


def call_words(tool: str | None, arguments: Mapping[str, Any], missing: Sequence[str] = ()) -> str:
    parts = [*(f"{name}=?" for name in missing), *(f"{name}={value!r}" for name, value in arguments.items())]
    return f"{tool}({', '.join(parts)})" if tool else "no tool"
