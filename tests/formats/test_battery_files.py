"""Battery files of every kind, in the library and on the command line."""

import io
import json

import pytest
from hypothesis import given, settings

from batteries.base.errors import BadInput
from batteries.formats.battery_json import from_document, write_json
from batteries.formats.load import import_battery, read_batteries
from batteries.formats.original import Original
from batteries.formats.text import json_lines, parse_json
from batteries.store import sources
from tests.support.strategies import batteries

QUESTIONS = {
    "hot": {"type": "noul", "instructions": "Hot?", "criteria": {"true": "boiling", "false": None}},
    "team": {"type": "choice", "instructions": {"ask": "Who?"}, "criteria": {"b": None, "a": ["x"]}},
    "harm": {"type": "score", "criteria": ["no harm", "grave"]},
}
MODULE = """\
@dataclass
class First:
    hot: Noul = field(metadata={"question": "Hot?"})
def route(t: First):
    return lucky(t)
"""
SECOND = "Second = {'cold': Annotated[Noul, 'Cold?']}\n"
RECIPE = {"format": 1, "version": 1, "name": "triage", "model": "jev-1.14.0", "reviewThreshold": 0.7}
RULES = [{"id": "hot", "condition": {"question": "hot", "comparator": "is", "value": True}, "action": "page"}]


@settings(max_examples=30)
@given(batteries(for_plugin=False))
@pytest.mark.slow
def test_our_json_reads_back_as_written(battery):
    [imported] = read_batteries(write_json(battery).encode(), "b.json")
    assert write_json(imported.battery) == write_json(battery)
    assert imported.battery == battery


def test_questions_are_sent_as_they_were_given():
    battery = from_document(QUESTIONS, "mine")
    assert json.dumps({question.key: question.body for question in battery.questions}) == json.dumps(QUESTIONS)
    assert (battery.name, battery.by_key["harm"].names) == ("mine", ("NO_HARM", "GRAVE"))


def test_a_request_also_gives_the_model_and_the_fields():
    battery = from_document({"state": {"b": 1, "a": 2}, "model": "jev-1.13.0", "questions": QUESTIONS})
    assert (battery.model, battery.fields, list(battery.by_key)) == ("jev-1.13.0", ("b", "a"), list(QUESTIONS))


@pytest.mark.parametrize("key", ["format", "questions", "state"])
def test_a_question_may_have_the_name_of_a_part_of_a_file(key):
    [imported] = read_batteries(json.dumps({key: QUESTIONS["hot"]}).encode(), "q.json")
    assert list(imported.battery.by_key) == [key]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "holds a JSON object"),
        ({"format": "1"}, "without quotes"),
        ({"format": 2}, "has format 2"),
        ({"format": 1, "name": "b", "questions": []}, "at least one question"),
        ({"q": {"type": "box"}}, "“q” needs a “type”"),
        ({"q": {"type": "noul", "question": "Hot?"}}, "“q” has “question”"),
        ({"q": {"type": "noul", "criteria": {"yes": "x"}}}, "“q”: A Noul's criteria"),
        ({"q": {"type": "choice", "criteria": ["a", "b"]}}, "“q”: A Choice's criteria"),
        ({"q": {"type": "score", "criteria": ["a", None]}}, "“q”: A Score's criteria"),
        ({"q": {"type": "score", "criteria": list("abcdefghijk")}}, "11 rungs"),
    ],
)
def test_a_faulty_document_is_refused_with_the_cause(document, cause):
    with pytest.raises(BadInput, match=cause):
        from_document(document)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_json_is_read_in_any_form_of_unicode(encoding):
    assert parse_json('{"a": "é"}'.encode(encoding)) == {"a": "é"}
    assert list(json_lines(io.BytesIO('"é"\r\n2'.encode(encoding)))) == ['"é"\n', "2"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a":\n nope}', "line 2, column 2"),
        (b'{"a": 1, "a": 2}', "“a” appears twice"),
        (b"[NaN]", "NaN is not"),
        (b"[1e999]", "too large"),
        (b"[" + b"9" * 5000 + b"]", "too large"),
        (b'["\\ud800"]', "surrogate"),
        ('"é"'.encode("latin-1"), "Save it as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_json_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        parse_json(data)


@pytest.mark.parametrize("text", [MODULE, json.dumps(QUESTIONS), "{'hot': Annotated[Noul, 'Hot?']}"])
@pytest.mark.parametrize("wrapped", ["{}", "```python\n{}\n```\n"])
def test_a_paste_needs_no_extension(text, wrapped):
    text = wrapped.format(text)
    assert "hot" in read_batteries(text.encode(), "battery")[0].battery.by_key


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"hot": {"type": "noul",}}', "Not valid JSON at line 1"), ("\nclass A", "Python at line 2"), ("", "no battery")],
)
def test_a_faulty_paste_is_judged_as_what_it_looks_like(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_batteries(text.encode(), "battery")


def test_notes_go_to_standard_error(cli, tmp_path):
    (tmp_path / "b.py").write_text(MODULE)
    code, out, err = cli("compile", tmp_path / "b.py")
    assert (code, list(json.loads(out)["questions"])) == (0, ["hot"])
    assert err.startswith("b.py: route() at line 4 is not imported: on line 5, “lucky”")


def test_one_of_several_batteries_is_named(cli, tmp_path):
    path = tmp_path / "b.py"
    path.write_text(MODULE + SECOND)
    for place in (path, f"{path}:Third"):
        code, out, err = cli("compile", place)
        assert (code, out) == (2, "")
        assert "Name one of First, Second, as in b.py:First." in err
    assert list(json.loads(cli("compile", f"{path}:Second")[1])["questions"]) == ["cold"]


def test_a_battery_that_cannot_be_read_is_not_passed_over_for_another(cli, tmp_path):
    path = tmp_path / "b.py"
    path.write_text(MODULE + SECOND.replace("'Cold?'", "load()"))
    for place in (path, f"{path}:Second"):
        code, _, err = cli("compile", place)
        assert code == 2 and "Second cannot be imported: on line 6" in err
    assert cli("compile", f"{path}:First")[0] == 0


def test_a_recipe_takes_the_rules_beside_it(tmp_path):
    path = tmp_path / "recipe.json"
    path.write_text(json.dumps(RECIPE | {"questions": {"hot": {"type": "noul", "instructions": "Hot?"}}}))
    assert "page" not in import_battery(path).battery.policy.decisions[0].names
    (tmp_path / "rules.json").write_text(json.dumps(RULES))
    imported = import_battery(path)
    assert "page" in imported.battery.policy.decisions[0].names
    assert "rules.json" in imported.notes[0]
    (tmp_path / "rules.json").write_text("[")
    with pytest.raises(BadInput, match=r"rules\.json: .*Not valid JSON"):
        import_battery(path)


def test_a_source_is_kept_to_the_byte(workspace):
    assert sources.load(workspace, "b") is None
    sources.save(workspace, "b", source := sources.Source(Original("b.py", "\ufeffA = 1\r\n")))
    assert sources.load(workspace, "b") == source


def test_a_battery_too_deep_for_python_is_refused():
    text = '{"hot": {"type": "noul", "instructions": ' + "[" * 240 + '"Hot?"' + "]" * 240 + "}}"
    with pytest.raises(BadInput, match="100 levels"):
        read_batteries(text.encode(), "deep.json")


def test_files_in_the_wrong_order_are_named_for_what_they_are(cli, tmp_path):
    (tmp_path / "recording.jsonl").write_text("{}\n{}\n", encoding="utf-8")
    code, _, error = cli("report", tmp_path / "recording.jsonl", tmp_path / "battery.json")
    assert code == 2 and "holds records or a recording" in error
