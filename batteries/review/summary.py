"""An experiment in words, the same on the reviewer's page, in the app and in a pull request."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from batteries.analysis.differences import DESIGN, diff_lines, differences
from batteries.analysis.metrics import wilson
from batteries.base.words import counted, out_of, span
from batteries.data import answers
from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Reason
from batteries.engine.describe import number_words, reason_words, wrong_words
from batteries.review.experiment import Experiment, Figures
from batteries.review.fields import comparisons_of_fields
from batteries.review.reply import STANDING_WORDS, last_words, standing

_BACKENDS = {LIVE: "asked of the service", SCRIPTED: "replayed from a script", LOCAL: "from a local model"}


def sureness(experiment: Experiment, decision: Decision) -> str:
    if certificate := experiment.certificate(decision):
        return f"{certificate.statement()} {certificate.basis()}"
    figures = experiment.figures[decision.name]
    if not figures.scored:
        return "No automated record has a known right answer, so nothing can be said about mistakes."
    if experiment.picked:
        return "Some of the checked records were picked on purpose, so their share of mistakes is no forecast."
    return (
        f"These counts are in line with {span(wilson(figures.wrong, figures.scored))} wrong (a 95% interval). "
        "If the thresholds were chosen on these same records, expect worse on new ones."
    )


def caveats(experiment: Experiment) -> list[str]:
    mixed = len({source.model for source in experiment.sources} - {""}) > 1
    return answers.caveats(experiment.sources) + ["More than one model answered."] * mixed


def origin(experiment: Experiment) -> list[tuple[str, str]]:
    sources, unanswered = experiment.sources, int((experiment.study.run.source_codes < 0).sum())
    records = [f"{experiment.size:,}"] + [f"{unanswered:,} without answers"] * bool(unanswered)
    records += [f"the labels of {experiment.sealed:,} are held back for a later test"] * bool(experiment.sealed)
    return [
        ("Answers", ", ".join(dict.fromkeys(_how_answered(s) for s in sources))),
        ("Model", ", ".join(dict.fromkeys(s.model or "none named" for s in sources))),
        ("Answered on", str(experiment.answered_on or "not recorded")),
        ("Frozen on", str(experiment.frozen_on)),
        ("Records", "; ".join(records)),
        ("Fingerprint", experiment.fingerprint),
    ]


def any_reason(battery: Battery, reason: Reason) -> str:
    """A rule's reason, without the values that it shows of one record."""
    return reason_words(battery, reason, lambda _: "…")


def moves(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    return [
        f"{name} from {number_words(before[name])} to {number_words(value)}"
        for name, value in after.items()
        if before.get(name, value) != value
    ]


def redesigned(before: Battery, after: Battery) -> dict[str, list[str]]:
    """`differences`, apart from the values of thresholds."""
    return diff_lines(differences(before, after), DESIGN)


def proposal(experiment: Experiment) -> str:
    """What changes in the battery."""
    if (baseline := experiment.baseline) is None:
        return "No baseline was given, so the figures are compared with nothing."
    moved = moves(baseline.battery.policy.values, experiment.battery.policy.values)
    parts = [f"moves the threshold{'s' * (len(moved) > 1)} {_some(moved, 'thresholds')}"] if moved else []
    if changed := list(redesigned(baseline.battery, experiment.battery)):
        parts += [f"changes the wording or rules of {_some(changed, 'parts')}"]
    if baseline.battery.model not in (None, experiment.battery.model):
        parts += [f"asks {experiment.battery.model or 'the default model'} instead of {baseline.battery.model}"]
    said = f"Against the baseline ({baseline.name}), it {', and '.join(parts) or 'changes nothing'}."
    return said + " The baseline was not measured on these answers." * (not baseline.figures)


def _some(items: Sequence[str], noun: str, most: int = 4) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most} more {noun}" * (len(items) > most)


def figure_rows(figures: Sequence[Figures | None]) -> list[tuple[str, ...]]:
    """One decision's counts side by side."""
    names = dict.fromkeys(name for each in figures if each for name in each.outcomes)
    return [
        ("Automated", *(out_of(f.automated, sum(f.outcomes.values())) if f else "–" for f in figures)),
        ("Wrong, of those judged", *(out_of(f.wrong, f.scored) if f else "–" for f in figures)),
        *((name, *(f"{f.outcomes.get(name, 0):,}" if f else "–" for f in figures)) for name in names),
    ]


def contents(experiment: Experiment) -> tuple[list[str], list[str]]:
    """What a file of this experiment holds, and what it leaves out."""
    included, detailed = experiment.included, len(experiment.details)
    whose = "every record" if detailed == experiment.size else f"{detailed:,} of the records"
    held = [
        "The battery: its wording, options, rules and the values that they name",
        f"Answers and labels of {counted(experiment.size, 'record')}, as numbers",
    ]
    left_out = []
    for part, wanted in (("Text", included.text), ("Other columns", included.columns), ("Ids", included.ids)):
        held += [f"{part} of {whose}"] * wanted
        left_out += [f"{part} of the records"] * (not wanted)
    if comparisons_of_fields(experiment.battery) or experiment.fields:
        held += ["Whether each record meets each condition on a field"]
    held += [f"For {name}, which of {len(s) + 1} bands each record is in" for name, s in experiment.stops.items()]
    held += ["The note"] * bool(experiment.note) + ["The baseline's battery"] * bool(experiment.baseline)
    held += ["Reviewers' names, verdicts and remarks"] * bool(experiment.replies)
    left_out += [f"Sealed labels of {counted(experiment.sealed, 'record')}"] * bool(experiment.sealed)
    left_out += ["Digits after the second of probabilities that no rule reads"] * experiment.shortened
    return held, [*left_out, "Keys, endpoints and error messages"]


def markdown(experiment: Experiment) -> str:
    """For a pull request. It has nothing about any one record."""
    return "\n\n".join(_blocks(experiment)) + "\n"


def _blocks(experiment: Experiment) -> Iterator[str]:
    battery, baseline = experiment.battery, experiment.baseline
    yield f"## {_text(experiment.name)}"
    replies = " ".join(map(str, last_words(experiment.replies)))
    yield f"**{STANDING_WORDS[standing(experiment.replies)]}.** {_text(replies)}".strip()
    if experiment.note:
        yield "\n".join(f"> {_text(line)}" for line in experiment.note.splitlines())
    yield _text(" ".join([proposal(experiment), *caveats(experiment)]))
    if values := battery.policy.values:
        columns = {"Baseline": baseline.battery.policy.values} if baseline else {}
        columns["Proposed"] = values
        rows = [(n, *(number_words(c[n]) if n in c else "–" for c in columns.values())) for n in values]
        yield table(("Threshold", *columns), rows, _text)
    for decision in experiment.decisions:
        figures, before = experiment.figures[decision.name], experiment.before.get(decision.name)
        yield f"### {_text(decision.name)}"
        said = wrong_words(figures.wrong, figures.scored, figures.automated)
        yield _text(
            said + (f" The outcome changes for {counted(int(before.changed.sum()), 'record')}." if before else "")
        )
        yield f"**{'Certified' if experiment.certificate(decision) else 'Not certified'}.** " + _text(
            sureness(experiment, decision)
        )
        sides = {"Baseline": before.figures} if before else {}
        sides["Proposed"] = figures
        yield table(("", *sides), figure_rows(list(sides.values())), _text)
    yield "\n".join(f"- {name}: {_text(value)}" for name, value in origin(experiment))


def table(head: Sequence[str], rows: Iterable[Sequence[str]], escape: Callable[[str], str]) -> str:
    lines = [" | ".join(map(escape, row)) for row in (head, *rows)]
    lines.insert(1, " | ".join(["---"] * len(head)))
    return "\n".join(f"| {line} |" for line in lines)


def _text(text: str) -> str:
    """Users' text stays text: no markup, link, image, mention or issue reference."""
    line = "".join(each if each.isprintable() else " " for each in text).strip()
    escaped = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]", r"\\\g<0>", line)
    return re.sub(r"@|#(?=\d)|:(?=//)|www(?=\.)", "\\g<0>\u2060", escaped)


def _how_answered(source: answers.Source) -> str:
    if source.backend == LIVE and source.endpoint:
        return "asked of another server"
    return _BACKENDS.get(source.backend, source.backend)
