"""Improving a wording with no generative model: typical labelled records become examples, and a backend judges them.

    proposal = propose(Rewording.open(battery, records, labels, question.id))
    print(proposal.estimate(cache))
    improvement = proposal.test(backend)

    outcome = improve(battery, records, backend)    # every question that has labels

Examples are chosen by the labels alone, never by a backend's answers. docs/improve.md has the method.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import Any

import msgspec
import numpy as np

from batteries.analysis.comparison import SIGNIFICANT
from batteries.analysis.differences import wording_diff
from batteries.analysis.typical import typical_examples
from batteries.backends.base import Backend
from batteries.backends.cached import AnswerCache
from batteries.backends.local import embedding
from batteries.backends.local.prose import text_of
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data.answers import caveats
from batteries.data.examples import example_from
from batteries.data.provenance import learning_from
from batteries.data.records import Records, encode
from batteries.data.split import held_out
from batteries.data.token_limits import MAX_TOKENS_WITH_ONE_QUESTION, OVERHEAD_TOKENS
from batteries.design.battery import Battery
from batteries.design.examples import EXAMPLES_NOTICE, Example, all_examples, examples_of, set_examples
from batteries.design.questions import Question
from batteries.design.subjects import member_ids
from batteries.engine.pattern import labels_of
from batteries.workflows.estimate import Estimate
from batteries.workflows.rewording import (
    OnProgress,
    Part,
    Rewording,
    Tried,
    obstacle,
    open_label_rows,
    tokens_of,
)

MAX_EXAMPLES = 5
#: The most that new examples may add to one question.
TOKEN_BUDGET = 6_000
#: More labels would cost more to test than they add, and are better kept for a certificate.
MAX_LABELS = 1_000

_USED_UP = "The labels that were used flatter the new wording, and cannot certify it. Measure it on others."
_FOLDS = 5
_MAX_GROUPED = 20 * MAX_LABELS
#: What a member's first example adds beside its own text: `{"description":…,"examples":[…]}`.
_FRAME_TOKENS = 10

#: Gives a row of length 1 for each of some texts.
Embed = Callable[[Sequence[str]], embedding.Vectors]


@dataclass(frozen=True, eq=False)
class Improvement:
    """What became of one question's proposal."""

    present: Question
    #: The wording with examples. It is worth keeping only if `improved`.
    question: Question
    improved: bool
    #: Each record as answered with examples that were chosen without it. None if there was nothing to test.
    tried: Tried | None
    #: Why it is not proposed, if the counts do not show that.
    reason: str = ""
    #: What the test was billed for, in dollars.
    cost: float = 0.0

    @property
    def added(self) -> int:
        """How many examples the wording gains."""
        return _count_examples(self.question) - _count_examples(self.present)

    @property
    def diff(self) -> list[str]:
        """The lines of wording that went ("- …") and came ("+ …")."""
        return wording_diff(self.present, self.question)

    def sentences(self) -> list[str]:
        """Say whether the examples help, by how much, and at what cost."""
        examples, key = counted(self.added, "example"), self.present.key
        if self.tried is None:
            return [f"“{key}” stays as it is. {self.reason}"]
        measured = f"Tested on labels that the examples were not chosen from. {self.tried.summary()}"
        if not self.improved:
            return [f"“{key}” stays as it is. {self.reason or f'{examples} were not shown to help.'}", measured]
        return [f"“{key}” is better with {examples}.", measured, self.tried.cost_words()]

    def document(self) -> dict[str, Any]:
        """Give its part of the JSON of `batteries improve`. Only a wording that is proposed has a diff."""
        document = {"improved": self.improved, "examples": self.added, "summary": " ".join(self.sentences())}
        if tried := self.tried:
            document |= msgspec.structs.asdict(tried.gain)
            document |= {"extra_tokens": tried.extra_tokens, "extra_cost_per_million": tried.extra_cost}
        return document | {"diff": self.diff if self.improved else []}


@dataclass(frozen=True, eq=False)
class Proposal:
    """A wording with typical examples, not yet tested."""

    #: The labels that it is made from.
    rewording: Rewording
    draft: Question
    #: For each fifth of the records, the wording that the same method makes of the other four.
    folds: list[Part]

    @property
    def obstacle(self) -> str | None:
        """Why there is nothing to test, if so."""
        if len(self.folds) < _FOLDS:
            return f"It takes at least {_FOLDS} different labelled records that are not examples yet."
        if self.draft == self.rewording.question:
            return f"No example can be added: an answer has at most {MAX_EXAMPLES}, and all must fit the token budget."
        return None

    def estimate(self, cache: AnswerCache | None) -> Estimate:
        """Foretell the most that the test would send to a server."""
        return self.rewording.estimate_parts([*self.folds, Part(self.draft, np.arange(len(self.rewording)))], cache)

    def test(
        self,
        backend: Backend,
        on_progress: OnProgress | None = None,
        stop: Event | None = None,
        significance: float = SIGNIFICANT,
    ) -> Improvement:
        """Cross-validate the examples on a backend, and if they help, confirm the draft itself on the other records.

        Holding labels out for good would cost a question with many options the examples that it needs most. Raises
        RunStopped as `Rewording.try_draft` does.
        """
        rewording, present = self.rewording, self.rewording.question
        if reason := self.obstacle:
            return Improvement(present, self.draft, False, None, reason)
        others, so_far = len(rewording.unquoted(self.draft)), 0

        def validating(done: int, total: int) -> None:
            nonlocal so_far
            so_far = done
            if on_progress:
                on_progress(done, total + others)

        def confirming(done: int, total: int) -> None:
            if on_progress:
                on_progress(so_far + done, so_far + total)

        tried = rewording.try_parts(self.draft, self.folds, backend, validating, stop)
        improved, reason, cost = tried.gain.is_better and tried.gain.p_value <= significance, "", tried.cost
        if tried.gain.is_better and not improved:
            reason = "With several questions tested at once, a gain of this size could be chance."
        if improved and others:
            confirmed = rewording.try_draft(self.draft, backend, confirming, stop)
            cost += confirmed.cost
            if confirmed.gain.broken > confirmed.gain.fixed:
                counts = f"fixes {confirmed.gain.fixed:,} and breaks {confirmed.gain.broken:,}"
                improved, reason = False, f"Examples help on the whole, but this very wording {counts}."
        return Improvement(present, self.draft, improved, tried, reason, cost)


def propose(rewording: Rewording, *, token_budget: int = TOKEN_BUDGET, embed: Embed | None = None) -> Proposal:
    """Choose examples for a question, beside those that it has. No backend is asked.

    `embed` is by default the local embedding model, which is downloaded on first use.
    """
    if token_budget < 1:
        raise BadInput("The token budget must be at least 1.")
    rewording, examples = _to_learn_from(rewording)
    families = np.unique(rewording.families, return_inverse=True)[1]
    if families.max(initial=0) < _FOLDS - 1:
        return Proposal(rewording, rewording.question, [])
    chooser = _Chooser(rewording, examples, token_budget, embed or embedding.load().vectors)
    fold = families % _FOLDS
    folds = [Part(chooser.draft(np.flatnonzero(fold != n)), np.flatnonzero(fold == n)) for n in range(_FOLDS)]
    return Proposal(rewording, chooser.draft(np.arange(len(rewording))), folds)


def _to_learn_from(rewording: Rewording) -> tuple[Rewording, list[Example]]:
    """Keep up to MAX_LABELS records that can be sent and are not examples yet, and give each as an example."""
    if len(rewording) > _MAX_GROUPED:
        drawn = np.random.default_rng(0).choice(len(rewording), _MAX_GROUPED, replace=False)
        rewording = rewording.take(np.sort(drawn))
    rewording = rewording.take(rewording.unquoted(rewording.question))
    examples: dict[int, Example] = {}
    # In the order of their hashes, families are shuffled and whole. The half that the app would seal comes last.
    for position in np.lexsort((rewording.families, held_out(rewording.families))).tolist():
        with suppress(BadInput):  # it lacks a field, so it cannot be asked about either
            examples[position] = example_from(rewording.battery, rewording.records, position)
        if len(examples) == MAX_LABELS:
            break
    positions = sorted(examples)
    return rewording.take(np.array(positions, np.intp)), [examples[position] for position in positions]


class _Chooser:
    """Makes a wording of any part of the labelled records."""

    def __init__(self, rewording: Rewording, examples: list[Example], budget: int, embed: Embed) -> None:
        self._question, self._labels, self._examples = rewording.question, rewording.labels, examples
        self._members = member_ids(self._question)
        texts = list(map(text_of, examples))
        self._vectors = embed(texts)
        self._texts = encode(["".join(text.casefold().split()) for text in texts])[1]
        self._is_blank = np.array([not text.strip() for text in texts])
        # One more, for the comma and the rounding, since the budget is a ceiling.
        self._costs = np.array([tokens_of(example) + 1 for example in examples])
        given = (list(map(text_of, examples_of(self._question, member))) for member in self._members)
        self._given = [embed(found) if found else self._vectors[:0] for found in given]
        longest_state = OVERHEAD_TOKENS + int(self._costs.max())
        room = MAX_TOKENS_WITH_ONE_QUESTION - longest_state - tokens_of(self._question.body)
        self._budget = max(min(budget, room) - _FRAME_TOKENS * len(np.unique(self._labels)), 0)

    def draft(self, positions: Rows) -> Question:
        """Add the typical ones of some records. A text that has two different labels is an example of neither."""
        pairs = np.unique(np.column_stack([self._texts[positions], self._labels[positions]]), axis=0)
        disputed = np.bincount(pairs[:, 0])[self._texts[positions]] > 1
        rows = positions[~disputed & ~self._is_blank[positions]]
        chosen = typical_examples(
            self._vectors[rows],
            self._labels[rows],
            self._costs[rows],
            self._given,
            max_examples=MAX_EXAMPLES,
            budget=self._budget,
        )
        examples = {
            member: [*examples_of(self._question, member), *(self._examples[row] for row in rows[found])]
            for member, found in zip(self._members, chosen, strict=True)
            if found
        }
        return set_examples(self._question, examples)


def _count_examples(question: Question) -> int:
    return sum(map(len, all_examples(question).values()))


@dataclass(frozen=True, eq=False)
class Improved:
    """The outcome of improving a battery."""

    #: With each wording that was shown to be better. If none was, it is the battery as it was given.
    battery: Battery
    #: By question key.
    questions: dict[str, Improvement]

    @property
    def improved(self) -> bool:
        return any(each.improved for each in self.questions.values())

    @property
    def cost(self) -> float:
        """What the tests were billed for, in dollars."""
        return sum(each.cost for each in self.questions.values())

    @property
    def notes(self) -> list[str]:
        """What must be known beside the figures."""
        notes = caveats(each.tried.source for each in self.questions.values() if each.tried)
        if self.improved:
            notes += [EXAMPLES_NOTICE, _USED_UP]
        return notes

    def document(self) -> dict[str, Any]:
        """Give the JSON of `batteries improve`."""
        questions = {key: each.document() for key, each in self.questions.items()}
        return {"improved": self.improved, "questions": questions, "cost": self.cost, "notes": self.notes}


def rewordings_of(battery: Battery, records: Records, key: str | None = None) -> list[Rewording]:
    """Open the question with a key, or else each that has open labels and can be asked by itself."""
    labels = labels_of(battery, records)
    if key is not None and key not in battery.by_key:
        raise BadInput(f"{battery.name} has no question “{key}”. It has {', '.join(battery.by_key)}.")
    wanted = [battery.by_key[key]] if key is not None else [q for q in battery.questions if not obstacle(battery, q.id)]
    if ambiguous := next((label for label in labels.unmatched if label.ambiguous and label.subject in wanted), None):
        raise BadInput(f"{ambiguous} Say which with --score-numbers.")
    if key is None:
        wanted = [question for question in wanted if len(open_label_rows(records, labels, question.id))]
    if not wanted:
        raise BadInput("No question has open labels to learn from. Add a column that is named after its key.")
    return [Rewording.open(battery, records, labels, question.id) for question in wanted]


def improve(proposals: Sequence[Proposal], backend: Backend, on_progress: OnProgress | None = None) -> Improved:
    """Test proposals for questions of one battery, and keep those that help. They share one chance of a false gain."""
    battery, found = proposals[0].rewording.battery, {}
    significance = SIGNIFICANT / max(sum(not proposal.obstacle for proposal in proposals), 1)
    for proposal in proposals:
        found[proposal.draft.key] = proposal.test(backend, on_progress, significance=significance)
    better = {each.question.id: each.question for each in found.values() if each.improved}
    if better:
        battery = battery.replace(questions=[better.get(question.id, question) for question in battery.questions])
        for proposal in proposals:
            battery = learning_from(battery, proposal.rewording.records)
    return Improved(battery, found)
