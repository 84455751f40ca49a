"""An experiment as Markdown for a pull request. It says nothing about any one record."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from batteries.base.words import counted
from batteries.design.policy import Decision
from batteries.engine.describe import number_words, wrong_words
from batteries.review import summary
from batteries.review.experiment import Experiment
from batteries.review.reply import STANDING_WORDS, latest_replies, standing


def write_markdown(experiment: Experiment) -> str:
    """Write the verdicts, what changes, and each decision's figures."""
    return "\n\n".join(_blocks(experiment)) + "\n"


def table(head: Sequence[str], rows: Iterable[Sequence[str]], escape: Callable[[str], str]) -> str:
    """Write a Markdown table, with every cell escaped."""
    lines = [" | ".join(map(escape, row)) for row in (head, *rows)]
    lines.insert(1, " | ".join(["---"] * len(head)))
    return "\n".join(f"| {line} |" for line in lines)


def _blocks(experiment: Experiment) -> Iterator[str]:
    yield f"## {_escaped(experiment.name)}"
    replies = " ".join(map(str, latest_replies(experiment.replies)))
    yield f"**{STANDING_WORDS[standing(experiment.replies)]}.** {_escaped(replies)}".strip()
    if outlook := summary.outlook(experiment):
        yield _escaped(" ".join(outlook))
    if experiment.note:
        yield "\n".join(f"> {_escaped(line)}" for line in experiment.note.splitlines())
    yield _escaped(" ".join([summary.proposal(experiment), *summary.caveats(experiment)]))
    if values := experiment.battery.policy.values:
        columns = {"Before": experiment.baseline.battery.policy.values} if experiment.baseline else {}
        columns["Proposed"] = values
        rows = [(n, *(number_words(c[n]) if n in c else "–" for c in columns.values())) for n in values]
        yield table(("Threshold", *columns), rows, _escaped)
    for decision in experiment.decisions:
        yield from _decision(experiment, decision)
    yield "\n".join(f"- {name}: {_escaped(value)}" for name, value in summary.origin(experiment))


def _decision(experiment: Experiment, decision: Decision) -> Iterator[str]:
    figures, before = experiment.figures[decision.name], experiment.before.get(decision.name)
    noun = experiment.level.noun
    said = wrong_words(figures.wrong, figures.scored, figures.automated, noun)
    sides = {"Proposed": figures}
    if before:
        said += f" The outcome changes for {counted(int(before.changed.sum()), noun)}."
        sides = {"Before": before.figures} | sides
    certified = "Certified" if experiment.certificate(decision) else "Not certified"
    yield f"### {_escaped(decision.name)}"
    yield _escaped(said)
    yield f"**{certified}.** {_escaped(summary.sureness(experiment, decision))}"
    yield table(("", *sides), summary.figure_rows(list(sides.values())), _escaped)


def _escaped(text: str) -> str:
    """Keep users' text from becoming markup, a link, an image, a mention or an issue reference."""
    line = "".join(each if each.isprintable() else " " for each in text).strip()
    escaped = re.sub(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]", r"\\\g<0>", line)
    return re.sub(r"@|#(?=\d)|:(?=//)|www(?=\.)", "\\g<0>\u2060", escaped)
