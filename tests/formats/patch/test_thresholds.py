"""Thresholds as a patch, applied by the real `patch` and `git apply`."""

import shutil
import subprocess

import pytest

from batteries.design.edits import change_question, rename_threshold, set_thresholds
from batteries.formats.original import Original
from batteries.formats.patch import make_patch
from tests.support.oracle import TICKET, imported, source

TEXT = source(
    TICKET,
    """
    SURE: float = 0.85  # measured in spring\x0c

    def route(t: Ticket):
        if "größe" and t.angry.at(0.8) or t.spam.at(0.8):
            return "escalate", "guard"
        if t.harm.position > 1.5:
            return "review", f"harm {t.harm.position:.1f} over 1.5"
        return ("auto", "") if t.team.certain(SURE) else ("review", "")""",
)
TUNED = {"SURE": 0.905, "SPAM": 0.645, "HARM_POSITION": 1.25}


def threshold_diff(text, name, battery):
    return make_patch(Original(name, text), battery).diff


def tuned(text=TEXT, **values):
    return set_thresholds(imported(text).battery, values or TUNED)


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "--binary", "-p1", "-i"]], ids=["git", "patch"])
@pytest.mark.parametrize(
    ("mark", "end", "name"), [("", "\n", "triage.py"), ("\ufeff", "\r\n", "my triage.py"), ("", "\n", 'a"é.py')]
)
def test_the_diff_changes_the_numbers_and_nothing_else(tool, mark, end, name, tmp_path):
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")
    text = mark + TEXT.replace("\n", end)
    (tmp_path / name).write_bytes(text.encode())
    (tmp_path / "tuned.diff").write_bytes(threshold_diff(text, name, tuned()).encode())
    subprocess.run([*tool, "tuned.diff"], cwd=tmp_path, check=True, capture_output=True)
    expected = text.replace("= 0.85", "= 0.905").replace("spam.at(0.8)", "spam.at(0.645)").replace("1.5", "1.25")
    assert (tmp_path / name).read_bytes().decode() == expected


def test_nothing_tuned_is_no_diff():
    assert threshold_diff(TEXT, "t.py", imported(TEXT).battery) == ""


def test_a_renamed_threshold_goes_back_under_the_files_name():
    assert "+SURE: float = 0.905" in threshold_diff(TEXT, "t.py", rename_threshold(tuned(), "SURE", "certain"))


def test_a_number_computed_from_a_tuned_one_keeps_its_value():
    route = "def route(t):\n    return 'a' if t.angry.at(HIGH) or t.spam.value < LOW else 'b'\n"
    text = source(TICKET, "LOW = 0.25\nHIGH = 1 - LOW\n", route)
    assert "+LOW = 0.3\n+HIGH = 0.75\n" in threshold_diff(text, "t.py", tuned(text, LOW=0.3))


def test_thresholds_of_changed_rules_are_held_back_and_named():
    patch = make_patch(Original("t.py", TEXT.replace("> 1.5", ">= 1.5")), tuned())
    assert not patch.diff and "The rules of “route” have changed: rule 2" in patch.left[0]
    assert "The threshold SURE is 0.905, not 0.85." in patch.left


def test_thresholds_go_back_only_with_the_wording_that_they_were_measured_on():
    reworded = change_question(tuned(), "spam", instructions="Is it junk?")
    assert "+SURE: float = 0.905" in threshold_diff(TEXT, "t.py", reworded)
    patch = make_patch(Original("t.py", TEXT), change_question(tuned(), "spam", instructions={"as": "JSON"}))
    assert not patch.diff and patch.left[0] == "The wording of “spam” has changed."


def test_a_constant_that_also_names_a_rung_is_left():
    route = "def route(t):\n    return 'a' if t.harm.value >= BAD and t.harm.position >= BAD else 'b'\n"
    text = source(TICKET, "BAD = 1\n", route)
    patch = make_patch(Original("t.py", text), tuned(text, BAD=2.0))
    assert (patch.diff, patch.left) == ("", ["The threshold BAD is 2.0, not 1.0."])
