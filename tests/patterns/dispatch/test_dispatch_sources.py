"""Reading tools, and changing them without losing the user's edits."""

import json
from enum import Enum
from typing import Literal

import pydantic
import pytest

from batteries.base.errors import BadInput
from batteries.design.edits import change_decision, change_option, change_question, delete_question, rename_threshold
from batteries.design.policy import And
from batteries.formats.load import load_battery
from batteries.patterns.dispatch.build import add_tools, remove_tool, set_destructive
from batteries.patterns.dispatch.docstrings import read_docstring
from batteries.patterns.dispatch.source import read_tools
from batteries.patterns.dispatch.tools import tools_of
from tests.support.builders import answer, compare
from tests.support.dispatching import FILES
from tests.support.patterned import SAMPLES, start


def tools(source):
    return read_tools((source if isinstance(source, str) else json.dumps(source)).encode())[0]


def summary(argument):
    return [member.value for member in argument.members], argument.many, argument.optional


def test_each_kind_of_argument_gets_its_questions():
    started = start("dispatch", FILES)
    assert {q.key: q.kind for q in started.battery.questions} == {
        "tool": "choice",
        "list_files.kinds.image": "noul",
        "list_files.kinds.text": "noul",
        "list_files.order.stated?": "noul",
        "list_files.order": "choice",
        "list_files.hidden.stated?": "noul",
        "list_files.hidden": "choice",
        "delete_folder.folder": "choice",
    }
    assert any("delete_folder requires note" in note for note in started.notes)
    assert [tool.destructive for tool in tools_of(started.battery).values()] == [False, True]


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        ("x: typing.Literal[-1, 0.5, 'a']", ([-1, 0.5, "a"], False, False)),
        ("x: Optional[Size]", (["s", "l"], False, True)),
        ("x: 'Size | None' = None", (["s", "l"], False, True)),
        ("*, x: Annotated[Alias, 'text'] = 'a'", (["a", "b"], False, True)),
        ("x: Literal[Alias, 'c', None]", (["a", "b", "c"], False, True)),
        ("x: tuple[Size, ...] = ()", (["s", "l"], True, True)),
        ("x: Alias | list[Alias]", (["a", "b"], True, False)),
        ("x: Level", ([1, 2], False, False)),
        ("x: Alias = Field(description='d')", (["a", "b"], False, False)),
        ("x: Alias = Field('a')", (["a", "b"], False, True)),
        ("x=False", ([True, False], False, True)),
        ("x: Alias | str", ([], False, False)),
        ("x: list[list[Alias]]", ([], False, False)),
        ("x: tuple[Size, Size]", ([], False, False)),
        ("x: Loop", ([], False, False)),
    ],
)
def test_python_types(parameter, expected):
    [tool] = tools(
        "Alias = Literal['a', 'b']\nLoop = list[Loop]\nclass Size(enum.StrEnum):\n S = auto()\n L = auto()\n"
        f"class Level(IntEnum):\n A = auto()\n B = auto()\n C = B\nasync def f(ctx: Context, {parameter}, **more): ..."
    )
    assert [summary(argument) for argument in tool.arguments] == [expected]


def test_a_markdown_fence_is_passed_over():
    assert tools(f"```python{FILES}```\n") == tools(FILES)


def test_source_is_never_run_and_what_cannot_be_read_is_said(tmp_path):
    mark = tmp_path / "ran"
    started = start(
        "dispatch",
        f"open({str(mark)!r}, 'w')\nfrom x import Colour\n@mcp.tool()\ndef paint(c: Colour): ...\ndef aid(): ...",
    )
    assert not mark.exists()
    assert list(tools_of(started.battery)) == ["paint"]
    assert all(any(word in note for note in started.notes) for word in ("Colour", "aid"))


@pytest.mark.parametrize(
    "docstring",
    [
        "Do\nit.\n\nArgs:\n    a (int): First\n        b: part.\n    b: Second.\n\nReturns:\n    a: No.",
        "Do it.\n\nParameters\n----------\na : int\n    First b: part.\nb : str, optional\n    Second.\n\nReturns",
        "Do it.\n\n:param int a: First\n    b: part.\n:type a: int\n:param b: Second.\n:returns: x",
    ],
)
def test_docstring_styles(docstring):
    assert read_docstring(docstring, ["a", "b"]) == ("Do it.", {"a": "First b: part.", "b": "Second."})


class Unit(Enum):
    C = "celsius"
    F = "fahrenheit"


class Forecast(pydantic.BaseModel):
    city: str
    unit: Unit = Unit.C
    days: Literal[1, 7] | None
    parts: list[Unit] | None = None
    hourly: bool
    version: Literal["v1"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda s: {"model": "m", "tools": [{"type": "function", "function": {"name": "f", "parameters": s}}]},
        lambda s: [{"type": "function", "name": "f", "parameters": s}, {"type": "web_search"}],
        lambda s: [{"name": "f", "input_schema": s}],
        lambda s: {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "f", "inputSchema": s}]}},
    ],
)
def test_pydantics_own_schema_in_each_providers_list(wrap):
    [tool] = tools(wrap(Forecast.model_json_schema()))
    assert {argument.name: summary(argument) for argument in tool.arguments} == {
        "city": ([], False, False),
        "unit": (["celsius", "fahrenheit"], False, True),
        "days": ([1, 7], False, True),
        "parts": (["celsius", "fahrenheit"], True, True),
        "hourly": ([True, False], False, False),
        "version": (["v1"], False, False),
    }
    assert (tool.missing, tool.arguments[1].default) == (["city"], "celsius")


def test_mcp_hints_go_before_the_name():
    hints = [{"readOnlyHint": True}, {"destructiveHint": False}, {"readOnlyHint": False}, {"title": "t"}]
    listed = [{"name": f"delete{'X' * n}_y", "annotations": hint} for n, hint in enumerate(hints)]
    assert [tool.destructive for tool in tools(listed)] == [False, False, True, True]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "no tool here"),
        ("def f(:", "line 1"),
        ("def f(x: Literal['\\ud800', 'a']): ...", "not a Unicode character"),
        ("def f():\n '\\ud800'", "(?i)unicode"),
        ("[{]", "Not valid JSON"),
        ([{"description": "x"}], "no “name”"),
        ([{"name": "f"}, {"name": "f"}], "Two tools"),
        ([{"name": "f", "parameters": {"properties": [1]}}], "must be an object"),
        ([{"name": f"f{n}"} for n in range(255)], "room for 254"),
        ("A0 = bool\n" + "".join(f"A{n + 1} = A{n} | A{n}\n" for n in range(40)) + "def f(x: A40): ...", "intricate"),
    ],
)
def test_bad_sources(source, cause):
    with pytest.raises(BadInput, match=cause):
        start("dispatch", source)


def test_a_looping_reference_and_an_overlong_enum_are_open():
    properties = {"a": {"$ref": "#/$defs/A"}, "b": {"enum": list(range(256))}}
    schema = {"properties": properties, "$defs": {"A": {"anyOf": [{"$ref": "#/$defs/A"}, {"const": 1}]}}}
    started = start("dispatch", [{"name": "f", "parameters": schema}])
    assert list(started.battery.by_key) == ["tool"]
    assert any("256 values" in note for note in started.notes)


def test_the_sample_is_what_its_source_gives(cli, tmp_path):
    assert cli("new", "dispatch", SAMPLES / "dispatch/tools.py", "--out", tmp_path / "b.json")[0] == 0
    sample = load_battery(SAMPLES / "dispatch/battery.json")
    made = load_battery(tmp_path / "b.json")
    assert (made.questions, made.pattern, made.policy.values) == (
        sample.questions,
        sample.pattern,
        sample.policy.values,
    )
    assert made.rules_fingerprint == sample.rules_fingerprint
    reasons = [rule.reason for rule in made.policy.decisions[0].rules]
    assert len(set(reasons)) == len(reasons)  # each can stand for its rule


def test_a_changed_signature_keeps_edits_and_updates_the_rest():
    battery = change_question(
        start("dispatch", FILES).battery, "list_files.order", key="sort", instructions="Which first?"
    )
    battery = change_option(battery, "list_files.order", "NEWEST", description="Mine")
    battery = rename_threshold(set_destructive(battery, "list_files", True), "call_confidence", "bar")
    source = FILES.replace("OLDEST = 2", "LARGEST = 3").replace("List files", "Browse").replace("hidden:", "deep:")
    battery = add_tools(battery, tools(f"{source}\ndef undo(): ..."))

    order = battery.by_key["sort"]
    assert order.instructions == "Which first?"
    assert [(option.name, option.description) for option in order.options] == [("NEWEST", "Mine"), ("LARGEST", None)]
    assert battery.by_id["tool"].names == ("list_files", "delete_folder", "undo", "none")
    assert battery.by_id["tool"].options[0].description == "Browse."
    fresh = set_destructive(start("dispatch", f"{source}\ndef undo(): ...").battery, "list_files", True)
    assert battery.by_id.keys() == fresh.by_id.keys()
    assert battery.policy == rename_threshold(fresh, "call_confidence", "bar").policy


def test_removing_a_tool_takes_its_questions_rules_and_idle_bar():
    battery = remove_tool(start("dispatch", FILES).battery, "delete_folder")
    assert battery == start("dispatch", FILES.partition("def delete_folder")[0]).battery
    with pytest.raises(BadInput, match="at least one tool"):
        remove_tool(battery, "list_files")
    with pytest.raises(BadInput):
        delete_question(battery, "list_files.order")


def test_an_edited_rule_survives_a_change_of_its_tool():
    def edit(decision):
        *others, last = decision.rules
        mine = And(of=(last.when.of[0], compare(answer("tool", "confidence"), "<", 0.99)))
        return decision.replace(rules=[*others, last.replace(when=mine)])

    battery = change_decision(start("dispatch", FILES).battery, "dispatch", edit)
    mine = battery.policy.decisions[0].rules[-1]
    battery = add_tools(battery, tools(FILES.replace("note: str", "force: bool")))
    assert mine in battery.policy.decisions[0].rules
    assert battery.policy.comparisons_with("destructive_confidence")
