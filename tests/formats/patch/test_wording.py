"""Patched modules, run on the real plugin and SDK."""

import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.design import edits
from batteries.design.examples import add_example, set_prose
from batteries.design.questions import Noul
from batteries.design.subjects import member_ids
from batteries.formats.battery_json import write_json
from batteries.formats.exports import as_measured
from batteries.formats.load import load_battery
from batteries.formats.original import Original, open_original
from batteries.formats.patch import make_patch
from tests.support.oracle import (
    TICKET,
    assert_decides_as,
    execute,
    in_order,
    random_study,
    sent_by_plugin,
    sent_by_us,
    source,
    typed_answers,
)

SAMPLE = load_battery(shipped("sample_data") / "support" / "battery.json")
ROUTE = """
def route(t: Ticket):
    if t.team.value is Team.TECH or t.harm.value is Harm["SOME"] or t.team.probabilities["TECH"] > 0.4:  # ask Sam first
        return "review"
    return "auto" if t.angry.at(0.5) else "escalate"
"""
SDK = """\
from typesafe_sdk import Choice, Noul, Score

WET = "Is the parcel wet?"  # from the depot's form
QUESTIONS = {
    'wet': Noul(instructions=WET),
    'size': Choice(
        instructions=(
            'How large is the parcel, going by '
            'what the driver says?'
        ),
        criteria={
            # most are
            'small': 'Fits a letterbox',  # or nearly
            'large': ('Does not'),
        },
    ),
    'harm': Score(instructions=f"How bad? {WET}", criteria=["Fine", "Scuffed", "Crushed"]),
    'late': {"type": "noul", "instructions": "Is it late?"},
}


def route(answers):
    return "review" if answers['size'].choice == 'large' or answers['wet'].noul > 0.5 else "auto"
"""
PLUGIN_FORMS = {
    "dataclass": source(TICKET, ROUTE),
    "no imports to spare": source(TICKET).replace("typing import Annotated, ", "typing import "),
    "annotated": source(
        """
        @dataclass
        class Ticket:
            team: Annotated[Choice[Team], "Who takes it?"]
            harm: Annotated[Score[Harm], {"criteria": ["none", "some", "much"]}]
            angry: Annotated[bool, "Angry?"]
            size: Annotated[Literal["S", "L"], {"question": "Size?", "criteria": {"S": "small"}}]
        """
    ),
    "pydantic": source(
        """
        class Ticket(BaseModel):
            model_config = ConfigDict(arbitrary_types_allowed=True)
            team: Choice[Team]
            harm: Score[Harm] = Field(description="How bad?", json_schema_extra={"criteria": {"SOME": "a bit"}})
            angry: Noul = Field(description="Angry?")
        """
    ),
    "dict": source('Ticket = {"team": Choice[Team], "harm": Score[Harm], "angry": Annotated[Noul, "Angry?"]}\n'),
    "tabs": source(TICKET, ROUTE).replace("    ", "\t"),
}


def each_question(change):
    return lambda battery: battery.replace(questions=[change(question) for question in battery.questions])


def each_enum(change):
    def changed(battery):
        for question in battery.questions:
            battery = battery if isinstance(question, Noul) else change(battery, question)
        return battery

    return changed


def with_option(battery, question):
    added = edits.add_option(battery, question.id, "fresh", after=question.options[0].id)
    return edits.change_option(added, question.id, "fresh", description="Something new")


CHANGES = {
    "instructions": each_question(lambda q: q.replace(instructions=f"{q.instructions} Say “{q.key}”, \\ or {{not}}.")),
    "two lines": each_question(lambda q: q.replace(instructions=f'{q.key}:\n  is it """so"""?')),
    "description": each_question(lambda q: set_prose(q, member_ids(q)[1], f'It\'s "{q.key}"')),
    "no description": each_question(lambda q: set_prose(q, member_ids(q)[0], None)),
    "example": each_question(lambda q: add_example(q, member_ids(q)[0], {"text": "Größe\n'x'"})),
    "new option": each_enum(with_option),
    "moved": each_enum(lambda battery, q: edits.move_option(battery, q.id, q.options[-1].id, -1)),
    "renamed": each_enum(lambda battery, q: edits.change_option(battery, q.id, q.options[1].id, name="SECOND")),
    "thresholds": lambda b: edits.set_thresholds(b, {name: value / 2 for name, value in b.policy.values.items()}),
}


def all_changes(battery):
    for change in CHANGES.values():
        battery = change(battery)
    return battery


def patched(text, change, name="t.py"):
    original = text if isinstance(text, Original) else Original(name, text)
    known = original.batteries[0].battery
    wanted = change(known)
    return make_patch(original, wanted, known), wanted


def sent_by_sdk(questions):
    """A side of a Noul that is left out is sent as null."""
    bodies = {key: q if isinstance(q, dict) else q.model_dump(mode="json") for key, q in questions.items()}
    return {
        key: body | {"criteria": {"true": None, "false": None} | body["criteria"]}
        if body["type"] == "noul" and "criteria" in body
        else body
        for key, body in bodies.items()
    }


def changed_lines(patch):
    return [line for line in patch.diff.splitlines()[2:] if line[0] in "+-"]


@pytest.mark.parametrize("change", [*CHANGES.values(), all_changes], ids=[*CHANGES, "all"])
@pytest.mark.parametrize("form", PLUGIN_FORMS)
def test_the_plugin_sends_the_new_wording(form, change, tmp_path):
    patch, wanted = patched(PLUGIN_FORMS[form], change)
    assert patch.left == []
    assert in_order(sent_by_plugin(execute(patch.after.text, tmp_path).Ticket)) == in_order(sent_by_us(wanted))


@pytest.mark.parametrize("change", [*CHANGES.values(), all_changes], ids=[*CHANGES, "all"])
def test_the_sdk_sends_the_new_wording(change, tmp_path):
    patch, wanted = patched(SDK, change)
    assert patch.left == []
    assert in_order(sent_by_sdk(execute(patch.after.text, tmp_path).QUESTIONS)) == in_order(sent_by_us(wanted))
    assert all(comment in patch.after.text for comment in ("# from the depot's form", "# most are", "# or nearly"))


@pytest.mark.slow
@pytest.mark.parametrize("for_plugin", [True, False])
def test_our_exports_take_every_change(for_plugin, tmp_path):
    def change(battery):
        battery = edits.change_decision(
            all_changes(battery),
            battery.policy.decisions[0].id,
            lambda d: d.replace(outcomes=[each.replace(automatic=True) for each in d.outcomes]),
        )
        return battery.replace(model="jev-1.15.0", learned_from=("0123abcd",))

    patch, wanted = patched(as_measured(SAMPLE, None).module(for_plugin=for_plugin), change)
    assert patch.left == [] and patch.battery.learned_from == wanted.learned_from
    assert all(outcome.automatic for outcome in patch.battery.policy.decisions[0].outcomes)
    module = execute(patch.after.text, tmp_path)
    sent = sent_by_plugin(module.LarkwheelSupport) if for_plugin else sent_by_sdk(module.QUESTIONS)
    assert in_order(sent) == in_order(sent_by_us(wanted)) and module.MODEL == "jev-1.15.0"


def test_a_renamed_member_is_renamed_wherever_it_is_used():
    def change(battery):
        return edits.change_option(edits.change_option(battery, "team", "TECH", name="IT"), "harm", "SOME", name="MILD")

    text = PLUGIN_FORMS["dataclass"]
    assert patched(text, change)[0].after.text == text.replace("TECH", "IT").replace("SOME", "MILD")


def test_a_patched_module_routes_as_the_app_does(tmp_path):
    patch, wanted = patched(PLUGIN_FORMS["dataclass"], all_changes)
    module, study = execute(patch.after.text, tmp_path), random_study(wanted)
    assert_decides_as(study, "route", [module.route(t) for t in typed_answers(module.Ticket, study)])


def test_every_shared_input_that_imports_takes_every_change(shared, tmp_path, monkeypatch):
    done = []
    for path in sorted((shared / "inputs").glob("*.py")):
        try:
            original = open_original(path)
        except BadInput:
            continue
        patch, wanted = patched(original, all_changes)
        assert patch.left == [], path.name
        if "langchain" in original.text:
            continue
        (folder := tmp_path / path.stem).mkdir()
        for name, text in patch.after.beside.items():
            (folder / name).write_text(text, encoding="utf-8")
            monkeypatch.delitem(sys.modules, name.removesuffix(".py"), raising=False)
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("TYPESAFE_API_KEY", "none")
        names = vars(execute(patch.after.text, folder))
        for name in patch.after.beside:
            sys.modules.pop(name.removesuffix(".py"), None)  # or other tests would import the patched one
        asked = names[patch.before.identifier]
        sent = sent_by_plugin(asked) if isinstance(asked, type) else sent_by_sdk(asked() if callable(asked) else asked)
        assert in_order(sent) == in_order(sent_by_us(wanted)), path.name
        done.append(path.name)
    assert len(done) >= 8


def test_only_the_words_that_changed_are_touched():
    def change(battery):
        text = "How heavy is the parcel, going by what the driver says?"
        battery = edits.change_question(battery, "size", instructions=text)
        return edits.change_option(battery, "size", "large", description="Doesn't")

    patch, _ = patched(SDK, change)
    assert patch.after.text == SDK.replace("How large", "How heavy").replace("Does not", r"Doesn\'t")


def test_an_option_moves_and_goes_with_its_comments():
    patch, _ = patched(SDK, CHANGES["moved"])
    small = "            # most are\n            'small': 'Fits a letterbox',  # or nearly\n"
    assert f"{{\n            'large': ('Does not'),\n{small}        }}," in patch.after.text
    text = source(TICKET).replace("    OTHER =", "    # the rest\n    OTHER =")
    patch, _ = patched(text, lambda battery: edits.delete_option(battery, "team", "OTHER"))
    assert changed_lines(patch) == ["-    # the rest", '-    OTHER = "other"', '-    """anything else"""']


def test_a_constant_is_changed_where_it_is_defined_unless_that_changes_another_question():
    def change(battery):
        return edits.change_question(battery, "wet", instructions="Is the parcel damp?")

    alone = SDK.replace(" {WET}", "")
    assert patched(alone, change)[0].after.text == alone.replace("parcel wet", "parcel damp")
    assert patched(SDK, change)[0].after.text == SDK.replace("=WET", '="Is the parcel damp?"')


def test_an_enum_of_two_questions_is_changed_for_one_in_its_field(tmp_path):
    text = source("@dataclass\nclass Ticket:\n    first: Choice[Team]\n    second: Choice[Team]\n")
    patch, wanted = patched(text, lambda b: edits.change_option(b, "second", "BILLING", description="Bills"))
    assert changed_lines(patch)[1] == '+    second: Choice[Team] = field(metadata={"criteria": {"BILLING": "Bills"}})'
    assert sent_by_plugin(execute(patch.after.text, tmp_path).Ticket) == sent_by_us(wanted)


def test_wording_in_a_helpers_arguments_or_a_table_is_found_by_its_value():
    text = (
        "from typesafe_sdk import Noul\n"
        "def yes_no(text, true):\n    return Noul(instructions=text, criteria={'true': true})\n"
        "ROWS = [('wet', 'Is it wet?', 'Soaked'), ('odd', 'Is it odd?', 'Soaked')]\n"
        "QUESTIONS = {key: yes_no(text, true) for key, text, true in ROWS}\n"
    )
    patch, _ = patched(text, lambda b: edits.change_question(b, "odd", instructions="Is it strange?", true="Very"))
    assert patch.after.text == text.replace("odd?', 'Soaked'", "strange?', 'Very'")
    patch, _ = patched(text, lambda battery: edits.change_question(battery, "odd", false="Plain"))
    assert (patch.diff, patch.left) == ("", ["The wording of “odd” has changed."])


def test_an_option_that_unread_code_needs_is_not_removed_unnoticed():
    helper = "HANDLERS = {Team.OTHER: print}\n"
    patch, _ = patched(source(TICKET, helper), lambda battery: edits.delete_option(battery, "team", "OTHER"))
    assert (patch.diff, patch.left) == ("", ["The options of “team” have changed: OTHER is gone."])
    patch, _ = patched(SDK + "COSTS = {'small': 1}\n", lambda b: edits.change_option(b, "size", "small", name="tiny"))
    assert "COSTS = {'small': 1}" in patch.after.text and "Line 24 still says “small”" in patch.notes[0]


def test_what_cannot_go_back_is_named_and_the_rest_goes():
    def change(battery):
        battery = edits.change_question(battery, "late", key="slow", instructions="Is it slow?")
        return edits.change_decision(battery, "route", lambda d: d.replace(rules=[])).replace(model="jev-1.14.0")

    patch, _ = patched(SDK, change)
    assert patch.after.text == SDK.replace("it late?", "it slow?")
    assert [sentence[:25] for sentence in patch.left] == [
        "The question “late” is na",
        "The model is jev-1.14.0, ",
        "The rules of “route” have",
    ]


def test_a_change_to_another_battery_of_the_file_is_told():
    text = source(TICKET, "@dataclass\nclass Other:\n    team: Choice[Team]\n")
    patch, _ = patched(text, lambda battery: edits.change_question(battery, "team", instructions="Who?"))
    assert patch.notes == ["The patch also changes Other, which shares that code."]


@pytest.mark.parametrize("text", [PLUGIN_FORMS["dataclass"], SDK], ids=["plugin", "sdk"])
def test_line_ends_and_a_byte_order_mark_stay(text):
    windows = patched("\ufeff" + text.replace("\n", "\r\n").rstrip(), all_changes)[0].after.text
    assert windows == "\ufeff" + patched(text, all_changes)[0].after.text.replace("\n", "\r\n").rstrip()


def test_a_module_that_declares_another_encoding_stays_ascii():
    patch, _ = patched(f"# coding: latin-1\n{SDK}", CHANGES["instructions"])
    assert patch.left == [] and patch.after.text.isascii()


def test_the_labels_that_wording_was_learned_from_are_noted_in_any_module():
    patch, _ = patched(SDK, lambda battery: battery.replace(learned_from=("0123abcd",)))
    assert patch.left == [] and patch.after.batteries[0].battery.learned_from == ("0123abcd",)
    again, _ = patched(patch.after, lambda battery: battery.replace(learned_from=("0123abcdffffffff",)))
    assert changed_lines(again)[1:] == ['+BATTERY_LEARNED_FROM = ["0123abcdffffffff"]']


def with_questions(battery):
    for kind in ("noul", "choice", "score"):
        question = edits.blank_question(kind, f"new_{kind}")
        battery = edits.add_question(battery, set_prose(question, member_ids(question)[0], "So it is"))
    return edits.delete_question(battery, "spam" if "spam" in battery.by_key else "harm")


@pytest.mark.parametrize("form", [*PLUGIN_FORMS, "sdk"])
def test_questions_are_added_in_the_files_manner_and_removed(form, tmp_path):
    patch, wanted = patched(PLUGIN_FORMS.get(form, SDK), with_questions)
    module = execute(patch.after.text, tmp_path)
    sent = sent_by_sdk(module.QUESTIONS) if form == "sdk" else sent_by_plugin(module.Ticket)
    assert patch.left == [] and in_order(sent) == in_order(sent_by_us(wanted))


def test_a_question_that_unread_code_needs_is_not_removed():
    patch, _ = patched(SDK + "def log(reply):\n    print(reply['harm'])\n", lambda b: edits.delete_question(b, "harm"))
    assert (patch.diff, patch.left) == ("", ["The question “harm” is missing."])


@pytest.mark.parametrize("indent", [None, 4, "\t"])
def test_json_takes_every_change_in_its_own_layout(indent):
    def with_rules(battery):
        return edits.change_decision(all_changes(battery), "route", lambda d: d.replace(rules=d.rules[1:]))

    own = json.dumps(json.loads(write_json(SAMPLE)), indent=indent)
    request = " " + json.dumps({"state": {"ticket": "Hello"}, "questions": sent_by_us(SAMPLE)}, indent=indent)
    for text, change in ((own, with_rules), (request, all_changes)):
        patch, wanted = patched(text, change, "b.json")
        assert patch.left == [] and in_order(sent_by_us(patch.battery)) == in_order(sent_by_us(wanted))
        assert ("\n" in patch.after.text) == (indent is not None)
    patch, _ = patched(own, lambda battery: edits.set_thresholds(battery, {"guard": 0.25}), "b.json")
    assert patch.after.text == own.replace('"value": 0.5', '"value": 0.25', 1)


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.sampled_from("a b\"'\\{}\n\r\x00é#") | st.characters(codec="utf-8"), min_size=1).filter(str.strip))
def test_any_text_stays_text(tmp_path, text):
    change = each_question(
        lambda q: set_prose(q.replace(instructions=f"{q.instructions}{text}"), member_ids(q)[0], text)
    )
    patch, wanted = patched(PLUGIN_FORMS["dataclass"], change)
    assert sent_by_plugin(execute(patch.after.text, tmp_path).Ticket) == sent_by_us(wanted)
    patch, wanted = patched(SDK, change)
    assert sent_by_sdk(execute(patch.after.text, tmp_path).QUESTIONS) == sent_by_us(wanted)
