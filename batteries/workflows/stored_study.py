"""Putting a study together from the workspace: a battery version, a run's answers, and the set's present labels.

A program that opens one study needs no cache:

    study = StudyLoader(workspace).study(saved, info, record_set).visible
"""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol, TypeVar

from batteries.data.answers import Run
from batteries.data.labels import Labels, match_labels, with_plain_labels
from batteries.data.records import Records
from batteries.data.split import Hashes
from batteries.design.edits import set_thresholds
from batteries.engine.pattern import labels_of, level_named
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.formats.recording import write_recording
from batteries.store import bindings, record_sets, runs
from batteries.store.record_sets import RecordSet
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace

T = TypeVar("T")

#: The steps by which a study is put together. Each is cached apart, so that a new label reads no answer again.
Step = Literal["records", "families", "answers", "run", "labels", "unlabelled", "study", "level"]


class Cache(Protocol):
    """Keeps the results of steps."""

    def __call__(self, step: Step, key: Hashable, compute: Callable[[], T]) -> T:
        """Give a step's result. `key` holds all that it is made from."""


def _uncached(step: Step, key: Hashable, compute: Callable[[], T]) -> T:
    return compute()


class Studies(NamedTuple):
    """One study without its sealed labels, and with them."""

    visible: Study
    whole: Study

    @classmethod
    def of(cls, whole: Study) -> "Studies":
        """Pair a study that has every label with what may be shown of it."""
        return cls(visible(whole), whole)


class _Revision(NamedTuple):
    """A set's records at one revision of their labels."""

    record_set: str
    number: int
    records: Records

    @property
    def key(self) -> tuple[str, int]:
        return self.record_set, self.number


@dataclass
class _Newest:
    revision: _Revision
    lock: threading.Lock = field(default_factory=threading.Lock)


def recording_of(workspace: Workspace, info: RunInfo, records: Records) -> Iterable[str]:
    """Write a stored run as lines. Labels go by what they mean here, since a file does not carry the bindings."""
    run = runs.load(workspace, info, records)
    labels = match_labels(run.battery, records, bindings.load(workspace, info.battery, info.record_set))
    return write_recording(replace(run, records=with_plain_labels(run.battery, records, labels)))


@dataclass(frozen=True)
class StudyLoader:
    """Reads records, runs, labels and studies from a workspace, through a cache."""

    workspace: Workspace
    cache: Cache = _uncached

    def records(self, record_set: RecordSet) -> Records:
        """Give a set's records with every label, sealed or not."""
        return self._revision(record_set).records

    def families(self, record_set: RecordSet) -> Hashes:
        """Give each record's family, which decides its side of the split."""
        key = record_set.id, record_set.size
        return self.cache("families", key, lambda: record_sets.families(self.workspace, record_set.id))

    def run(self, info: RunInfo, record_set: RecordSet) -> Run:
        """Give a run, with its records' present labels."""
        return self._run(info, self._revision(record_set))

    def labelled(self, saved: Saved, record_set: RecordSet) -> tuple[Records, Labels]:
        """Give a set's records, and their labels as of the same moment, sealed ones included. They need no run."""
        revision = self._revision(record_set)
        return revision.records, self._labels(saved, revision)[1]

    def study(self, saved: Saved, info: RunInfo, record_set: RecordSet, level: str | None = None) -> Studies:
        """Give the study of one level, or of the battery as a whole.

        No key holds a threshold's value, so moving one finds the same study with all that it has computed.
        """
        battery, revision = saved.battery, self._revision(record_set)
        run, (labels_key, labels) = self._run(info, revision), self._labels(saved, revision)
        run_key = info.id, info.revision, len(revision.records)
        # This one holds what is computed from the answers alone.
        base = self.cache("unlabelled", (battery.design_json, run_key), lambda: Study(battery, run, Labels({}, {})))
        both = self.cache("study", (labels_key, run_key), lambda: Studies.of(base.with_labels(labels, run)))
        part = level_named(battery, level).battery if level else battery
        if part is battery:
            return Studies(*(study.at(battery) for study in both))
        # A level's design has in it any thresholds on which its rows depend.
        key = labels_key, run_key, part.design_json
        both_at_level = self.cache("level", key, lambda: Studies.of(both.whole.at(battery).level(level)))
        moved = set_thresholds(both_at_level.whole.battery, battery.policy.values)
        return Studies(*(study.at(moved) for study in both_at_level))

    def _revision(self, record_set: RecordSet) -> _Revision:
        """Give the records at the set's revision, or at a later one that another thread has already read."""

        def load() -> _Newest:
            return _Newest(_Revision(record_set.id, record_set.revision, record_sets.load(self.workspace, record_set)))

        newest = self.cache("records", record_set.id, load)
        with newest.lock:
            _, number, records = newest.revision
            if number < record_set.revision:
                records = record_sets.catch_up(self.workspace, record_set, records, number)
                newest.revision = _Revision(record_set.id, record_set.revision, records)
            return newest.revision

    def _run(self, info: RunInfo, revision: _Revision) -> Run:
        key = info.id, info.revision, len(revision.records)
        answers = self.cache("answers", key, lambda: runs.load(self.workspace, info, revision.records))
        return self.cache("run", (key, revision.key), lambda: replace(answers, records=revision.records))

    def _labels(self, saved: Saved, revision: _Revision) -> tuple[Hashable, Labels]:
        """Match the labels, and give them with their key."""
        known = bindings.load(self.workspace, saved.id, revision.record_set)
        key = saved.battery.design_json, revision.key, bindings.dump(known)
        return key, self.cache("labels", key, lambda: labels_of(saved.battery, revision.records, known))
