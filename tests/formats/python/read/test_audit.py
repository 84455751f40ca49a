"""Wherever a question is written or an answer is tested, it is imported or named."""

import pytest

from batteries.base.errors import BadInput
from batteries.formats.python.read import read_module

HEAD = """\
from typesafe_sdk import Noul, TypeSafeClient
import elsewhere
client = TypeSafeClient()
def noul(text):
    return Noul(instructions=text)
BASE = {"wet": noul("Is it wet?")}
"""
QUESTIONS = ["Noul(instructions='Torn?')", "{'type': 'noul', 'instructions': 'Torn?'}", "noul('Torn?')"]
PLACES_OF_QUESTIONS = [
    "def more(): return {'torn': @, **BASE}",
    "def more(key): return {key: @, **BASE}",
    "def more(keys): return {key: @ for key in keys}",
    "def more(x):\n    q = dict(BASE)\n    if x: q['torn'] = @\n    return q",
    "def more(x): elsewhere.ask(x, {'torn': @})",
    "def more(x): client.system_one(x, BASE | {'torn': @})",
    "class Asker:\n    QUESTIONS = {'torn': @}",
    "class Asker:\n    def __init__(self): self.questions = {'torn': @}",
    "MORE = [('torn', @)]",
    "BY_KIND = {'parcel': {'torn': @}}",
    "more = lambda: {'torn': @}",
    "if elsewhere.ON:\n    MORE = {'torn': @}",
]


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("place", PLACES_OF_QUESTIONS)
def test_no_question_is_dropped_silently(place, question):
    contents = read_module(HEAD + place.replace("@", question))
    is_imported = any("torn" in each.battery.by_key for each in contents.batteries)
    said = [*contents.unread.values(), *(note for each in contents.batteries for note in each.notes)]
    assert is_imported != any("batteries capture" in note for note in said), said


ASK = "client.system_one(x, BASE).answers['wet']"
PLACES_OF_TESTS = [
    "def f(x): return @.noul > 0.77",
    "def f(xs): return [x for x in xs if @.noul > 0.77]",
    "def f(xs): return list(filter(lambda x: @.noul > 0.77, xs))",
    "def f(x):\n    if @.noul > 0.77: elsewhere.page(x)",
    "def f(x):\n    if @.noul > 0.77: print(x)\n    return 'a' if x == 'b' else 'c'",
    "def p(x): return @.noul\ndef gate(n): return 'a' if n > 0.77 else 'b'\ndef f(x): return gate(p(x))",
    "def p(x): return {'n': @.noul}\ndef gate(d): return d['n'] > 0.77\ndef f(xs): return [gate(p(x)) for x in xs]",
    "def gate(answer): return 'a' if answer.noul > 0.77 else 'b'",
    "def gate(wet): return 'a' if wet.noul > 0.77 else 'b'",
    "def f(x): return {'action': 'a' if @.noul > 0.77 else 'b', 'n': 1}",
    "def f(x):\n    n = @.noul\n    return {'action': 'a' if n > 0.1 else 'b', 'rank': 1 if n > 0.77 else 2}",
    "def f(x):\n    yield @.noul > 0.77",
    "class C(elsewhere.Base):\n    def f(self, x): self.wet = @.noul > 0.77",
    "x = input()\nif @.noul > 0.77: print(x)",
    "def p(x): return @.noul\nprint(p(input()) > 0.77)",
]


@pytest.mark.parametrize("place", PLACES_OF_TESTS)
def test_no_test_of_an_answer_is_dropped_silently(place):
    [found] = read_module(HEAD + place.replace("@", ASK)).batteries
    is_imported = 0.77 in found.battery.policy.values.values()
    assert is_imported != any("batteries capture" in note for note in found.notes), found.notes


def test_code_that_tests_no_answer_is_not_named():
    code = "import random\ndef f(hit, xs):\n    return hit.score > 0.3 and random.choice(xs) == 'a'"
    assert read_module(HEAD + code).batteries[0].notes == []


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def make(text): return {'q': Noul(instructions=f'Is it {text}?')}", "comes from the caller of make"),
        (
            "from words import WET\nQ = {'q': Noul(instructions=WET)}",
            "words.WET comes from a module that is not beside",
        ),
        ("def one(k): return Noul(instructions=k)\ndef f(ks): q = {k: one(k) for k in ks}", "from the caller of f"),
        ("from kit import yes_no\nQUESTIONS = {'q': yes_no('Wet?')}", "kit.yes_no comes from a module"),
        ("Q = {'q': Noul('Wet?')}", "by keyword"),
        ("print('hello')", "has no battery"),
    ],
)
def test_a_refusal_names_its_cause_and_points_to_capture(code, cause):
    with pytest.raises(BadInput, match=f"{cause}.*batteries capture"):
        read_module(f"from typesafe_sdk import Noul\n{code}")
