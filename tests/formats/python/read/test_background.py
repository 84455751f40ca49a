"""The batteries of the plugin's own guide and of the recorded triage, against the originals."""

import json
import re

import pytest

from tests.support.oracle import (
    IMPORTS,
    assert_decides_as,
    execute,
    imported,
    in_order,
    random_study,
    sent_by_plugin,
    sent_by_us,
    typed_answers,
)


@pytest.fixture(scope="module")
def guide(shared):
    """The guide's code, with no imports, as a reader would paste it."""
    text = (shared / "background/000_7d74813457e4027b.txt").read_text(encoding="utf-8")
    starts = r"(?:class |@|def |async def |TOOLS =|env =)"
    blocks = re.findall(rf"^{starts}.*\n(?:(?:    .*\S.*|\)|)\n)*", text, re.MULTILINE)
    return "".join(block for block in blocks if "Choice[Action]" not in block).removesuffix("@env.task\n")


@pytest.fixture(scope="module")
def original(guide, tmp_path_factory):
    return execute(
        f"{IMPORTS}import flyte\nenv = flyte.TaskEnvironment('guide')\n{guide}", tmp_path_factory.mktemp("guide")
    )


@pytest.mark.parametrize(("name", "fields"), [("Triage", ("ticket",)), ("Step", ("history",))])
def test_the_guides_batteries_send_what_the_plugin_sends(guide, original, name, fields):
    battery = imported(guide, name).battery
    assert in_order(sent_by_us(battery)) == in_order(sent_by_plugin(getattr(original, name)))
    assert battery.fields == fields


@pytest.mark.parametrize("name", ["route", "pick_tool"])
def test_the_guides_functions_decide_as_the_originals(guide, original, name):
    study = random_study(imported(guide, "Triage").battery, 1500)
    assert_decides_as(study, name, [getattr(original, name)(t) for t in typed_answers(original.Triage, study)])


def test_every_number_of_the_guide_is_a_threshold_of_its_own(guide):
    policy = imported(guide, "Triage").battery.policy
    symptoms = dict.fromkeys(("MONEY_AT_STAKE", "HAS_ORDER_REFERENCE", "ACCOUNT_LOCKED", "REPORTS_BUG"), 0.6)
    assert policy.values == symptoms | {"HOSTILE": 0.8, "ASKS_FOR_CREDENTIALS": 0.7, "INTENT_CONFIDENCE": 0.85}
    assert [decision.name for decision in policy.decisions] == ["pick_tool", "route"]
    assert [outcome.name for outcome in policy.decision("route").outcomes if outcome.automatic] == ["auto"]


def test_the_agent_loop_is_named_as_not_imported(guide):
    line = next(n for n, row in enumerate(guide.splitlines(), 1) if row.startswith("async def agent"))
    step = imported(guide, "Step")
    assert not step.battery.policy.decisions
    assert any(note.startswith(f"agent() at line {line} is not imported") and "loop" in note for note in step.notes)
    assert [note.partition("(")[0] for note in imported(guide, "Triage").notes] == ["handle", "agent"]


def test_the_recorded_triage_imports_whole(shared, tmp_path):
    folder = shared / "recordings/support_triage"
    text = (folder / "battery.py").read_text(encoding="utf-8")
    found, module = imported(text), execute(text, tmp_path)
    assert not found.notes
    assert in_order(sent_by_us(found.battery)) == in_order(sent_by_plugin(module.SupportTriage))
    assert found.battery.policy.values == {"REFUND": 0.6, "QUEUE_CONFIDENCE": 0.85}
    study = random_study(found.battery, 1500)
    assert_decides_as(study, "route", [module.route(t) for t in typed_answers(module.SupportTriage, study)])


def test_the_recorded_triage_compiles_on_the_command_line(shared, cli):
    folder = shared / "recordings/support_triage"
    code, out, err = cli("compile", folder / "battery.py")
    assert (code, err) == (0, "")
    assert json.loads(out)["questions"] == json.loads(cli("compile", folder / "questions.json")[1])["questions"]
