"""A battery's changes as the smallest edit of the file that it came from.

    patch = make_patch(open_original(path), battery)
    patch.diff, patch.left

The changes are made in steps. A step guesses from syntax where its change belongs, and a guess stands only if the
edited text, read back as any import is, gives exactly the battery that the step meant. So a form that no step knows
is left alone and named, and never patched wrongly.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice

from batteries.analysis.differences import Difference, differences
from batteries.analysis.matching import with_ids_of
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.questions import Noul, Question
from batteries.formats.original import SAID, Original, unwritten
from batteries.formats.patch import options, questions, settings, wording
from batteries.formats.patch.diff import unified
from batteries.formats.patch.source import Files
from batteries.formats.patch.steps import Step
from batteries.formats.patch.thresholds import thresholds

_Phase = Callable[[Battery, Battery], Iterable[Step]]
#: An option may take the name of one that is removed, so names come up twice.
_WORDING: tuple[_Phase, ...] = (
    questions.added,
    questions.removed,
    options.names,
    options.members,
    options.names,
    wording.instructions,
    wording.descriptions,
    wording.stray_descriptions,
    settings.model,
)
_MAX_WAYS = 16
#: Once this many characters have been read back in vain, steps that fail together are not tried one by one.
_MAX_WASTED = 1_000_000


@dataclass(frozen=True)
class Patch:
    before: Original
    after: Original
    #: What the patched file gives when it is read, with the ids of the battery that it was patched towards.
    battery: Battery
    #: A sentence on each change to a request or an outcome that is not in the patch.
    left: list[str]
    #: Sentences on what else to know, such as names that stay in the app.
    notes: list[str]

    @cached_property
    def changed(self) -> list[str]:
        """The paths of the files that change, from the file's folder. The file itself is ""."""
        return [name for name, text in self.after.texts.items() if text != self.before.texts[name]]

    @cached_property
    def diff(self) -> str:
        before, after = self.before.texts, self.after.texts
        return "".join(unified(before[name], after[name], name or self.before.name) for name in self.changed)


def make_patch(original: Original, battery: Battery, known: Battery | None = None) -> Patch:
    """Edit a file so that it gives a battery, as far as that can be done. `known` is what it gave, with ids."""
    found = original.read(known or battery)
    original = replace(original, identifier=found.identifier) if found.identifier != original.identifier else original
    first = with_ids_of(found.battery, *filter(None, (known, battery)))
    editor = _Editor(original, first)
    if original.name.lower().endswith(".json"):
        editor.take(settings.document(first, battery.replace(name=first.name)))
    wanted = _as_named_in(editor.now, battery)
    if original.is_python or original.name.lower().endswith(".json"):
        for phase in _WORDING:
            editor.take(phase(editor.now, wanted))
    if original.is_python:
        in_file = next(each for each in editor.original.module.batteries if each.identifier == found.identifier)
        editor.take(thresholds(in_file, editor.now, wanted))
        editor.take(settings.facts(editor.now, wanted))
    remaining = unwritten(editor.now, _as_named_in(editor.now, battery))
    left = [each.sentence for each in (*_renames(editor.now, battery), *remaining) if each.kind in SAID]
    if settings.not_among(wanted, editor.now):
        left.append("The file does not note which records the wording was chosen by, which must not certify it.")
    notes = [f"{each.sentence} The file does not say so." for each in remaining if each.kind not in SAID]
    if editor.original is not original:
        notes += [*options.leftovers(first, editor.now, editor.files), *_side_effects(original, editor.original)]
    return Patch(original, editor.original, editor.now, left, notes)


class _Editor:
    """A file, and the battery that it gives, as steps are taken."""

    def __init__(self, original: Original, now: Battery) -> None:
        self.original, self.now = original, now
        self._wasted = 0

    @cached_property
    def files(self) -> Files:
        return Files(self.original.texts, is_json=not self.original.is_python)

    def take(self, steps: Iterable[Step]) -> None:
        """Take as many steps as can be taken. All are tried at once first, since reading back is the slow part."""
        steps = list(steps)
        if len(steps) > 1:
            for step in steps:
                next(step.ways(self.files), None)
            if not self._keep(steps) and self._wasted < _MAX_WASTED:
                self.take(steps[: len(steps) // 2])
                self.take(steps[len(steps) // 2 :])
        elif steps:
            any(
                self._keep(steps)
                for _ in islice(steps[0].ways(self.files), _MAX_WAYS if self._wasted < _MAX_WASTED else 1)
            )
            self.files.undo()

    def _keep(self, steps: Sequence[Step]) -> bool:
        """Keep the edits that have been made if they do just what the steps mean, and else undo them."""
        texts = self.files.result()
        self.files.undo()
        if texts == self.original.texts:
            return False
        edited = self.original.with_texts(texts)
        self._wasted += len(edited.text)
        try:
            meant = reduce(lambda battery, step: step.change(battery), steps, self.now)
            given = with_ids_of(edited.read(meant).battery, meant)
        except BadInput:
            return False
        if any(each.kind in SAID for each in differences(given, meant)) or _reads_less(self.original, edited):
            return False
        self.original, self.now = edited, given
        self._wasted -= len(edited.text)
        del self.files
        return True


def _reads_less(before: Original, after: Original) -> bool:
    """Tell whether a battery or a function of the file could be read before, and now cannot."""
    was, now = ([len(each.battery.policy.decisions) for each in side.batteries] for side in (before, after))
    return before.is_python and was != now


def _as_named_in(in_file: Battery, battery: Battery) -> Battery:
    """Give questions and decisions the file's names. Code that was not read may use those, so they are not changed."""

    def named(question: Question) -> Question:
        there = in_file.by_id.get(question.id, question)
        if isinstance(question, Noul) or isinstance(there, Noul):
            return question.replace(key=there.key)
        return question.replace(key=there.key, enum=question.enum or there.enum)

    names = {decision.id: decision.name for decision in in_file.policy.decisions}
    decisions = [each.replace(name=names.get(each.id, each.name)) for each in battery.policy.decisions]
    with suppress(BadInput):  # a new question has taken the old name
        return battery.replace(
            questions=[*map(named, battery.questions)],
            policy=battery.policy.replace(decisions=decisions),
        )
    return battery


def _renames(in_file: Battery, battery: Battery) -> list[Difference]:
    return differences(_as_named_in(in_file, battery), battery)


def _side_effects(before: Original, after: Original) -> list[str]:
    return [
        f"The patch also changes {old.identifier}, which shares that code."
        for old, new in zip(before.batteries, after.batteries, strict=True)
        if old.identifier != before.identifier and differences(old.battery, new.battery)
    ]
