"""Two experiments side by side."""

from collections.abc import Iterator, Sequence

import streamlit as st

from batteries.base.names import distinct_names
from batteries.base.words import counted
from batteries.engine.describe import number_words
from batteries.review import summary
from batteries.review.experiment import Experiment
from batteries.review.markdown import table
from batteries.review.reply import STANDING_WORDS, standing
from batteries.store.experiments import ExperimentInfo
from ui import address, changes, session
from ui.text import plain
from views.share import chosen


def draw(info: ExperimentInfo, experiment: Experiment, others: Sequence[ExperimentInfo]) -> None:
    """Draw an experiment beside any other of its level. Each import makes a battery, so every battery's are offered."""
    batteries = session.current().batteries

    def remoteness(other: ExperimentInfo) -> tuple[bool, bool]:
        return other.battery != info.battery, batteries[other.battery] != batteries[info.battery]

    def title(other: ExperimentInfo) -> str:
        return f"{other.name}, of {batteries[other.battery]}" if remoteness(other)[1] else other.name

    offered = {other.fingerprint: other for other in sorted(others, key=remoteness) if other.level == info.level}
    if not offered:
        st.caption(f"Freeze or import a second experiment about {experiment.level.noun}s to see the two side by side.")
        return
    names = distinct_names({key: title(other) for key, other in offered.items()})
    picked, widget = address.choice("beside", names, next(iter(names)), scope=info.fingerprint)
    st.selectbox("Beside", names, format_func=lambda key: names[key], width=420, **widget)
    other = chosen.load(offered[picked])
    if other.labels != experiment.labels:
        st.caption(f"Their {experiment.level.noun}s or labels differ, so not every difference is the battery's doing.")
    changes.differences(summary.redesigned(other.battery, experiment.battery))
    st.markdown(table(("", names[picked], experiment.name), _rows(other, experiment), plain))


def _rows(*both: Experiment) -> Iterator[tuple[str, ...]]:
    yield "Review", *(STANDING_WORDS[standing(each.replies)] for each in both)
    yield "Answers", *(", ".join([counted(each.size, each.level.noun), *map(str, each.sources)]) for each in both)
    yield "Certified", *(", ".join(c.decision for c in each.certificates) or "no" for each in both)
    first, second = settings = [each.battery.policy.values for each in both]
    for name in first | second:
        if first.get(name) != second.get(name):
            yield f"Threshold {name}", *(number_words(each[name]) if name in each else "–" for each in settings)
    for decision in dict.fromkeys(decision.name for each in reversed(both) for decision in each.decisions):
        for what, *counts in summary.figure_rows([each.figures.get(decision) for each in both]):
            yield f"{decision} · {what}", *counts
