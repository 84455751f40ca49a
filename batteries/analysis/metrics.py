"""Statistics over arrays of labelled answers. SciPy is left out: importing it takes longer than most reports."""

import math

import numpy as np
from msgspec import Struct

from batteries.base.arrays import Codes, Floats, Mask, Rows

_Z_95 = 1.959963984540054
BINS = 10


class Bin(Struct, frozen=True):
    """One bin of a reliability diagram. It holds the probabilities above `low`, up to and including `high`."""

    low: float
    high: float
    records: int
    #: The mean probability, and the share of records for which it came true.
    predicted: float
    observed: float


class Gate(Struct, frozen=True):
    """What is left when only answers with at least this confidence are kept."""

    confidence: float
    kept: int
    wrong: int


def share(part: int, whole: int) -> float | None:
    """Divide, or give None if there is nothing to take a share of."""
    return part / whole if whole else None


def wilson(part: int, whole: int) -> tuple[float, float] | None:
    """Give Wilson's 95% score interval for a share of independent records."""
    if not whole:
        return None
    middle = (part + _Z_95**2 / 2) / (whole + _Z_95**2)
    half = _Z_95 * math.sqrt(part * (whole - part) / whole + _Z_95**2 / 4) / (whole + _Z_95**2)
    return (middle - half if part else 0.0), (middle + half if part < whole else 1.0)


def crosstab(down: Codes, across: Codes, size: int) -> Rows:
    """Count how often each pair of codes occurs. Negative codes count from the end, as they do in an index."""
    pairs = down.astype(np.intp) % size * size + across % size
    return np.bincount(pairs, minlength=size * size).reshape(size, size)


def bin_of(probability: Floats) -> Rows:
    """Find each probability's bin in a reliability diagram."""
    return np.searchsorted(np.arange(1, BINS) / BINS, probability)


def reliability(probability: Floats, happened: Mask) -> list[Bin]:
    """Give the bins that hold records, out of ten equal ones that are closed above. The first includes 0."""
    bins = bin_of(probability)
    sizes, predicted, observed = (np.bincount(bins, weights).tolist() for weights in (None, probability, happened))
    return [
        Bin(index / BINS, (index + 1) / BINS, size, predicted[index] / size, observed[index] / size)
        for index, size in enumerate(sizes)
        if size
    ]


def calibration_error(bins: list[Bin]) -> float | None:
    """Give the ECE: the mean gap between predicted and observed, with each bin weighted by its records."""
    records = sum(each.records for each in bins)
    return sum(each.records * abs(each.predicted - each.observed) for each in bins) / records if records else None


def squared_errors(probabilities: Floats, labels: Codes) -> Floats:
    """Give each record's Brier score: summed over the options, so from 0 to 2."""
    of_label = probabilities[np.arange(len(labels)), labels]
    errors: Floats = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * of_label + 1
    return errors


def gates(confidence: Floats, wrong: Mask) -> list[Gate]:
    """Trace error against coverage, from strict to loose, at each step of 0.01 that lets more records through."""
    steps = np.arange(101) / 100
    highest = np.searchsorted(steps, confidence, side="right") - 1
    added, mistakes = (np.bincount(found, minlength=len(steps))[::-1] for found in (highest, highest[wrong]))
    columns = (column[added > 0].tolist() for column in (steps[::-1], added.cumsum(), mistakes.cumsum()))
    return [Gate(*row) for row in zip(*columns, strict=True)]


def paired_p_value(fixed: int, broken: int) -> float:
    """Run McNemar's exact test, two-sided: the chance of so uneven a split if a change could go either way alike."""
    changed, fewer = fixed + broken, min(fixed, broken)
    counts = np.arange(1, fewer + 1)
    log_ways = np.append(0.0, np.log((changed - counts + 1) / counts).cumsum())
    return min(1.0, 2 * math.exp(np.logaddexp.reduce(log_ways) - changed * math.log(2)))
