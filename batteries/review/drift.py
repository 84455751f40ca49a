"""Where production differs from an experiment: one-sided tests that share one chance of a false alarm, for ever."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from batteries.analysis.certificate import as_percent
from batteries.analysis.sequential import shares
from batteries.base.arrays import Floats, Mask
from batteries.base.errors import BadInput
from batteries.base.words import counted, out_of, p_value
from batteries.review import periods as counts
from batteries.review.periods import YES, Key, Period, Reference

FALSE_ALARMS, TOLERANCE = 0.01, 0.02
#: Each period is tested by itself, and together with those before it: this many in all.
WINDOWS = (1, 2, 4, 7, 14, 28)
#: The first period has half of the chance of a false alarm, and this many more share half of the rest.
_HORIZON = 50
#: In standard errors: a shift that is worth an exact test, and a return that ends an alarm.
_WORTH_TESTING, _RETURNED = 2, 3


@dataclass(frozen=True)
class Alarm:
    """One thing that is not as it was frozen, in a run of periods."""

    #: The class of records that it is about.
    key: Key
    finding: str
    first: Period
    last: Period
    p: float = 0.0
    #: Whether there are more such records than there should be, and whether that breaks a certified limit.
    rise: bool = True
    broken: bool = False

    @property
    def when(self) -> str:
        return self.last.name if self.first is self.last else f"{self.first.name} to {self.last.name}"

    def __str__(self) -> str:
        return f"{self.finding}. Seen: {self.when}{f'; p {p_value(self.p)}' if self.p else ''}."


class _Test(NamedTuple):
    key: Key
    rise: bool
    #: The experiment's count and what that is a share of, or else a certified limit.
    part: int
    whole: int
    limit: float | None = None


def check_settings(false_alarms: float, tolerance: float) -> None:
    if not 0 < false_alarms < 1 or not 0 <= tolerance < 1:
        raise BadInput("The chance of a false alarm and the tolerance are shares below 1: 0.01 stands for 1%.")


def find_alarms(
    reference: Reference, periods: Sequence[Period], false_alarms: float = FALSE_ALARMS, tolerance: float = TOLERANCE
) -> list[Alarm]:
    """List the alarms that stood at the end of each period, the gravest first.

    `false_alarms` bounds the chance that records like the experiment's ever raise one, in any number of periods. A
    share that has moved by no more than `tolerance` is never drift, however many records show it.
    """
    alarms = [*_changes(reference, periods), *_shifts(reference, periods, false_alarms, tolerance)]
    # A shift in outcomes comes after those that may have caused it, and a fall after the rise that it makes room for.
    return sorted(alarms, key=lambda each: (not each.broken, not each.rise, each.key.kind == counts.OUTCOME, each.p))


def independent_records(periods: Sequence[Period]) -> Floats:
    """Give, by window and by its last period, how many independent records it is worth: Kish's effective size."""
    rows, squares, recurring = _windows([p.capped for p in periods], [counts.ROWS, counts.SQUARES, counts.RECURRING])
    spanned = np.minimum(np.array(WINDOWS)[:, None], np.arange(len(periods)) + 1)
    # At worst, a message that has been in another period is in every one of the window.
    size: Floats = rows**2 / np.maximum(squares + np.where(spanned > 1, spanned + 1, 1) * recurring, 1)
    return size


def _changes(reference: Reference, periods: Sequence[Period]) -> Iterator[Alarm]:
    """Find what chance cannot explain, even in one record: another model, and other rules."""
    noun = reference.level.noun
    for period in periods:
        for key, number in period.counts.items():
            some = counted(number, noun)
            if key.kind == counts.MODEL and reference.models and key.member not in ("", *reference.models):
                finding = f"The model is {key.member}, not {', '.join(reference.models)}, for {some}"
                yield Alarm(key, finding, period, period)
            elif key.kind == counts.OVERRULED:
                finding = f"Production decided “{key.subject}” by other rules or thresholds, for {some}"
                yield Alarm(key, finding, period, period)


def _tests(reference: Reference) -> Iterator[_Test]:
    wholes = _with_wholes(reference.frozen.counts)
    for key, part in reference.counts:
        whole, limits = wholes[key._replace(member=_WHOLE)], reference.limits.get(key.subject)
        if key.kind in (counts.PICK, counts.OUTCOME):
            yield from (_Test(key, rise, part, whole) for rise in (True, False) if whole)
        elif key.member != YES:
            continue
        elif limits and key.kind in (counts.ERROR, counts.MISSED, counts.REVIEW):
            if (limit := getattr(limits, key.kind)) is not None:
                yield _Test(key, True, 0, 1, limit)
        elif whole and key.kind in (counts.FAILED, counts.DOUBT, *([] if reference.has_picked else [counts.ERROR])):
            yield _Test(key, True, part, whole)


#: Stands for all of a subject's members. No name has this character.
_WHOLE = "\0"


def _with_wholes(found: Counter[Key]) -> Counter[Key]:
    totals = found.copy()
    for key, number in found.items():
        totals[Key(key.kind, key.subject, _WHOLE)] += number
    return totals


def _windows(by_period: Sequence[Counter[Key]], keys: Sequence[Key]) -> Floats:
    """Sum some counts, by key, window and last period."""
    table = np.array([[0, *(found[key] for found in by_period)] for key in keys], float).cumsum(axis=1)
    ends = np.arange(len(by_period)) + 1
    sums: Floats = table[:, None, ends] - table[:, np.maximum(ends - np.array(WINDOWS)[:, None], 0)]
    return sums


def _shifts(reference: Reference, periods: Sequence[Period], false_alarms: float, tolerance: float) -> Iterator[Alarm]:
    """Test each share. A shift must show both in all the records, and when copies count for less."""
    tests = list(_tests(reference))
    keys = [test.key for test in tests] + [test.key._replace(member=_WHOLE) for test in tests]
    every = np.split(_windows([_with_wholes(period.counts) for period in periods], keys), 2)
    capped = _windows([_with_wholes(period.capped) for period in periods], keys)
    [rows] = _windows([period.capped for period in periods], [counts.ROWS])
    discounted = np.split(capped * independent_records(periods) / np.maximum(rows, 1), 2)
    # The experiment does not say which of its items are of one list. They are taken to be as many as in production.
    lists = sum(p.counts[counts.LINES] for p in periods) / max(sum(p.counts[counts.ROWS] for p in periods), 1)

    distinct = np.array([0, *WINDOWS[:-1]])[:, None] <= np.arange(len(periods))
    level = false_alarms * shares(len(periods), _HORIZON) / distinct.sum(axis=0) / len(tests)
    for test, part, whole, some_part, some_whole in zip(tests, *every, *discounted, strict=True):
        p = _p_values(test, part, whole, 1, tolerance, distinct)
        p = np.maximum(p, _p_values(test, some_part, some_whole, min(lists, 1), tolerance, p <= level))
        for end in np.flatnonzero(p.min(axis=0) <= level).tolist():
            window = int(p[:, end].argmin())
            finding = _finding(reference, test, int(part[window, end]), int(whole[window, end]))
            first, least = periods[max(end + 1 - WINDOWS[window], 0)], max(float(p[window, end]), 1e-300)
            yield Alarm(test.key, finding, first, periods[end], least, test.rise, test.limit is not None)


def _p_values(test: _Test, part: Floats, whole: Floats, weight: float, tolerance: float, wanted: Mask) -> Floats:
    """Test a share in some windows, by Fisher's test against the experiment or a binomial test against a limit.

    `weight` is what each of the experiment's records counts for. A window whose shift has since ended gets 1.
    """
    before = test.part / test.whole if test.limit is None else test.limit
    if not test.rise:
        part, before = whole - part, 1 - before
    with np.errstate(divide="ignore", invalid="ignore"):
        share = part / whole
        middle = (share + before) / 2
        wanted = wanted & (share - before > (tolerance if test.limit is None else 0))
        wanted &= share - before > _WORTH_TESTING * np.sqrt(middle * (1 - middle) / whole)
        for shorter in range(len(WINDOWS) - 1):
            fallen = share - share[shorter] > _RETURNED * np.sqrt(share * (1 - share) / whole[shorter])
            wanted[shorter + 1 :] &= ~(fallen & (share[shorter] < middle))[shorter + 1 :]
    p = np.ones(part.shape)
    if wanted.any():
        from scipy.stats import binom, hypergeom  # it takes a second to import, and most checks find no shift to test

        found, size, frozen = np.rint(part[wanted]), np.rint(whole[wanted]), np.ceil(test.whole * weight)
        if test.limit is None:
            p[wanted] = hypergeom.sf(found - 1, size + frozen, found + np.rint(before * frozen), size)
        else:
            p[wanted] = binom.sf(found - 1, size, test.limit)
    return p


def _finding(reference: Reference, test: _Test, part: int, whole: int) -> str:
    (kind, subject, member), noun = test.key, reference.level.noun
    now, then = out_of(part, whole), out_of(test.part, test.whole)
    if test.limit is not None:
        return broken_limit(kind, subject, test.limit, now, noun)
    if kind == counts.FAILED:
        return f"More {noun}s failed or have no answer: {now}, against {then}"
    if kind == counts.ERROR:
        return f"More automated {noun}s of “{subject}” are wrong: {now}, against {then}"
    if kind == counts.DOUBT:
        cut = reference.cuts[subject]
        return f"The model is less sure of “{subject}”: its confidence is below {cut:.2f} in {now}, and was in {then}"
    return f"“{subject}” has drifted: {member} is {now}, and was {then}"


def broken_limit(kind: str, decision: str, limit: float, how_many: str, noun: str) -> str:
    """Say that one of a certificate's limits is broken."""
    what = {
        counts.ERROR: f"automated {noun}s are wrong",
        counts.MISSED: f"{noun}s that need a person are automated",
        counts.REVIEW: f"{noun}s go to a person",
    }
    return f"The limit of {as_percent(limit)} on “{decision}” is broken: {how_many} {what[kind]}"
