"""All that is fixed before an attempt reads a tested label: the records, the candidates and the risk."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from batteries.analysis.certificate import Limits, obstacle
from batteries.analysis.slices import Slicing, groups_by
from batteries.analysis.tuning import looks
from batteries.analysis.tuning.counting import Counts, Sample
from batteries.analysis.tuning.fits import Fit
from batteries.analysis.tuning.forecast import Forecast, Prospect
from batteries.analysis.tuning.guide import guide
from batteries.analysis.tuning.label_split import LabelSplit, Supply, pool_size, split_labels
from batteries.analysis.tuning.looks import Look
from batteries.analysis.tuning.search import Frontier, harm_under, search
from batteries.analysis.tuning.sequence import p_values
from batteries.analysis.tuning.space import Freedom, freedom, unlocked
from batteries.base.arrays import Mask, Rows
from batteries.base.ids import fingerprint
from batteries.base.memo import Memoized, derived
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.split import Hashes
from batteries.design.policy import Answer, Decision, find
from batteries.engine.study import Study

# A forecast from fewer labels than this never stops a test.
MIN_LABELS, _HOPELESS = 50, 0.005
# Copies are mentioned once they make the labels seem this many times as many.
_NOTABLE = 1.1
#: The scope of the records' split and the candidates, which another error limit mostly leaves alone.
_CANDIDATES = "candidates"


@dataclass(frozen=True, eq=False)
class Trial(Memoized):
    """One attempt, not yet made. `study` must have its sealed labels."""

    study: Study
    decision: Decision
    limits: Limits
    locked: Collection[str] = ()
    #: The column in each of whose groups the limits are to hold.
    by: str | None = None
    #: Every look on record, oldest first.
    earlier: Sequence[Look] = ()
    #: Thresholds that stay, each with the name of the other decision whose certificate rests on it.
    protected: Mapping[str, str] = field(default_factory=dict)
    #: The number of settings among which these same labels may have chosen those.
    alternatives: int = 1
    #: The uncertified settings on record.
    fits: Sequence[Fit] = ()

    def at(self, error: float) -> "Trial":
        """Give the same attempt at another error limit."""
        other = replace(self, limits=self.limits.replace(error=error))
        same_pool = len(self.study) <= pool_size(max(error, self.limits.error))
        if self.limits.missed is None and (same_pool or pool_size(error) == pool_size(self.limits.error)):
            return other.sharing(self, _CANDIDATES)
        return other

    @cached_property
    def obstacle(self) -> str | None:
        """Why more labels would not let the decision be certified, if so."""
        study, name = self.study, self.decision.name
        unlocked(study.battery, self.decision, self.locked)
        if reason := obstacle(study):
            return reason
        if not any(outcome.automatic for outcome in self.decision.outcomes):
            return f"Every outcome of “{name}” is handed to a person, so there is nothing to certify."
        if study.inputs.lacking(self.decision).all():
            return f"No {study.noun} has all the answers and fields that “{name}” reads."
        values, read = study.battery.policy.values, study.battery.policy.thresholds_of(self.decision)
        for fit in self.fits:
            if fit.after.keys() & set(read) and fit.is_in(values) and fit.has_read(self._used_texts):
                return fit.objection()
        return None

    @derived(_CANDIDATES)
    def supply(self) -> Supply:
        return Supply.of(self.study, self.decision, pool_size(self.limits.error), self.by, self.earlier)

    @derived(_CANDIDATES)
    def series(self) -> list[Look]:
        """The earlier looks that share this one's risk."""
        texts = np.unique(self.supply.pool.texts[self.supply.eligible]) if self.earlier else np.empty(0, np.uint64)
        same = looks.at_decision(self.earlier, self.decision, self.study.battery)
        return looks.series_of(same, self._design, self.source, texts, self.limits.error)

    @derived(_CANDIDATES)
    def slicing(self) -> Slicing:
        return groups_by(self.study, self.by) if self.by else Slicing([""], np.zeros(len(self.study), np.intp))

    @derived(_CANDIDATES)
    def split(self) -> LabelSplit:
        return self.split_of(self.supply)

    def split_of(self, supply: Supply) -> LabelSplit:
        """Split these labels, or imagined ones, as this attempt would."""
        free = unlocked(self.study.battery, self.decision, [*self.locked, *self.protected])
        return split_labels(supply, len(free), self.slicing.codes[supply.pool.rows], is_first=not self.series)

    @derived(_CANDIDATES)
    def thresholds(self) -> Freedom:
        return freedom(self.study, self.decision, [*self.locked, *self.protected], self.split.usable)

    @derived(_CANDIDATES)
    def _guide(self) -> Sample:
        return guide(self.study, self.decision, self.split.ordering, self.split.usable)

    @derived(_CANDIDATES)
    def frontier(self) -> Frontier:
        return search(self._guide, self.thresholds.free, harm_under(self.limits))

    @derived(_CANDIDATES)
    def groups(self) -> dict[str, Mask]:
        """The records of each group, by name. A group of which no candidate automates any needs no bound."""
        every = {name: self.slicing.codes == code for code, name in enumerate(self.slicing.names)}
        if not self.by:
            return every
        pool, unjudged = self.supply.pool.rows, np.zeros(len(self.study), bool)
        answers = Sample.labelled(self.study, self.decision, pool, unjudged)
        counts = {name: answers.within(rows).count(self.frontier.settings) for name, rows in every.items()}
        return {name: rows for name, rows in every.items() if counts[name].automated.any()} or every

    def count(self, rows: Rows, *, judged: bool = True) -> list[Counts]:
        """Count what each candidate does to some rows, in each group. Unless `judged`, no label is read."""
        sample = Sample.labelled(self.study, self.decision, rows, np.full(len(self.study), judged))
        return [sample.within(group).count(self.frontier.settings) for group in self.groups.values()]

    @derived(_CANDIDATES)
    def expected(self) -> list[Counts]:
        """Each group's counts on the records that order the candidates, as the guide judges them."""
        if not self.by:
            return [self.frontier.counts]
        return [self._guide.within(group).count(self.frontier.settings) for group in self.groups.values()]

    def forecast_from(self, labelled: Mask) -> Forecast:
        """Forecast from the answers and some records' labels, which weigh only as much as their distinct texts."""
        pool = self.supply.pool
        chosen = labelled[pool.rows]
        distinct = len(np.unique(pool.conversations[chosen & pool.first])) / max(int(chosen.sum()), 1)
        rows = pool.rows[chosen]
        # Several thresholds can step round the few mistakes that the search saw. One cannot.
        unfitted = 1 - self.split.usable[rows].mean() if len(self.thresholds.free) > 1 and len(rows) else 1
        return Forecast(self.expected, [counts.times(distinct) for counts in self.count(rows)], unfitted)

    @derived(_CANDIDATES)
    def forecast(self) -> Forecast:
        return self.forecast_from(self.split.usable)

    def sizes(self, split: LabelSplit) -> list[float]:
        """Give how many records of each group a test stands for, those that the queue passed over included."""
        eligible = self.supply.pool.rows[self.supply.eligible]
        return [
            group[split.tested].sum() * (1 + group[split.passed_over].sum() / max(group[eligible].sum(), 1))
            for group in self.groups.values()
        ]

    def share(self, size: int) -> float:
        """Give the share of the risk that a test of so many records would have."""
        return looks.share_of(self.series, size, self.limits.error)

    def risk(self, size: int) -> float:
        """Give the chance of a false certificate that a test of so many records may take."""
        return self.share(size) * (1 - self.limits.confidence) / self.alternatives

    @cached_property
    def tested_limits(self) -> Limits:
        error = looks.tested_limit(self.series, self.limits.error)
        return self.limits if error == self.limits.error else self.limits.replace(error=error)

    @cached_property
    def prospect(self) -> Prospect:
        return self.forecast.prospect(self.sizes(self.split), self.tested_limits, self.risk(len(self.split.tested)))

    @cached_property
    def hopeless(self) -> str | None:
        """Why the test is not worth its labels and its risk, if so. No tested label decides this."""
        split, noun = self.split, self.study.noun
        if not len(split.used):
            return self._why_no_labels()
        flawless = [
            replace(counts, scored=counts.automated, due=counts.decided - counts.automated)
            for counts in self.count(split.tested, judged=False)
        ]
        tested = counted(len(split.tested), f"independent {noun}")
        if p_values(flawless, self.tested_limits).min() >= self.risk(len(split.tested)):
            return f"No result could pass: {tested} cannot show that, even if none is wrong.{self.handicaps}"
        if np.count_nonzero(split.usable) >= MIN_LABELS and self.prospect.chance < _HOPELESS:
            return f"Going by the other labels, a test of {tested} has almost no chance.{self.handicaps}"
        return None

    def _why_no_labels(self) -> str:
        noun = self.study.noun
        if labelled := int(np.count_nonzero(self.supply.labelled)):
            return (
                f"None of the {counted(labelled, f'labelled {noun}')} is a fair test: their labels were not random, "
                "or were seen before the last change to wording or rules."
            )
        return f"No answered {noun} has the labels that “{self.decision.name}” needs."

    @property
    def handicaps(self) -> str:
        """Sentences, each after a space, on why the labels show less than their number suggests."""
        pool, eligible, sentences = self.supply.pool, self.supply.eligible, []
        texts = np.count_nonzero(eligible & pool.first)
        if np.count_nonzero(eligible) > _NOTABLE * texts:
            sentences += ["Copies count once."]
        if self.split.longest > 1 or texts > _NOTABLE * len(np.unique(pool.conversations[eligible & pool.first])):
            sentences += [f"The {self.parts} count as one at most."]
        if self.series:
            sentences += [f"After {counted(len(self.series), 'earlier attempt')}, the test is much stricter."]
        return "".join(f" {sentence}" for sentence in sentences)

    @property
    def parts(self) -> str:
        """The words for rows that may be wrong together."""
        return "items of a list" if self.study.run.of_items else "turns of a conversation"

    @cached_property
    def test(self) -> str:
        """A fingerprint of all that decides the result, whatever the order of the records."""
        study, pool, battery = self.study, self.supply.pool, self.study.battery
        chosen = np.flatnonzero(self.supply.eligible | self.supply.passed_over)
        chosen = chosen[np.argsort(pool.texts[chosen], kind="stable")]
        rows, truth = pool.rows[chosen], study.truth[self.decision.id]
        read = {answer.question for answer in find(Answer, tuple(battery.policy.behind(self.decision)))}
        answers = [study.columns[question.id].matrix[rows, :2] for question in battery.questions if question.id in read]
        digest = hashlib.sha256()
        about = pool.texts[chosen], pool.conversations[chosen], np.array(self.slicing.names)[self.slicing.codes[rows]]
        for column in (*about, truth.right[rows], truth.misread[rows], *answers):
            digest.update(column.tobytes())
        asked = [self.decision.name, self.limits.model_dump(), sorted(set(self.locked)), self.by]
        return fingerprint([self._design, self.source, *asked, digest.hexdigest()])

    def look(self, *, passed: bool) -> Look:
        """Describe the attempt for those that follow it."""
        values, size = self.study.battery.policy.values, len(self.split.tested)
        return Look(
            series=self.series[0].series if self.series else self.test,
            test=self.test,
            decision=(self.decision.id, self.decision.name),
            error=self.limits.error,
            passed=passed,
            size=size,
            design=self._design,
            wording=self.study.battery.wording_fingerprint,
            source=self.source,
            texts=self._used_texts,
            kept={name: values[name] for name in self.thresholds.kept},
        )

    @property
    def _used_texts(self) -> Hashes:
        pool = self.supply.pool
        return np.unique(pool.texts[np.searchsorted(pool.rows, self.split.used)])

    @property
    def _design(self) -> str:
        return provenance.design(self.study.battery)

    @property
    def source(self) -> str:
        """The fingerprint of the backend and model that answered."""
        return fingerprint(self.study.run.sources)
