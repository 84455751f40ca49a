"""Trying a draft of one question on the open labelled records. Nothing is stored but the backend's cached answers.

rewording = Rewording.open(battery, records, labels, question.id, sample=200)
print(rewording.estimate([draft], cache))
tried = rewording.try_draft(draft, backend)
print(tried.summary(), tried.fixed, tried.broken)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from batteries.analysis.gain import Gain, gain_of
from batteries.backends.base import Backend, RunStopped
from batteries.backends.cached import AnswerCache
from batteries.backends.progress import Progress
from batteries.backends.runner import fill
from batteries.base.arrays import Codes, Mask, Rows
from batteries.base.errors import BadInput, BatteriesError
from batteries.base.jsontext import to_json
from batteries.base.words import counted, dollars
from batteries.data.answers import LIVE, SCRIPTED, Column, Run, RunBuilder, Source, rows_by_cause
from batteries.data.examples import rows_quoted
from batteries.data.labels import Labels
from batteries.data.provenance import sealed
from batteries.data.records import Records
from batteries.data.request import DOLLARS_PER_TOKEN
from batteries.data.split import Hashes, Split
from batteries.data.token_limits import estimate_tokens
from batteries.design.battery import Battery
from batteries.design.edits import by_id
from batteries.design.questions import Question
from batteries.design.subjects import member_ids
from batteries.engine.pattern import chain_of
from batteries.workflows.estimate import Estimate, estimate

#: Gets the answers that have arrived, and how many are wanted.
OnProgress = Callable[[int, int], object]

_ADDED_UP = ("requests", "tokens", "answers", "cached", "repeated")


class Part(NamedTuple):
    """A wording, and the positions in a `Rewording` of the records to ask it about."""

    draft: Question
    positions: Rows


def obstacle(battery: Battery, question_id: str) -> str | None:
    """Say why a question cannot be asked by itself, if so."""
    question, chain = by_id(battery.questions, question_id), chain_of(battery)
    if chain and any(question.id == each.id for stage in chain.stages.values() for each in stage):
        return f"“{question.key}” is asked about a record's items, in a later request. Run the battery to measure it."
    return None


def open_label_rows(records: Records, labels: Labels, question_id: str) -> Rows:
    """Find the records whose label for a question is not sealed."""
    return np.flatnonzero((labels.codes[question_id] >= 0) & ~sealed(records))


def tokens_of(content: object) -> int:
    """Estimate the tokens that a JSON value adds to a request."""
    return estimate_tokens(len(to_json(content).encode())) - estimate_tokens(0)


@dataclass(frozen=True, eq=False)
class Tried:
    """A draft against the present wording. Every array has an entry for each of `rows`."""

    #: The records that both wordings answered, as rows of their set.
    rows: Rows
    #: The answers to the present wording and to the draft, each of which is its column's `question`.
    before: Column
    after: Column
    #: Each record's label, as a position among the present wording's answers.
    labels: Codes
    families: Hashes
    source: Source
    #: Labelled records that are not scored: examples of either wording or their copies, and those without an answer.
    examples: int
    unanswered: int
    #: What this try was billed for.
    input_tokens: int

    @cached_property
    def right_before(self) -> Mask:
        right: Mask = self.before.picked == self.labels
        return right

    @cached_property
    def right_after(self) -> Mask:
        # Labels follow an option's id, wherever the draft puts it and whatever it calls it.
        positions = {member: position for position, member in enumerate(member_ids(self.before.question))}
        in_present = np.array([positions.get(member, -1) for member in member_ids(self.after.question)])
        right: Mask = in_present[self.after.picked] == self.labels
        return right

    @property
    def fixed(self) -> Rows:
        """The rows that only the draft gets right."""
        return self.rows[self.right_after & ~self.right_before]

    @property
    def broken(self) -> Rows:
        """The rows that only the present wording gets right."""
        return self.rows[self.right_before & ~self.right_after]

    @cached_property
    def gain(self) -> Gain:
        return gain_of(self.right_before, self.right_after, self.families)

    @property
    def cost(self) -> float:
        """What this try cost, in dollars."""
        return self.input_tokens * DOLLARS_PER_TOKEN if self.source.backend == LIVE else 0.0

    @property
    def extra_tokens(self) -> int:
        """About how many more tokens the draft takes in each request. It is negative for a shorter draft."""
        return tokens_of(self.after.question.body) - tokens_of(self.before.question.body)

    @property
    def extra_cost(self) -> float:
        """About how many more dollars a million records cost with the draft, at TypeSafe's list price."""
        return self.extra_tokens * 1_000_000 * DOLLARS_PER_TOKEN

    def summary(self) -> str:
        """Say what the draft fixes and breaks, and which records were left out."""
        sentences = [self.gain.words()]
        if self.examples:
            sentences.append(f"Left out: {counted(self.examples, 'record')} that the examples quote.")
        if self.unanswered:
            sentences.append(f"Left out: {counted(self.unanswered, 'record')} without an answer.")
        return " ".join(sentences)

    def cost_words(self) -> str:
        """Say what the draft would cost in use, against the present wording."""
        if not self.extra_tokens:
            return "It takes about as many tokens."
        change = "more" if self.extra_tokens > 0 else "fewer"
        return (
            f"It takes about {abs(self.extra_tokens):,} {change} tokens a record: "
            f"{dollars(abs(self.extra_cost))} for a million records on Jev."
        )


@dataclass(frozen=True, eq=False)
class Rewording:
    """One question, and the labelled records on which its drafts are tried. It holds no sealed label."""

    battery: Battery
    question: Question
    #: Where the records are in their set.
    rows: Rows
    records: Records
    #: Each record's label, as a position among the question's answers.
    labels: Codes
    #: How many open labels there are, of which these may be a sample.
    available: int
    #: The present wording's answers, by the name and place of the backend that gave them.
    _present: dict[tuple[str, str], Run] = field(default_factory=dict)

    @classmethod
    def open(
        cls, battery: Battery, records: Records, labels: Labels, question_id: str, sample: int | None = None
    ) -> "Rewording":
        """Take a question's labelled records that are not sealed, or a fixed random `sample` of them."""
        question = by_id(battery.questions, question_id)
        if reason := obstacle(battery, question_id):
            raise BadInput(reason)
        rows = every = open_label_rows(records, labels, question_id)
        if not len(rows):
            raise BadInput(f"No record has an open label for “{question.key}”. Label some first.")
        if sample is not None and sample < len(rows):
            if sample < 1:
                raise BadInput("A sample needs at least one record.")
            # The order is that of the whole set, so a new label leaves the rest of the sample, and its cache, in use.
            order = np.random.default_rng(0).random(len(records))[rows]
            rows = np.sort(rows[np.argpartition(order, sample)[:sample]])
        return cls(battery, question, rows, records.take(rows), labels.codes[question_id][rows], len(every))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: Rows) -> "Rewording":
        """Narrow it to some of its records."""
        rows, labels = self.rows[positions], self.labels[positions]
        return replace(self, rows=rows, records=self.records.take(positions), labels=labels, _present={})

    @cached_property
    def families(self) -> Hashes:
        """Equal for records that are sent alike, and for the turns of one conversation."""
        return Split.of(self.records, self.battery.fields if len(self.records.fields) > 1 else ()).families

    def unquoted(self, draft: Question, positions: Rows | None = None) -> Rows:
        """Find which of some records, by default all, neither the battery nor a draft has as an example."""
        quoted = rows_quoted([*self.battery.questions, draft], self.battery.fields, self.records)
        return np.setdiff1d(np.arange(len(self)) if positions is None else positions, quoted)

    def estimate(self, drafts: Sequence[Question], cache: AnswerCache | None) -> Estimate:
        """Foretell what trying some drafts would send to a server, the present wording included."""
        return self.estimate_parts([Part(draft, np.arange(len(self))) for draft in drafts], cache)

    def estimate_parts(self, parts: Sequence[Part], cache: AnswerCache | None) -> Estimate:
        """Foretell what asking the present wording, and each part's draft on its records, would send."""
        wanted = {self.question.fingerprint: (self.question, self.unquoted(self.question))}
        for draft, positions in parts:
            before = wanted.get(draft.fingerprint, (draft, positions[:0]))[1]
            wanted[draft.fingerprint] = draft, np.union1d(before, self.unquoted(draft, positions))
        found = [estimate(self._asking(q), self.records.take(positions), cache) for q, positions in wanted.values()]
        counts: dict[str, Any] = {name: sum(getattr(each, name) for each in found) for name in _ADDED_UP}
        return replace(found[0], **counts)

    def try_draft(
        self, draft: Question, backend: Backend, on_progress: OnProgress | None = None, stop: Event | None = None
    ) -> Tried:
        """Ask a draft, and the present wording unless this backend has already answered it here.

        Raises RunStopped at the spending cap, on a fault that dooms every request, and when `stop` is set.
        """
        return self.try_parts(draft, [Part(draft, np.arange(len(self)))], backend, on_progress, stop)

    def try_parts(
        self,
        draft: Question,
        parts: Sequence[Part],
        backend: Backend,
        on_progress: OnProgress | None = None,
        stop: Event | None = None,
    ) -> Tried:
        """Try a draft by way of variants of it that have its options, each on records of its own."""
        if draft.kind != self.question.kind:
            raise BadInput("A draft must be the same kind of question, or the labels would not fit it.")
        parts = [Part(variant, self.unquoted(variant, positions)) for variant, positions in parts]
        size = sum(len(part.positions) for part in parts)
        if not size:
            raise BadInput("Every labelled record is an example, so none is left to score. Label some more.")

        place, present = (backend.name, backend.place), Part(self.question, self.unquoted(self.question))
        progress = Progress(size if place in self._present else size + len(present.positions))
        after = self._ask(draft, parts, backend, progress, on_progress, stop)
        before = self._present.get(place)
        if before is None or before.sources != after.sources:  # an alias may have moved
            progress.total = size + len(present.positions)
            before = self._present[place] = self._ask(self.question, [present], backend, progress, on_progress, stop)
        if len({*before.sources, *after.sources}) > 1:
            raise BatteriesError("The model changed while it was being asked. Try again.")

        old, new = before.columns[self.question.id], after.columns[draft.id]
        scored = np.flatnonzero(old.answered & new.answered)
        if not len(scored):
            raise BatteriesError("No labelled record has an answer to both wordings.")
        return Tried(
            rows=self.rows[scored],
            before=old.take(scored),
            after=new.take(scored),
            labels=self.labels[scored],
            families=self.families[scored],
            source=after.sources[0],
            examples=len(self) - size,
            unanswered=size - len(scored),
            input_tokens=progress.input_tokens,
        )

    def _asking(self, question: Question) -> Battery:
        """Make the battery that sends the same states, with one question alone."""
        own = self.battery
        return Battery(
            name=own.name, model=own.model, fields=own.fields, text_state=own.text_state, questions=(question,)
        )

    def _ask(
        self,
        question: Question,
        parts: Sequence[Part],
        backend: Backend,
        progress: Progress,
        on_progress: OnProgress | None,
        stop: Event | None,
    ) -> Run:
        builder = RunBuilder(self._asking(question))
        for variant, positions in parts:
            for _ in fill(builder, self._asking(variant), self.records, backend, progress, positions.tolist(), stop):
                if on_progress:
                    on_progress(progress.done, progress.total)
        if stop and stop.is_set():
            raise RunStopped("It was cancelled.")
        run = builder.build(self.records)
        if run.sources:
            return run
        if backend.name == SCRIPTED:
            raise BadInput(
                "A script has answers only to the wording that was recorded. Choose a live or local backend."
            )
        raise BatteriesError(f"No record was answered. {next(iter(rows_by_cause(run.errors)), '')}".strip())
