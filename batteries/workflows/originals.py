"""Keeping a battery in step with the file that it came from, in both directions.

    saved, is_new = take_up(workspace, path)    # a battery for the file: a new one, or the one that it had
    if update := follow(workspace, saved.id, path):
        accept(workspace, update, keep="file")  # needed only if both sides changed one thing
    write_back(workspace, saved.id, patch_for(workspace, saved), path)

The battery that the file last gave is kept. The edits on either side are told from it, and merged by id.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Literal

from batteries.analysis.differences import Difference, differences
from batteries.analysis.matching import likeness, with_ids_of
from batteries.base.errors import BadInput
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.design.merge import EditConflict, merge
from batteries.design.policy import ThresholdRef, rewrite
from batteries.formats.load import reading
from batteries.formats.original import SAID, Original, is_original, open_original, text_at, unwritten
from batteries.formats.saving import save
from batteries.store import record_sets, runs, sources, versions
from batteries.store.record_sets import RecordSet
from batteries.store.sources import Source
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.adding import use_records
from batteries.workflows.editing import create

if TYPE_CHECKING:
    from batteries.formats.patch import Patch

Side = Literal["file", "app"]

#: A file that has changed is taken once it has stayed the same for this long, so that half a save is no version.
_SETTLE_SECONDS, _MAX_WAITS = 0.2, 10
_MIN_LIKENESS = 0.5


@dataclass(frozen=True)
class Update:
    """What a file's present text would make of a battery."""

    saved: Saved
    #: The battery that the file gave before, and its source from now on.
    base: Battery
    source: Source
    #: What the reader left out or guessed.
    notes: list[str]

    @property
    def in_file(self) -> Battery:
        """What the file gives, with the battery's ids."""
        assert self.source.common
        return self.source.common

    def merged(self, keep: Side) -> Battery:
        """Join the edits of both sides. `keep` is the side that wins where they are at odds."""
        ours, theirs = self.saved.battery, self.in_file
        winner, loser = (theirs, ours) if keep == "file" else (ours, theirs)
        with suppress(EditConflict):  # the two make no battery together, as when a rule reads a deleted question
            winner = merge(self.base, winner, loser, force=True)
        # Whichever wording wins, these labels have been seen.
        learned = ours.learned_from + theirs.learned_from * (theirs.learned_from != self.base.learned_from)
        name = theirs.name if ours.name == self.base.name else ours.name
        return winner.replace(name=name, learned_from=tuple(dict.fromkeys(learned)))

    @cached_property
    def changes(self) -> list[Difference]:
        return differences(self.saved.battery, self.merged("file"))

    @cached_property
    def conflicts(self) -> list[Difference]:
        """What both sides changed, from the app's to the file's."""
        return [each for each in differences(self.merged("app"), self.merged("file")) if each.part != "(thresholds)"]


def common_version(workspace: Workspace, battery_id: str, source: Source) -> Battery:
    """Give the battery that the file last gave."""
    if source.common:
        return source.common
    first = versions.load(workspace, battery_id, 1).battery
    return with_ids_of(source.original.read(first).battery, first)


def earlier_imports(workspace: Workspace, found: Imported) -> list[str]:
    """List the batteries that may have come from an earlier state of a file, the likeliest first."""
    ranks = {}
    for battery_id in versions.names(workspace):
        if source := sources.load(workspace, battery_id):
            alike = likeness(source.common or versions.load(workspace, battery_id, 1).battery, found.battery)
            is_namesake = source.original.identifier == found.identifier
            if alike >= _MIN_LIKENESS or (alike and is_namesake and found.identifier):
                ranks[battery_id] = alike, is_namesake
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def battery_of(workspace: Workspace, path: Path, original: Original) -> str | None:
    """Find the battery of a file on the disk: the one that it has, or one whose file was uploaded or has moved."""
    known = {each: source for each in versions.names(workspace) if (source := sources.load(workspace, each))}
    named = {each.identifier: each for each in original.batteries}
    here = {each.original.identifier: key for key, each in known.items() if each.path == path.resolve()}
    if original.identifier in here:
        return here[original.identifier]
    for battery_id in earlier_imports(workspace, named[original.identifier]):
        was, place = known[battery_id].original, known[battery_id].path
        is_renamed = place == path.resolve() and was.identifier not in named
        is_same_file = was.name == path.name or was.text == original.text
        has_moved = is_same_file and was.identifier in ("", original.identifier) and not (place and place.exists())
        if is_renamed or has_moved:
            return battery_id
    return None


def update_from(workspace: Workspace, battery_id: str, original: Original, path: Path | None = None) -> Update:
    """Work out what a file makes of a battery that came from it. Nothing is saved."""
    saved, source = versions.load(workspace, battery_id), _source(workspace, battery_id)
    base = common_version(workspace, battery_id, source)
    found = original.read(base)
    theirs = _keeping_references(with_ids_of(found.battery, base, saved.battery), base)
    place = path.resolve() if path else source.path
    return Update(saved, base, Source(replace(original, identifier=found.identifier), theirs, place), found.notes)


def accept(workspace: Workspace, update: Update, keep: Side | None = None) -> Saved:
    """Save an update as a new version. Where both sides changed one thing, History gets the side that loses too."""
    name = update.source.original.name
    if update.conflicts and keep is None:
        parts = ", ".join(dict.fromkeys(each.part.strip("()") for each in update.conflicts))
        raise EditConflict(f"Both {name} and the app have changed {parts}.")
    with workspace.writing():
        saved = versions.load(workspace, update.saved.id)
        if saved.version != update.saved.version:
            raise EditConflict("The battery has just been changed elsewhere. Look at it again.")
        if update.changes or update.merged("file").learned_from != saved.battery.learned_from:
            saved = versions.save(workspace, saved, update.merged("file"), f"Changed in {name}")
        if update.conflicts and keep == "app":
            saved = versions.save(workspace, saved, update.merged("app"), f"Kept the app's changes over {name}'s")
        sources.save(workspace, saved.id, update.source)
    return saved


def take_up(workspace: Workspace, path: Path, found: Imported) -> tuple[Saved, bool]:
    """Give the battery of a file, from which `found` was just read, and tell whether it had to be created."""
    if not is_original(path, found):
        raise BadInput(
            f"{path}: the app works on a battery's Python, JSON or YAML file, in UTF-8. Give a log to “batteries add”."
        )
    original = open_original(path, found.identifier)
    with workspace.writing():
        if battery_id := battery_of(workspace, path, original):
            source = _source(workspace, battery_id)
            sources.save(workspace, battery_id, replace(source, path=path.resolve()))
            return versions.load(workspace, battery_id), False
        battery = original.read(found.battery).battery
        return create(workspace, battery, f"Imported from {path.name}", Source(original, battery, path.resolve())), True


def add_run(workspace: Workspace, update: Update, name: str, run: Run) -> tuple[Saved, RecordSet]:
    """Save an update, and a run of the file's battery with its records as a set called `name`."""

    def asks(battery: Battery) -> object:
        return {each.id: each.fingerprint for each in battery.questions}

    with workspace.writing():
        saved = accept(workspace, update)
        # The app may have reworded it since, and the answers belong to the wording that they were given to.
        history = (versions.load(workspace, saved.id, number) for number in range(saved.version, 0, -1))
        asked = next((each for each in history if asks(each.battery) == asks(run.battery)), None)
        if asked is None:
            raise EditConflict(f"The app has wording that is not in {update.source.original.name} yet.")
        record_set = record_sets.save(workspace, name, run.records)
        use_records(workspace, saved, record_set.id)
        runs.save(workspace, asked, record_set.id, run)
    return saved, record_set


def texts_at(path: Path, names: Collection[str]) -> dict[str, str | None]:
    """Read a file, under the name "", and some beside it. One that cannot be read is None."""
    texts: dict[str, str | None] = dict.fromkeys(names)
    for name in names:
        with suppress(OSError, BadInput):
            texts[name] = text_at(_place(path, name))
    return texts


def follow(workspace: Workspace, battery_id: str, path: Path) -> Update | None:
    """Read a battery's file if it has changed. A file that is missing or cannot be read raises BadInput."""
    known = _source(workspace, battery_id).original
    texts = texts_at(path, known.texts)
    if texts == known.texts and path.name == known.name:
        return None
    for _ in range(_MAX_WAITS):
        sleep(_SETTLE_SECONDS)
        if texts == (texts := texts_at(path, known.texts)):
            break
    original = open_original(path, known.identifier)
    if original == known:
        return None
    with reading(path):
        return update_from(workspace, battery_id, original, path)


def has_changes(in_file: Battery, battery: Battery) -> bool:
    """Tell whether a battery asks or decides otherwise than its file."""
    return any(each.kind in SAID for each in unwritten(in_file, battery))


def patch_for(workspace: Workspace, saved: Saved) -> "Patch":
    """Patch the file as it was last read, so that it gives this version."""
    from batteries.formats.patch import make_patch  # following a file does not need the code writers

    source = _source(workspace, saved.id)
    return make_patch(source.original, saved.battery, common_version(workspace, saved.id, source))


def write_patch(patch: "Patch", path: Path) -> None:
    """Write a patch to its files, unless any has changed since it was made. Writing it again does nothing."""
    present = texts_at(path, patch.before.texts)
    for name, text in present.items():
        place = _place(path, name)
        if text not in (patch.before.texts[name], patch.after.texts[name]):
            raise BadInput(f"{place.name} has changed since this patch was made, so nothing was written.")
        if name in patch.changed and not os.access(place, os.W_OK):
            raise BadInput(f"{place.name} is read-only, so nothing was written.")
    for name in reversed(patch.changed):
        if present[name] != patch.after.texts[name]:
            with reading(_place(path, name)):
                save(_place(path, name), [patch.after.texts[name]])


def not_allowed(patch: "Patch", path: Path, allowed: Collection[Path]) -> list[str]:
    """List the files beside a module that a patch changes, and that are not among the allowed ones."""
    resolved = {each.resolve() for each in allowed}
    return [name for name in patch.changed if name and _place(path, name).resolve() not in resolved]


def write_back(workspace: Workspace, battery_id: str, patch: "Patch", path: Path, also: Collection[Path] = ()) -> None:
    """Write a patch to a battery's file, and to those of `also` that it changes."""
    if others := not_allowed(patch, path, also):
        raise BadInput(f"The patch also changes {', '.join(others)}, which the app was not given to write.")
    with workspace.writing():
        source = _source(workspace, battery_id)
        write_patch(patch, path)
        sources.save(workspace, battery_id, replace(source, original=patch.after, common=patch.battery))


def _place(path: Path, name: str) -> Path:
    return path.parent / name if name else path


def _source(workspace: Workspace, battery_id: str) -> Source:
    if source := sources.load(workspace, battery_id):
        return source
    raise BadInput("This battery did not come from a file.")


def _keeping_references(theirs: Battery, base: Battery) -> Battery:
    """Take a number that was changed in a file as a slider's move, which leaves what counts as right alone."""
    if _conditions(base) != _conditions(theirs):
        return theirs
    known = {each.id: each.reference for each in base.policy.thresholds}
    thresholds = [
        each.replace(reference=known.get(each.id, each.value)) if each.reference == each.value else each
        for each in theirs.policy.thresholds
    ]
    return theirs.replace(policy=theirs.policy.replace(thresholds=thresholds))


def _conditions(battery: Battery) -> object:
    """Give the rules' conditions without their thresholds' names."""
    conditions = tuple(decision.conditions for decision in battery.policy.decisions)
    return rewrite(conditions, lambda node: ThresholdRef(name="") if isinstance(node, ThresholdRef) else node)
