"""Weaknesses in how questions, criteria, options and rungs are worded."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.base.values import Content
from batteries.design.battery import Battery
from batteries.design.examples import examples_in, prose_in
from batteries.design.questions import Choice, Noul, Question, Score
from batteries.lint.finding import Finding, Part
from batteries.lint.phrases import NEGATION, phrases_in, strings, tidy

_WAY_OUT_NAME = re.compile(
    r"\b(other|others|none|unknown|unclear|unsure|uncertain|neither|neutral|misc|miscellaneous|general|else|nothing"
    r"|unrelated|unspecified|irrelevant|fallback|default|n/a|no|not|off topic|out of scope|oos)\b"
)
_WAY_OUT_DESCRIPTION = re.compile(
    r"\b((any|every|some)thing else|none of|no other|does not fit|can(not|'t) tell|out of scope"
    r"|not (stated|specified))\b"
)
_COMPANION = re.compile(r"\b(any|one|none) of (the|these|our)\b|\bany \w+ (fit|appl|match)|\b(in|out of) scope\b")
_DEGREE = re.compile(
    r"((level|rung|score|very|fairly|quite|somewhat|slightly|moderately|extremely|not|low|lowest|medium|mid|moderate"
    r"|high|highest|mild|minor|major|severe|good|bad|poor|average|ok|\d+|stars?)\b[ ./]*)+"
)
_CONTRAST = re.compile(rf"{NEGATION}|\b(other|else|unrelated|only|except|non|merely|just|rather|but)\b")


def question_findings(battery: Battery) -> Iterator[Finding]:
    """Find the weaknesses in the wording of every question."""
    nouls = [question for question in battery.questions if isinstance(question, Noul)]
    any_fits = any(_COMPANION.search(_plain_text(noul.instructions)) for noul in nouls)
    first: dict[str, Question] = {}
    for question in battery.questions:
        if (original := first.setdefault(question.fingerprint, question)) is not question:
            message = f"It is worded exactly like “{original.key}”, and the model never sees a key."
            yield _finding(question, "same-wording", message, "Say in the question what sets it apart, or delete it.")
        yield from _own_findings(_QuestionKey(question))
        if isinstance(question, Choice) and not any_fits and not _has_way_out(_QuestionKey(question)):
            companion = re.compile(rf"(?<![a-z]){re.escape(question.key.lower())}(?![a-z])")
            if not any(companion.search(noul.key.lower()) for noul in nouls):
                message = "One option always wins, even for a record that none of them fits."
                fix = f"Add a Noul such as “{question.key}_fits” that asks whether any fits, or an option for the rest."
                yield _finding(question, "no-way-out", message, fix, "options")


class _QuestionKey:
    """A question as a cache key. With structured text it has no hash of its own."""

    def __init__(self, question: Question) -> None:
        self.question = question

    def __hash__(self) -> int:
        return hash((self.question.id, self.question.fingerprint))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _QuestionKey) and (self.question is other.question or self.question == other.question)


def _finding(
    question: Question, check: str, message: str, fix: str, part: Part = "instructions", option: str | None = None
) -> Finding:
    return Finding(check, message, fix, question=question.id, option=option, part=part)


def _plain_text(content: Content | None) -> str:
    return tidy(" ".join(strings(content))).lower()


def _plain_prose(description: Content | None) -> str:
    """Give a description as plain text. Its examples are what records say, and so no wording to find fault with."""
    return _plain_text(prose_in(description))


@lru_cache(maxsize=2048)
def _own_findings(key: _QuestionKey) -> tuple[Finding, ...]:
    """Find what depends on nothing but the question, so that an edit rechecks that question alone."""
    question = key.question
    kind = "noul" if isinstance(question, Noul) else "instructions"
    found = [*_phrases(question, question.instructions, kind, "instructions"), *_instructions(question)]
    if isinstance(question, Noul):
        found += _phrases(question, prose_in(question.true), "criterion", "true")
        found += _phrases(question, prose_in(question.false), "criterion", "false")
        return (*found, *_criteria(question))
    for option in question.options:
        kind = "rung" if isinstance(question, Score) else "criterion"
        found += _phrases(question, prose_in(option.description), kind, "description", option.id)
    return (*found, *_options(question))


def _phrases(
    question: Question, content: Content | None, kind: str, part: Part, option: str | None = None
) -> Iterator[Finding]:
    # Inside structured text, a string may be an example or a list item rather than the question.
    kind = kind if isinstance(content, str) or kind == "rung" else "criterion"
    found = {phrase.check: (phrase, words) for text in strings(content) for phrase, words in phrases_in(text, kind)}
    for phrase, words in found.values():
        yield _finding(question, phrase.check, f"“{words}” {phrase.message}", phrase.fix, part, option)


def _instructions(question: Question) -> Iterator[Finding]:
    finding, text = partial(_finding, question), _plain_text(question.instructions)
    if not text and not isinstance(question, Noul):
        message = "There is no question, and the model never sees the key."
        yield finding("key-only", message, "Write the question that the options answer.")
    if isinstance(question.instructions, str) and re.sub(r"\"[^\"]*\"|“[^“”]*”|`[^`]*`", "", text).count("?") > 1:
        message = "It asks more than one question, but there is only one answer."
        yield finding("two-questions", message, "Ask each as a question of its own, and combine them in a rule.")
    elif isinstance(question, Score) and (match := re.match(r"how \w+ and \w+", text)):
        message = f"“{match[0]}” puts two qualities on one scale."
        yield finding("two-questions", message, "Give each a Score of its own, and combine them in a rule.")
    letters = [letter for letter in text if letter.isalpha()]
    if "¿" in text or sum(letter > "\u024f" for letter in letters) > len(letters) / 2:
        yield finding(
            "not-english", "Jev is less accurate outside English.", "Try the question in English, and compare runs."
        )


def _criteria(noul: Noul) -> Iterator[Finding]:
    asked, true, false = _plain_text(noul.instructions), _plain_prose(noul.true), _plain_prose(noul.false)
    if true and true == false and examples_in(noul.true) == examples_in(noul.false):
        message = "The criteria for true and false are the same."
        yield _finding(noul, "same-wording", message, "Say what tells a no from a yes.", "false")
    elif _swapped(asked, true, false):
        message = "The criteria look swapped: true describes a no, or false a yes."
        fix = "Put what makes the answer yes under true, and what makes it no under false."
        yield _finding(noul, "swapped-criteria", message, fix, "true" if true else "false")


def _swapped(asked: str, true: str, false: str) -> bool:
    if re.match(r"(no|false)([,.:;]|$)", true) or re.match(r"(yes|true)([,.:;]|$)", false):
        return True
    # The question's last word is usually the thing asked about: "Is the customer hostile?"
    last = re.search(r"\b([a-z]{4,30})\?$", asked)
    if not last or re.search(NEGATION, asked) or _CONTRAST.search(false):
        return False
    word = rf"\b{last[1]}\b"
    denied = re.search(rf"{NEGATION}( \w+){{0,4}} {word}", true)
    return bool(denied or (re.search(word, false) and not re.search(word, true) and len(false.split()) <= 5))


def _options(question: Choice | Score) -> Iterator[Finding]:
    first: dict[str, str] = {}
    for option in question.options:
        if (
            option.description
            and (original := first.setdefault(as_text(option.description), option.name)) != option.name
        ):
            message = f"It has the same description as “{original}”."
            yield _finding(question, "same-wording", message, "Say what sets it apart.", "description", option.id)
    if isinstance(question, Score):
        rungs = (_plain_text(rung) for rung in question.body["criteria"] if not examples_in(rung))
        vague = [text for text in rungs if len(text) < 40 and _DEGREE.fullmatch(text)]
        if vague:
            message = f"Rungs such as “{vague[0]}” give only a number or a degree, and each rung is judged alone."
            fix = "Describe what can be seen at each rung, such as “Work has stopped”."
            yield _finding(question, "vague-rungs", message, fix, "options")


@lru_cache(maxsize=2048)
def _has_way_out(key: _QuestionKey) -> bool:
    """Tell whether a Choice has an option for records that no other fits."""
    assert isinstance(key.question, Choice)
    return any(
        _WAY_OUT_NAME.search(loose(option.name)) or _WAY_OUT_DESCRIPTION.search(_plain_prose(option.description))
        for option in key.question.options
    )
