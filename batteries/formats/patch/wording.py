"""The steps that take a question's text and its descriptions back into a file."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import Any

from batteries.design.battery import Battery
from batteries.design.questions import Noul, Question, Score
from batteries.formats.patch.declarations import Declaration, declarations
from batteries.formats.patch.literals import collapsed, same, set_docstring, update, written_as
from batteries.formats.patch.source import Files, items_of
from batteries.formats.patch.steps import Step, Ways, paired, question_step
from batteries.formats.python.read.source import text_of


def instructions(now: Battery, wanted: Battery) -> Iterator[Step]:
    for old, new in paired(now, wanted):
        if not same(old.instructions, new.instructions):
            yield question_step(_instruct, old, old.replace(instructions=new.instructions))


def descriptions(now: Battery, wanted: Battery) -> Iterator[Step]:
    """Change all of a question's descriptions at once, since they may need a new `criteria` between them."""
    for old, new in paired(now, wanted):
        if (described := _described(old, _descriptions(new))).fingerprint != old.fingerprint:
            yield question_step(_describe, old, described)


def stray_descriptions(now: Battery, wanted: Battery) -> Iterator[Step]:
    """Change the descriptions that are written anywhere else, such as in a table or the arguments of a helper."""

    def change(member: str, description: Any, question_id: str, battery: Battery) -> Battery:
        questions = [_described(q, {member: description}) if q.id == question_id else q for q in battery.questions]
        return battery.replace(questions=questions)

    for old, new in paired(now, wanted):
        was = _descriptions(old)
        for member, description in _descriptions(new).items():
            if member in was and _described(old, {member: description}).fingerprint != old.fingerprint:
                yield Step(partial(change, member, description, old.id), partial(by_value, was[member], description))


def by_value(old: object, new: object, files: Files) -> Ways:
    """Try each place where the old value is written, and then all of them."""
    places = list(written_as(files, old))
    for nodes in [*([place] for place in places[:5]), *([places] if places[1:] else [])]:
        for node in nodes:
            update(files, node, old, new)
        yield


def _descriptions(question: Question) -> dict[str, Any]:
    if isinstance(question, Noul):
        return {"true": question.true, "false": question.false}
    return {option.id: option.description for option in question.options}


def _described(question: Question, given: dict[str, Any]) -> Question:
    if isinstance(question, Noul):
        return question.replace(**given)
    return question.replace(options=[o.replace(description=given.get(o.id, o.description)) for o in question.options])


def _fits_docstring(text: object) -> bool:
    return isinstance(text, str) and bool(text) and text == collapsed(text)


def _instruct(old: Question, new: Question, files: Files) -> Ways:
    was, now = old.instructions, new.instructions
    for found in declarations(files, old):
        name = next(filter(found.said, ("instructions", "question", "description")), None)
        enum = found.enum if not name and isinstance(found.enum, ast.ClassDef) else None
        if name:
            found.say(name, was, now, follow=True)
            yield
        elif enum and collapsed(text_of(enum.body[0]) or "") == was and _fits_docstring(now):
            set_docstring(files[enum], enum, enum.body[0], str(now))  # type: ignore[arg-type]
            yield
        else:
            yield from by_value(was, now, files)
        # What it is made of may serve another question too, so this one gets a text of its own.
        if found.say(name or ("instructions" if found.is_sdk else "question"), name and was, now, follow=False):
            yield


def _describe(old: Question, new: Question, files: Files) -> Ways:
    for found in declarations(files, old):
        for follow in (True, False):
            if found.say("criteria", *_criteria(found, old, new, follow), follow=follow) or found.members:
                yield


def _criteria(found: Declaration, old: Question, new: Question, follow: bool) -> tuple[Any, Any]:
    """Give the criteria as they are and are to be. With `follow`, what fits a member's docstring is put there."""
    if isinstance(old, Noul) or isinstance(new, Noul):
        was, now = ({side: text for side, text in _descriptions(q).items() if text is not None} for q in (old, new))
        return was or None, now or None
    if found.is_sdk or (isinstance(old, Score) and isinstance(found.criteria, ast.List | ast.Tuple)):
        return old.body["criteria"], new.body["criteria"]
    written = {item.name for item in items_of(found.criteria)} if found.criteria else set()
    was, now = {o.name: o.description for o in old.options if o.name in written}, {}
    for before, option in zip(old.options, new.options, strict=True):
        name, text, member = option.name, option.description, found.members.get(option.name)
        if same(before.description, text):
            now |= {name: text} if name in written else {}
        elif member and member.text == text:
            continue
        elif member and follow and (text is None or (name not in written and _fits_docstring(text))):
            set_docstring(found.files[member.statement], member.statement, member.doc, text)  # type: ignore[arg-type]
        else:
            now[name] = text
            if member and member.doc and follow:  # it would look like wording, and no longer be sent
                set_docstring(found.files[member.statement], member.statement, member.doc, None)
    return was or None, now or None
