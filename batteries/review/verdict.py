"""One verdict on an experiment in production, for the Monitor page and `batteries check` alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from batteries.base.words import counted, out_of
from batteries.data.answers import Source, caveats
from batteries.review import periods as counts
from batteries.review.audit import Result, wrong_among
from batteries.review.drift import FALSE_ALARMS, TOLERANCE, Alarm, find_alarms, independent_records
from batteries.review.periods import NO, YES, Key, Period, Reference, pooled

State = Literal["holding", "drifted", "limit broken", "too little to say"]
#: With fewer independent records than this, even a large shift would often go unseen.
_ENOUGH = 100


@dataclass(frozen=True, eq=False)
class Verdict:
    """How an experiment stands at the end of its logs."""

    reference: Reference
    #: In order, with those that have only lines which were left out.
    logged: Sequence[Period]
    audit: Sequence[Result] = ()
    false_alarms: float = FALSE_ALARMS
    tolerance: float = TOLERANCE

    @cached_property
    def periods(self) -> list[Period]:
        return [period for period in self.logged if period.counts[counts.ROWS]]

    @cached_property
    def total(self) -> Period:
        return pooled(self.logged)

    @cached_property
    def history(self) -> list[Alarm]:
        """The alarms that stood at the end of each period."""
        return find_alarms(self.reference, self.periods, self.false_alarms, self.tolerance) if self.periods else []

    @cached_property
    def alarms(self) -> list[Alarm]:
        """Those that stand now, the gravest first."""
        return [alarm for alarm in self.history if alarm.last is self.periods[-1]]

    @cached_property
    def past(self) -> list[Alarm]:
        """For each thing whose alarm has ended, the clearest one that it raised."""
        clearest = {(alarm.key, alarm.rise): alarm for alarm in reversed(self.history)}
        standing = {(alarm.key, alarm.rise) for alarm in self.alarms}
        return [
            alarm
            for alarm in self.history
            if clearest[about := (alarm.key, alarm.rise)] is alarm and about not in standing
        ]

    @property
    def findings(self) -> list[str]:
        """All that is wrong now, the gravest first."""
        return [*(str(result) for result in self.audit if result.broken), *map(str, self.alarms)]

    @cached_property
    def state(self) -> State:
        if any(result.broken for result in self.audit) or any(alarm.broken for alarm in self.alarms):
            return "limit broken"
        if self.alarms:
            return "drifted"
        is_enough = self.periods and independent_records(self.periods)[:, -1].max() >= _ENOUGH
        return "holding" if is_enough else "too little to say"

    @property
    def reason(self) -> str:
        noun, size = self.reference.level.noun, self.total.counts[counts.ROWS]
        if self.findings:
            return self.findings[0]
        if not size:
            return "No line of the logs is of this experiment." if self.logged else "No log has been added."
        seen = f"{counted(size, noun)}, up to {self.periods[-1].name}"
        if self.state != "holding":
            return f"The logs have {seen}. It takes {_ENOUGH} recent ones, copies aside, to see a shift."
        return f"The logs have {seen}. The latest show no shift in outcomes, picks, confidence, failures or model."

    @property
    def notes(self) -> list[str]:
        """What the verdict does not cover."""
        return list(self._notes())

    def _notes(self) -> Iterator[str]:
        total, noun = self.total, self.reference.level.noun
        yield from caveats(map(Source, total.of(counts.BACKEND)))
        for fingerprint, lines in list(total.of(counts.LEFT_OUT, counts.OTHER_EXPERIMENT).items())[:5]:
            yield f"Left out: {counted(lines, 'line')} of another experiment, {fingerprint}."
        if lines := sum(total.of(counts.LEFT_OUT, counts.OTHER_WORDING).values()):
            yield f"Left out: {counted(lines, 'line')} with answers to other wording, options or fields."
        if lines := sum(total.of(counts.LEFT_OUT, counts.NO_ITEMS).values()):
            yield f"Left out: {counted(lines, 'line')} without text. This battery's answers cannot be read without it."
        if self.periods and self.logged[-1] is not self.periods[-1]:
            yield f"No line after {self.periods[-1].name} is of this experiment. Is it still the one in production?"
        if self.periods and (causes := self.periods[-1].of(counts.CAUSE)):
            yield f"The commonest cause of failure in {self.periods[-1].name}: {max(causes, key=causes.__getitem__)}"
        if lines := total.counts[counts.TEXTLESS]:
            yield f"Logged without text, and so counted but never audited: {counted(lines, 'line')}."
        if picked := total.counts[Key(counts.PICKED, "", YES)]:
            yield f"The labels of {counted(picked, noun)} are not random, and are left out."
        if self.periods and self.reference.other_server != (YES in total.of(counts.SERVER)):
            side, other = ("experiment", "log") if self.reference.other_server else ("log", "experiment")
            yield f"The {side}'s answers came through a server other than TypeSafe's, but the {other} names none."

    @property
    def decisions(self) -> list[str]:
        """Say of each decision how much it automated, and what the logs' own labels show."""
        lines = []
        for decision in self.reference.level.battery.policy.decisions if self.periods else ():
            judged, automated = self.total.of(counts.ERROR, decision.name), self.total.automated(decision)
            wrong = judged.get(YES, 0)
            mistakes = wrong_among(wrong, wrong + judged.get(NO, 0)) if judged else "no labels in the log"
            lines.append(
                f"“{decision.name}”: {out_of(automated, self.total.counts[counts.ROWS])} automated, and {mistakes}."
            )
        return lines
