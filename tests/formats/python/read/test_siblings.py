"""Modules beside the file are read, from its folder or package alone, and never run."""

import pytest

from batteries.base.errors import BadInput
from batteries.formats.python.read import among, in_folder, read_module
from batteries.formats.python.read.source import file_of

WORDS = "TEXT = 'Is it wet?'\nCUT = 0.7\n"
MAIN = """
from typesafe_sdk import Noul
QUESTIONS = {"wet": Noul(instructions=@TEXT)}
def route(answers):
    return "dry it" if answers["wet"].noul >= @CUT else "send"
"""


def read(folder, files, main="shop/jobs/main.py"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return read_module(files[main], in_folder(folder / main))


@pytest.mark.parametrize(
    ("statement", "prefix", "place"),
    [
        ("from words import TEXT, CUT", "", "words.py"),
        ("from words import *", "", "words.py"),
        ("import words as w", "w.", "words.py"),
        ("from . import words", "words.", "words.py"),
        ("from .data.words import TEXT, CUT", "", "data/words.py"),
        ("import data.words", "data.words.", "data/words.py"),
        ("from ..words import TEXT, CUT", "", "../words.py"),
        ("from shop import words", "words.", "../words.py"),
        ("from shop.jobs.words import TEXT, CUT", "", "words.py"),
    ],
)
def test_wording_and_thresholds_come_from_the_folder_or_package(statement, prefix, place, tmp_path):
    main = statement + MAIN.replace("@", prefix)
    contents = read(tmp_path, {"shop/__init__.py": "", "shop/jobs/main.py": main, f"shop/jobs/{place}": WORDS})
    stored = among({name: text.encode() for name, text in contents.files.items()})
    for [found] in (contents.batteries, read_module(main, stored).batteries):
        assert (found.battery.questions[0].instructions, found.battery.policy.values) == ("Is it wet?", {"CUT": 0.7})
        assert file_of(found.places["CUT"].node) == place


def test_uploads_are_found_by_name():
    main = "from shop.words import TEXT, CUT" + MAIN.replace("@", "")
    [found] = read_module(main, among({"words.py": WORDS.encode()})).batteries
    assert found.battery.policy.values == {"CUT": 0.7}


@pytest.mark.parametrize("statement", ["from ..words import TEXT", "from words import TEXT", "from link import TEXT"])
def test_nothing_outside_the_folder_or_package_is_read(statement, tmp_path):
    (tmp_path / "shop/jobs").mkdir(parents=True)
    (tmp_path / "shop/jobs/link.py").symlink_to(tmp_path / "shop/words.py")
    with pytest.raises(BadInput, match="not beside this file"):
        read(tmp_path, {"shop/jobs/main.py": statement + MAIN.replace("@", ""), "shop/words.py": WORDS})


@pytest.mark.parametrize(
    ("words", "cause"),
    [("\nTEXT = open('ran', 'w').name", "on line 2 of words.py, “open"), ("TEXT = (", "words.py cannot be read")],
)
def test_a_fault_names_its_file_and_nothing_is_run(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, {"main.py": "from words import TEXT" + MAIN.replace("@", ""), "words.py": words}, "main.py")
    assert not (tmp_path / "ran").exists()


def test_the_questions_and_the_request_may_be_in_modules_that_import_each_other(tmp_path):
    files = {
        "main.py": "from jev import ask\nfrom words import QUESTIONS\n"
        "def route(text):\n    return 'a' if ask(text, QUESTIONS)['wet'].noul > 0.6 else 'b'",
        "jev.py": "import main, words\nfrom typesafe_sdk import TypeSafeClient\n"
        "def ask(text, questions):\n"
        "    return TypeSafeClient().system_one({'text': text}, questions, model=words.MODEL).answers",
        "words.py": "import jev\nfrom typesafe_sdk import Noul\n"
        "MODEL, QUESTIONS = 'jev-1.13.0', {'wet': Noul(instructions='Wet?')}",
    }
    [found] = read(tmp_path, files, "main.py").batteries
    assert (found.battery.model, found.battery.fields, found.notes) == ("jev-1.13.0", ("text",), [])
    assert found.battery.policy.values == {"WET": 0.6}
