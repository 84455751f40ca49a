"""One tool at a time: its flag, and the wording of its questions."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import streamlit as st

from batteries.base.ids import fingerprint
from batteries.base.words import counted
from batteries.design.battery import Battery
from batteries.design.edits import change_option, change_question
from batteries.design.questions import Option
from batteries.engine.study import Study
from batteries.patterns.common import choice_of
from batteries.patterns.dispatch.build import add_tools, remove_tool, set_destructive
from batteries.patterns.dispatch.report import by_tool, how_words
from batteries.patterns.dispatch.rules import call_thresholds, rules_for
from batteries.patterns.dispatch.scoring import Blame, score
from batteries.patterns.dispatch.source import flag_words, read_tools
from batteries.patterns.dispatch.tools import DECISION, TOOL, Slot, Tool
from ui import buttons, fields, notices, record_list, session
from ui.text import plain
from ui.wording import content_field
from views.pattern import controls
from views.pattern.dispatch import place

T = TypeVar("T")

_PER_PAGE = 12
_PASTE = "dispatch:paste"


def draw(battery: Battery, tools: dict[str, Tool], study: Study | None) -> None:
    left, right = st.columns([1, 3], gap="large")
    with left:
        tool = tools[_choose(battery, tools, study)]
        adding = st.toggle("Add or update tools", key=f"{controls.clearable_key(_PASTE)}:open")
        controls.next_step("commands")
    with right:
        with st.container():
            if adding:
                _paste(tools)
            notices.show(_PASTE)
        _head(battery, tools, tool)
        blame = {part.argument: part for part in score(study).blame if part.tool == tool.name} if study else {}
        for slot in tool.slots:
            _argument(battery, slot, blame.get(slot.name))
        if kept := [argument.name for argument in tool.arguments if not argument.closed and not argument.required]:
            st.caption(plain(f"Open-valued, so never asked about and left at the default: {', '.join(kept)}."))


def _choose(battery: Battery, tools: dict[str, Tool], study: Study | None) -> str:
    counts = by_tool(study, score(study)) if study else {}

    def caption(tool: Tool) -> str:
        right, judged = counts.get(tool.name, (0, 0))
        parts = [f"{right:,} of {judged:,} right" if judged else counted(len(tool.questions), "question")]
        if tool.destructive:
            parts.append("destructive")
        if tool.missing:
            parts.append("needs a value")
        return " · ".join(parts)

    names = {option.id: plain(option.name) for option in choice_of(battery, TOOL).options}
    chosen = controls.selection(place.TOOL, list(tools), labels=names)
    with st.container(height=620 if len(tools) > _PER_PAGE else "content", border=False):
        st.radio(
            f"{counted(len(tools), 'tool')}, {counted(len(battery.questions), 'question')}",
            list(tools),
            format_func=names.__getitem__,
            captions=[caption(tool) for tool in tools.values()],
            **chosen.widget,
        )
    return chosen.value


def _paste(tools: dict[str, Tool]) -> None:
    def add() -> None:
        pasted, notes = read_tools(source.encode(errors="replace"))
        new = [tool for tool in pasted if tool.name not in tools]
        done = f"Added {counted(len(new), 'tool')}, and updated {len(pasted) - len(new):,}."
        if fields.edit(done, lambda battery: add_tools(battery, pasted), _PASTE, undo=len(new) < len(pasted)):
            notices.say(" ".join([done, flag_words(new), *notes] if new else [done, *notes]), _PASTE)
            session.choose(place.TOOL, (new or pasted)[0].name)
            controls.clear(_PASTE)

    with st.container(border=True):
        label, key = "Python functions, or a JSON list of tools", controls.clearable_key(_PASTE)
        source = st.text_area(label, key=key, height=200, persist_state="session")
        st.caption(
            "The code is never run. A tool that is here already takes the new signature, and keeps your wording."
        )
        buttons.submit("Add", add, key=_PASTE, place=_PASTE, type="primary")


def _head(battery: Battery, tools: dict[str, Tool], tool: Tool) -> None:
    option = choice_of(battery, TOOL).option(tool.name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(option.name), anchor=False)
        fields.field(
            st.toggle,
            "Destructive",
            tool.destructive,
            lambda b, flag: set_destructive(b, tool.name, flag),
            key=f"dispatch:destructive:{fingerprint(tool.name)}",
            summary=f"Changed whether {option.name} is destructive",
            help="A destructive tool must clear a second, higher threshold. Otherwise the user confirms.",
        )
        controls.remove("tool", option.name, lambda b: remove_tool(b, tool.name), key=tool.name)
    if tool.missing:
        st.warning(plain(tool.missing_words), icon=":material/warning:")
    present = {rule.when for rule in battery.policy.decision(DECISION).rules}
    generated = rules_for(tool, call_thresholds(battery.policy, list(tools.values())))
    if any(rule.when not in present for rule in generated.values()):
        st.caption("This tool's rules have been edited. The Rules page shows when it is called.")
    _description(TOOL, option, "When to pick this tool")


def _argument(battery: Battery, slot: Slot, blame: Blame | None) -> None:
    argument = slot.argument
    facts = ["optional" if argument.optional else "required"]
    facts += [f"{'any' if argument.many else 'one'} of {len(argument.members)}"]
    if argument.default is not None:
        facts.append(f"default {argument.default!r}")
    wrong = f" · :red[{plain(f'wrong in {blame.count:,} of {blame.judged:,}: {how_words(blame)}')}]" if blame else ""
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{plain(slot.name)}** :gray[{plain(' · '.join(facts))}]{wrong}")
        asked = [(slot.stated, "Was it stated?")] if slot.stated else []
        asked += [(slot.choice, "Which value?")] if slot.choice else []
        asked += [(noul, f"Is {member.name} included?") for noul, member in slot.members.items()]
        for question, label in _in_pairs(asked, slot.path):
            _instructions(battery, question, label)
        if slot.choice:
            with st.expander("What each value means", key=f"dispatch:values:{fingerprint(slot.path)}"):
                for option in _in_pairs(choice_of(battery, slot.choice).options, f"values:{slot.path}"):
                    _description(slot.choice, option, option.name)


def _in_pairs(items: Sequence[T], key: str) -> Iterator[T]:
    """Give one page of items. Whatever is drawn for each goes into its cell of a grid that is two wide."""
    shown = items[record_list.page_of(len(items), _PER_PAGE, key)]
    for start in range(0, len(shown), 2):
        for cell, item in zip(st.columns(min(len(shown), 2)), shown[start : start + 2], strict=False):
            with cell:
                yield item


def _instructions(battery: Battery, question_id: str, label: str) -> None:
    question = battery.by_id[question_id]
    content_field(
        plain(label),
        question.instructions,
        lambda b, text: change_question(b, question_id, instructions=text),
        structured=False,
        key=f"dispatch:question:{fingerprint(question_id)}",
        summary=f"Reworded {question.key}",
    )


def _description(question_id: str, option: Option, label: str) -> None:
    content_field(
        plain(label),
        option.description,
        lambda b, text: change_option(b, question_id, option.id, description=text),
        structured=False,
        key=f"dispatch:option:{fingerprint([question_id, option.id])}",
        summary=f"Reworded the option {option.name}",
    )
