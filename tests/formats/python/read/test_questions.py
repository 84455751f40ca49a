"""Every way to declare questions, against what the real plugin or SDK sends for the same module."""

import pytest
from flyteplugins.typesafe_ai import BatteryError

from batteries.base.errors import BadInput
from batteries.formats.python.read import read_module
from tests.support.oracle import TICKET, execute, imported, in_order, sent_by_plugin, sent_by_us, source

FORMS = {
    "metadata overrides": """
        @dataclass(frozen=True)
        class B:
            team: Choice[Team] = field(metadata={"question": " Who  now? ", "criteria": {Team.TECH: {"a": [1, 2.5]}}})
            quiet: Choice[Team] = field(metadata={"question": " ", "criteria": {"BILLING": None}})
            listed: Score[Harm] = field(metadata={"criteria": ("a", "b", "c")})
            mapped: Score[Harm] = field(metadata=dict(criteria={Harm.GRAVE: "ruin", "SOME": ""}))
            sided: Noul = field(metadata={"question": "One side?", "criteria": {"false": "no"}})
    """,
    "ordinary fields": """
        import datetime
        @dataclass
        class B:
            LIMIT: ClassVar[int] = 3
            team: Choice[Team]
            _: dataclasses.KW_ONLY
            seen: bool = False
            when: datetime.date | None = None
            maybe: typing.Optional[Noul] = None
            tags: list[str] = field(default_factory=list)
            later: int = field(init=False)
    """,
    "Annotated": """
        Hot = Annotated[Noul, "Hot?"]
        @dataclass
        class B:
            hot: Hot
            hotter: Annotated[Hot, "Ignored?", {"criteria": {"true": "boiling"}}]
            team: Annotated[Choice[Team], "First?", {"question": "Second?"}]
            both: Annotated[Noul, "Annotation?"] = field(metadata={"question": "Field?"})
    """,
    "shorthand": """
        @dataclass
        class B:
            hot: Annotated[bool, {"question": "Hot?", "threshold": 0.7}]
            size: Literal["s", "m", 3, None, "s"] = field(metadata={"question": "Size?", "criteria": {3: "three"}})
            mode: Literal["a", "b"] = "a"
    """,
    "inheritance": """
        @dataclass
        class Root:
            a: Noul = field(metadata={"question": "Root a?"})
            team: Choice[Team] = field(metadata={"question": "Dropped when declared again?"})
        @dataclass
        class Left(Root):
            b: Noul = field(metadata={"question": "Left b?"})
        @dataclass
        class Right(Root):
            a: Noul = field(metadata={"question": "Right a?"})
            c: Score[Harm]
        class Mixin:
            ignored: Noul
        @dataclass
        class Both(Left, Right, Mixin):
            team: Choice[Team]
        class B(Both):
            undecorated: Noul = field(metadata={"question": "Not a field?"})
    """,
    "pydantic": """
        class Base(BaseModel):
            team: Choice[Team] = Field(description="Replaced?")
            hot: Annotated[Noul, "Annotation?"] = Field(..., description="Description?")
        class B(Base):
            team: Choice[Team]
            harm: Annotated[Score[Harm], Field(description="Inside?")]
            spam: bool = Field(description="Lost?", json_schema_extra={"question": "Won?", "criteria": {"true": "ad"}})
            size: Annotated[Literal["s", "m"], "Size?"]
            note: str = ""
            _private: int = 0
    """,
    "pydantic docstrings": '''
        class B(BaseModel):
            model_config = ConfigDict(use_attribute_docstrings=True)
            hot: Noul
            """Is it
            hot?"""
    ''',
    "dict": """
        SHARED = {"team": Choice[Team]}
        B = {**SHARED, "not a name?": Annotated[Noul, "Hot?"]} | dict(harm=Score[Harm])
        for word in ("x", "y"):
            B[f"has_{word}"] = Annotated[bool, "Has {}?".format(word.upper())]
        B.update({n: Annotated[Noul, f"Is it {n}?"] for n in ["red", "blue"] if n != "blue"})
    """,
    "lone": "B = Choice[Team]\n",
    "lone and annotated": "B = Annotated[Noul, 'Hot?']\n",
    "aliases and constants": '''
        import flyteplugins.typesafe_ai as jev
        import dataclasses as dc
        from enum import Enum as E, auto
        from flyteplugins.typesafe_ai import Noul as YesNo, QUESTION_KEY
        SUBJECT = "the " + "message"
        def asks(text, **more):
            return dc.field(metadata={QUESTION_KEY: text, **more})
        class Tone(str, E):
            "Which tone?"
            CALM = auto()
            LOUD: str = "loud"
            "shouting"
            SHOUTING = "loud"
            "an alias, which is not sent"
            vars()["so so?"] = "so"
            "which the plugin does not read"
            def describe(self): ...
        Window = E("Window", {"1mo": 1, "class": 2})
        Window.__doc__ = "Which window?"
        Rungs = enum.IntEnum("Rungs", "LOW VERY_HIGH", start=0)
        class Backwards(enum.IntEnum):
            "Which rung?"
            TOP = 1
            BOTTOM = 0
        @dc.dataclass
        class B:
            tone: jev.Choice[Tone]
            window: "Choice[Window]"
            order: Score[Backwards]
            rung: Score[Rungs] = asks(textwrap.dedent("""
                How high?
            """).strip())
            hot: YesNo = asks(f"Is {SUBJECT} hot?", criteria={"true": ", ".join(["a", "b"])})
    ''',
}


@pytest.mark.parametrize("postponed", ["", "from __future__ import annotations\n"], ids=["", "postponed"])
@pytest.mark.parametrize("form", FORMS)
def test_a_module_sends_what_the_plugin_sends(form, postponed, tmp_path):
    text = postponed + source(FORMS[form])
    assert in_order(sent_by_us(imported(text, "B").battery)) == in_order(sent_by_plugin(execute(text, tmp_path).B))


def test_sdk_questions_send_what_the_sdk_sends(tmp_path):
    text = """
import typesafe_sdk as ts
from typesafe_sdk import Choice, Noul
questions = {
    "__tool__": Choice(instructions={"ask": "Which?"}, criteria={"plot": None, "list": "all symbols"}),
    "plot.style?": Noul(criteria=ts.NoulCriteria(true="stated", false="not stated")),
    "harm": ts.Score(instructions="How bad?", criteria=["fine", "very bad"]),
    "raw": {"type": "noul", "instructions": "Raw?"},
}
def main(command):
    with ts.TypeSafeClient(model="jev-1.13.0") as client:
        return client.system_one(state={"command": command}, questions=questions)
"""
    battery, real = imported(text).battery, execute(text, tmp_path).questions
    expected = {key: q if isinstance(q, dict) else q.model_dump(mode="json") for key, q in real.items()}
    assert in_order(sent_by_us(battery)) == in_order(expected)
    assert (battery.name, battery.fields, battery.model) == ("questions", ("command",), "jev-1.13.0")


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("hot: Noul", "has no question"),
        ("harm: Score[Team]", "needs an IntEnum"),
        ("harm: Score[enum.IntEnum('E', 'A B')] = field(metadata={'question': 'Q?'})", "values 0, 1, 2"),
        ("other: Choice[Team] = field(metadata={'criteria': {'billing': 'x'}})", "“billing”, which is not an option"),
        ("harm: Score[Harm] = field(metadata={'criteria': ['one']})", "each of its 3 rungs"),
        ("size: int = field(default=0, metadata={'question': 'Q?'})", "is not typed"),
        ("ticket: str", "has no default"),
    ],
)
def test_what_the_plugin_refuses_is_refused_with_its_line(field, cause, tmp_path):
    text = source(f"@dataclass\nclass B:\n    team: Choice[Team]\n    {field}")
    with pytest.raises(BatteryError):
        sent_by_plugin(execute(text, tmp_path).B)
    with pytest.raises(BadInput, match=rf"B cannot be imported: on line {len(text.splitlines())}, .*{cause}"):
        read_module(text)


ASKS = "@dataclass\nclass B:\n    team: Choice[Team] = field(metadata=META)\n"
META = "META = {'question': 'Q?'}\n"


@pytest.mark.parametrize(
    ("code", "culprit"),
    [
        ("META = {'question': open('q').read()}\n" + ASKS, "open("),
        ("from prompts import META\n" + ASKS, "metadata=META"),
        (META + "if debug():\n    META = {}\n" + ASKS, "if debug"),
        (META + ASKS + "alias = META\nalias.pop('question')\n", "alias.pop"),
        (META + ASKS + "def later():\n    META['question'] = 'New?'\n", "'New?'"),
        (META + "def change(d):\n    d.clear()\nchange(META)\n" + ASKS, "d.clear"),
        (META + "import other\nother.fill(META)\n" + ASKS, "other.fill"),
        (META + "exec(code)\n" + ASKS, "exec("),
        (META + "from other import *\n" + ASKS, "import *"),
        (META + "try:\n    from local import *\nexcept ImportError:\n    pass\n" + ASKS, "import *"),
        (META + "@rewrite\n" + ASKS, "@rewrite"),
        ("from base import Base\n@dataclass\nclass B(Base):\n    team: Choice[Team]\n", "class B"),
        ("from kinds import Hot\n@dataclass\nclass B:\n    team: Choice[Team]\n    hot: Hot\n", "hot: Hot"),
        ("from kinds import Mood\n@dataclass\nclass B:\n    mood: Choice[Mood]\n", "mood:"),
        ("class Team(enum.Enum):\n    A = 1\n    def __new__(cls): ...\n" + META + ASKS, "__new__"),
        ("B = {'team': Choice[Team]}\nfor name in load():\n    B[name] = Noul\n", "B[name]"),
        ("B = {'team': Choice[Team], 'more': build()}\n", "build()"),
        ("B = {name: Annotated[Noul, name] for name in {'a', 'b'}}\n", "B = {"),
    ],
)
def test_what_is_not_certain_is_refused_with_its_line(code, culprit):
    text = source(code)
    line = max(number for number, row in enumerate(text.splitlines(), 1) if culprit in row)
    with pytest.raises(BadInput, match=rf"B cannot be imported: on line {line}, "):
        read_module(text)


def test_a_name_that_is_only_annotated_is_passed_over():
    assert imported(source("LATER: int\n", TICKET)).identifier == "Ticket"


def test_one_faulty_battery_does_not_hide_the_others():
    contents = read_module(source(TICKET, "@dataclass\nclass Broken:\n    hot: Noul\n"))
    assert [each.identifier for each in contents.batteries] == ["Ticket"]
    assert list(contents.unread) == ["Broken"]


def test_batteries_written_inside_calls_are_found():
    text = source("""
        async def classify(message):
            return await ask(Choice[Team], {"message": message})
        async def both(message):
            questions = {"team": Choice[Team]}
            questions["harm"] = Score[Harm]
            return await ask(questions, message)
        async def anything(askable, state):
            return await ask(askable, state)
    """)
    contents = read_module(text)
    found = {each.identifier: (list(each.battery.by_key), each.battery.fields) for each in contents.batteries}
    assert found == {"Team": (["answer"], ("message",)), "both": (["team", "harm"], ())}
    assert not contents.unread


@pytest.mark.parametrize(
    ("body", "fields", "model", "noted"),
    [
        ("await ask(Ticket, {'a': x, 'b': f(x)}, model=MODEL)", ("a", "b"), "jev-1.13.0", False),
        ("state = dict(a=x); await ask_with_info(Ticket, state=state)", ("a",), None, False),
        ("await ask(Ticket, x, model='ignored', client=client(model=MODEL))", (), "jev-1.13.0", False),
        ("await ask(Ticket, x, model='ignored', client=x)", (), None, True),
        ("await ask(Ticket, {'a': x, **x})", (), None, True),
        ("await ask(Ticket, {'a': x}); await ask(Ticket, {'b': x})", (), None, True),
        ("state = {'a': x}\n    if x:\n        state['b'] = x\n    await ask(Ticket, state)", (), None, True),
    ],
)
def test_the_state_and_the_model_come_from_plain_calls(body, fields, model, noted):
    head = "from flyteplugins.typesafe_ai import client\nMODEL = 'jev-1.13.0'\n"
    found = imported(source(TICKET, f"{head}async def run(x):\n    {body}\n"))
    assert (found.battery.fields, found.battery.model, bool(found.notes)) == (fields, model, noted)
