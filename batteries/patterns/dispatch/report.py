"""Whole-call accuracy and the arguments to blame, as figures and in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from batteries.engine.pattern import PatternReport
from batteries.engine.study import Study
from batteries.patterns.common import choice_of
from batteries.patterns.dispatch.scoring import Blame, Scores, score
from batteries.patterns.dispatch.tools import TOOL, Tool, tool_names, tools_of

_MAX_BLAMED = 12


def by_tool(study: Study, scores: Scores) -> dict[str, tuple[int, int]]:
    """Count the right and the judged calls of each labelled tool, by the id of its option."""
    labels, options = study.labels.codes[TOOL], choice_of(study.battery, TOOL).positions
    right, judged = (
        np.bincount(labels[rows], minlength=len(options)).tolist()
        for rows in (scores.judged & ~scores.wrong, scores.judged)
    )
    return {option: (right[position], judged[position]) for option, position in options.items()}


def report(study: Study) -> PatternReport:
    """Give the accuracy of whole calls, overall and by tool, and what is to blame for the wrong ones."""
    scores, tools = score(study), tools_of(study.battery)
    lines = [headline(scores)]
    if scores.blame:
        lines.append("Most often to blame:")
    lines += [f"  {blame_name(p)}: {p.count:,} of {p.judged:,} ({how_words(p)})" for p in scores.blame[:_MAX_BLAMED]]
    lines += [tool.missing_words for tool in tools.values() if tool.missing]
    return PatternReport(_figures(study, scores, tools), lines)


def _figures(study: Study, scores: Scores, tools: Mapping[str, Tool]) -> dict[str, Any]:
    names = tool_names(study.battery)
    (right, judged), counts = scores.counts, by_tool(study, scores)
    return {
        "calls": {"labelled": judged, "right": right, "accuracy": right / judged if judged else None},
        "tools": {
            names[name]: {
                "labelled": counts[name][1],
                "right": counts[name][0],
                "destructive": tool.destructive,
                "missing": tool.missing,
            }
            for name, tool in tools.items()
        },
        "blame": [
            {
                "tool": part.tool and names[part.tool],
                "argument": part.argument,
                "wrong": part.count,
                "judged": part.judged,
                "missed": part.missed,
                "invented": part.invented,
            }
            for part in scores.blame
        ],
    }


def headline(scores: Scores) -> str:
    right, judged = scores.counts
    if not judged:
        return "No answered record has a labelled call, so no call can be checked."
    return f"{right:,} of {judged:,} whole calls {'is' if right == 1 else 'are'} right ({right / judged:.1%})."


def blame_name(part: Blame) -> str:
    return f"{part.tool}.{part.argument}" if part.tool else "the choice of tool"


def how_words(part: Blame) -> str:
    """Say in which ways an argument, or the choice of tool, was wrong."""
    ways = {
        "wrong value" if part.tool else "wrong tool": part.count - part.missed - part.invented,
        "left out": part.missed,
        "not asked for": part.invented,
    }
    return ", ".join(f"{count:,} {way}" for way, count in ways.items() if count)
