"""The sliders, beside the counts that follow them. Python computes every count; the browser only looks them up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from batteries.analysis.curves import Curves, scale_of
from batteries.base.errors import BatteriesError
from batteries.base.ids import fingerprint
from batteries.base.paths import WORDS_SCRIPT
from batteries.charts.style import outcome_colours
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Rule
from batteries.engine.describe import condition_words, number_words, reason_words, rule_names
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from ui import inputs, session, tab

_LONG = 100
_HERE = Path(__file__).parent
_BOARD = st.components.v2.component(
    "threshold_board",
    js="\n".join(path.read_text(encoding="utf-8") for path in (WORDS_SCRIPT, _HERE / "board.js")),
    css=(_HERE / "board.css").read_text(encoding="utf-8"),
)


@dataclass
class _Refusals:
    #: Why the last value entered was not saved, by the ids of the battery and the threshold.
    by_threshold: dict[tuple[str, str], str] = field(default_factory=dict)


def draw(study: Study, decision: Decision) -> None:
    battery, saved = study.battery, session.current().saved
    key = f"board:{fingerprint([saved.id, decision.id])}"
    editor, refusals = session.editor(), tab.own(_Refusals).by_threshold

    def moved(event: Mapping[str, Any]) -> None:
        threshold_id, value = event["id"], float(event["value"])
        refusals.pop((saved.id, threshold_id), None)
        try:
            summary = f"Set {edits.threshold_of(editor.battery, threshold_id).name} to {number_words(value)}"
            editor.apply(summary, lambda battery: edits.enter_thresholds(battery, {threshold_id: value}))
        except BatteriesError as error:
            refusals[saved.id, threshold_id] = f"{error} {number_words(value)} is not saved."
        session.refresh()

    curves = study.remember(("curves", decision.id), lambda: Curves(study, decision))
    wordings = [_wording(battery, rule) for rule in decision.rules] + [{"words": "otherwise"}] * 3
    reached = [decision.positions[o] for o in (*(rule.outcome for rule in decision.rules), decision.default)]
    size = len(decision.outcomes)
    automatic = [*(outcome.automatic for outcome in decision.outcomes), False, False]
    data = {
        "noun": study.noun,
        "outcomes": [
            {"name": name, "colour": colour, "automatic": is_automatic, "optional": position >= size}
            for position, (name, colour, is_automatic) in enumerate(
                zip(outcome_names(decision), outcome_colours(decision), automatic, strict=True)
            )
        ],
        "rules": [
            {"name": name, "outcome": outcome, **wording}
            for name, wording, outcome in zip(rule_names(decision), wordings, [*reached, size, size + 1], strict=True)
        ],
        "queue": inputs.listen(key, moved, carrier=key),
        "counts": curves.now(study).tolist(),
        "sliders": [_slider(study, decision, curves, name) for name in battery.policy.thresholds_of(decision)],
    }
    _BOARD(key=key, data=data, on_events_change=inputs.catch_up)


def _wording(battery: Battery, rule: Rule) -> dict[str, str]:
    """Put a rule in words. A long condition is folded away under the rule's reason."""
    condition, reason = condition_words(battery, rule.when, values=False), reason_words(battery, rule.reason)
    return {"words": reason, "more": condition} if reason and len(condition) > _LONG else {"words": condition}


def _slider(study: Study, decision: Decision, curves: Curves, name: str) -> dict[str, Any]:
    policy = study.battery.policy
    scale = study.remember(("scale", name), lambda: scale_of(study.inputs, name))
    grid = scale.grid
    others = tuple((other, policy.values[other]) for other in policy.thresholds_of(decision) if other != name)
    counts = study.remember(("curve", decision.id, name, others), lambda: curves.along(study, name, grid).tolist())
    saved = session.current().saved
    threshold_id = saved.battery.policy.threshold_named(name).id  # a study may be from a version with other ids
    return {
        "id": threshold_id,
        "name": name,
        "refusal": tab.own(_Refusals).by_threshold.get((saved.id, threshold_id), ""),
        "value": policy.values[name],
        "grid": grid.tolist(),
        "step": 10**-scale.digits,
        "counts": counts,
    }
