"""Tries and Improve in the background, and their results, which last as long as the program.

    trials = trials_of(workspace, saved.id, record_set.id, question.id)
    trials.try_wordings(rewording, {draft.id: draft.on(question)}, connect).wait()
    trials.result(draft.id, battery, records, labels).tried.summary()

They belong to no browser tab, so a reload or a second tab shows them too.
"""

import atexit
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Event, Lock, Thread
from weakref import WeakSet

import numpy as np

from batteries.analysis.weak_spots import WeakSpots, recoded
from batteries.backends.base import Backend
from batteries.backends.local import embedding
from batteries.base.arrays import Codes
from batteries.base.errors import BatteriesError
from batteries.data.answers import Column, Run
from batteries.data.examples import example_rows
from batteries.data.labels import Labels
from batteries.data.provenance import sealed
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Question
from batteries.store.workspace import Workspace
from batteries.workflows import drafting
from batteries.workflows.improve import Improvement, Proposal, propose
from batteries.workflows.rewording import OnProgress, Rewording, Tried

#: Stands for the battery's own wording, where a draft's id would.
BATTERY = ""
#: Makes the backend, and reports the progress of any download.
Connect = Callable[[OnProgress], Backend]

_MAX_RESULTS = 12


class Task:
    """Work in a thread of its own, which can be watched and cancelled."""

    def __init__(self, work: Callable[["Task"], object]) -> None:
        self.stop = Event()
        #: What it is doing, and the share of that which is done.
        self.step, self.share = "Starting", 0.0
        #: Why it stopped short, if it did.
        self.error: str | None = None
        self._thread = Thread(target=self._work, args=(work,), daemon=True)
        self._thread.start()
        _tasks.add(self)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, seconds: float | None = None) -> "Task":
        """Wait for it to end, or for some seconds."""
        self._thread.join(seconds)
        return self

    def reporting(self, step: str) -> OnProgress:
        """Give a function that notes the progress of one step."""

        def report(done: int, total: int) -> None:
            self.step, self.share = step, min(done / max(total, 1), 1.0)

        return report

    def _work(self, work: Callable[["Task"], object]) -> None:
        error: str | None = "It was interrupted."  # stands if the error is one that nobody foresaw
        try:
            work(self)
            error = None
        except BatteriesError as refusal:
            error = str(refusal)
        finally:
            self.error = error


@dataclass(frozen=True)
class Result:
    """What one try found."""

    tried: Tried
    #: The battery whose wording it was compared with.
    battery: Battery
    #: What was billed, in dollars.
    cost: float
    #: Whether Improve made it, scoring each record with examples that were chosen without it.
    held_out: bool = False

    def is_of(self, battery: Battery, wording: Question) -> bool:
        """Tell whether it compares this wording with the one that a battery has, on the same states and model."""
        asked = self.tried.before.question.fingerprint, self.tried.after.question.fingerprint
        return self.shares_requests(battery) and asked == (battery.by_id[wording.id].fingerprint, wording.fingerprint)

    def shares_requests(self, battery: Battery) -> bool:
        """Tell whether a battery sends the same states to the same model, which it may have pinned since."""
        then = self.battery
        same_model = battery.model in (then.model, self.tried.source.model)
        return same_model and (then.fields, then.text_state) == (battery.fields, battery.text_state)

    def weak_spots(self, column: Column) -> WeakSpots:
        """Score the answers to one of its two wordings."""
        tried = self.tried
        return WeakSpots(column, tried.rows, recoded(tried.labels, tried.before.question, column.question))


class Trials:
    """The tries of one question on one set of records. One goes on at a time."""

    def __init__(self, workspace: Workspace, battery_id: str, question_id: str) -> None:
        self._workspace, self._battery_id, self._question_id = workspace, battery_id, question_id
        self._lock = Lock()
        self._results: dict[str, Result] = {}
        #: The last piece of work, running or not.
        self.task: Task | None = None
        #: Examples that Improve has chosen, which wait for the user to accept the cost of testing them.
        self.proposed: Proposal | None = None
        #: What Improve last found, with the id of the draft that it made, if it found a gain.
        self.improved: tuple[Improvement, str | None] | None = None

    def try_wordings(self, rewording: Rewording, wordings: Mapping[str, Question], connect: Connect) -> Task:
        """Begin to try some wordings, by the ids of their drafts. They share one backend, and so one spending cap."""

        def work(task: Task) -> None:
            backend = connect(task.reporting("Downloading the model"))
            for number, (draft_id, wording) in enumerate(wordings.items(), 1):
                report = task.reporting("Asking" if len(wordings) == 1 else f"Asking draft {number} of {len(wordings)}")
                report(0, 1)
                tried = rewording.try_draft(wording, backend, report, task.stop)
                self._remember(draft_id, Result(tried, rewording.battery, tried.cost))

        return self._start(work)

    def improve(self, rewording: Rewording, connect: Connect | None) -> Task:
        """Begin to choose examples, which is free, and test them. Without a backend, they wait in `proposed`."""

        def work(task: Task) -> None:
            model = embedding.load(on_progress=task.reporting("Downloading the model"))
            task.step, task.share = "Choosing examples", 0.0
            proposal = propose(rewording, embed=model.vectors)
            if task.stop.is_set():
                raise BatteriesError("It was cancelled.")
            if connect:
                self._test(task, proposal, connect)
            elif proposal.obstacle:
                self.improved = (
                    Improvement(rewording.question, proposal.draft, False, None, proposal.obstacle),
                    None,
                )
            else:
                self.proposed = proposal

        return self._start(work)

    def test_proposal(self, proposal: Proposal, connect: Connect) -> Task:
        """Begin to test the examples that wait in `proposed`. If that stops short, they go on waiting."""
        if self.proposed is not proposal:
            raise BatteriesError("Another tab has already tested or dismissed those examples.")
        return self._start(lambda task: self._test(task, proposal, connect))

    def dismiss(self) -> None:
        """Forget what Improve has chosen or found. A draft that it made stays."""
        self.proposed = self.improved = None

    def result(self, draft_id: str, battery: Battery, records: Records, labels: Labels) -> Result | None:
        """Give a draft's last result, scored by the labels that are open at present."""
        result = self._results.get(draft_id)
        if result is None:
            return None
        tried, present = result.tried, battery.by_id[self._question_id]
        codes = recoded(_open_labels(records, labels, present.id)[tried.rows], present, tried.before.question)
        if np.array_equal(codes, tried.labels):
            return result
        kept = np.flatnonzero(codes >= 0)
        if not len(kept):
            return None
        tried = replace(tried, before=tried.before.take(kept), after=tried.after.take(kept))
        rescored = replace(tried, rows=tried.rows[kept], labels=codes[kept], families=tried.families[kept])
        return replace(result, tried=rescored)

    def answers_to_battery(self, battery: Battery, records: Records, labels: Labels) -> tuple[Result, Column] | None:
        """Find the newest try that asked the wording which a battery has, as either of its two."""
        wanted = battery.by_id[self._question_id].fingerprint
        for draft_id in reversed(self._results):
            if (result := self.result(draft_id, battery, records, labels)) and result.shares_requests(battery):
                for column in (result.tried.before, result.tried.after):
                    if column.question.fingerprint == wanted:
                        return result, column
        return None

    def _test(self, task: Task, proposal: Proposal, connect: Connect) -> None:
        rewording, backend = proposal.rewording, connect(task.reporting("Downloading the model"))
        report = task.reporting("Testing the examples")
        report(0, 1)
        found, draft_id = proposal.test(backend, report, task.stop), None
        if found.improved and found.tried:
            note = " ".join(found.sentences())
            draft_id = drafting.propose(
                self._workspace, self._battery_id, rewording.question, found.question, title="Improved", note=note
            ).id
            self._remember(draft_id, Result(found.tried, rewording.battery, found.cost, held_out=True))
        self.proposed, self.improved = None, (found, draft_id)

    def _remember(self, draft_id: str, result: Result) -> None:
        others = [(other, each) for other, each in self._results.items() if other != draft_id]
        self._results = dict([*others, (draft_id, result)][-_MAX_RESULTS:])  # replaced whole, as other threads read it

    def _start(self, work: Callable[[Task], object]) -> Task:
        with self._lock:
            if self.task and self.task.running:
                raise BatteriesError("This question is already being tried. Wait for that, or cancel it.")
            self.improved = None
            self.task = Task(work)
            return self.task


@lru_cache(maxsize=32)
def trials_of(workspace: Workspace, battery_id: str, record_set: str, question_id: str) -> Trials:
    """Give a question's tries on a set of records. Only those of the questions last looked at are remembered."""
    return Trials(workspace, battery_id, question_id)


def weak_spots_of(run: Run, battery: Battery, records: Records, labels: Labels, question_id: str) -> WeakSpots | None:
    """Score a run's answers to a question by the open labels, whichever wording it asked. None if it has no answers."""
    column = run.columns.get(question_id)
    if column is None or not column.answered.any():
        return None
    codes = recoded(_open_labels(records, labels, question_id), battery.by_id[question_id], column.question)
    codes[example_rows(run.battery, records)] = -1
    return WeakSpots(column, np.arange(len(records)), codes)


def _open_labels(records: Records, labels: Labels, question_id: str) -> Codes:
    return np.where(sealed(records), np.int16(-1), labels.codes[question_id])


_tasks: WeakSet[Task] = WeakSet()


@atexit.register
def _wind_down() -> None:
    """Let the answers that have been paid for reach the cache before the program ends."""
    tasks = list(_tasks)
    for task in tasks:
        task.stop.set()
    for task in tasks:
        task.wait(10)
