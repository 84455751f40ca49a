"""The sliders, beside the counts that follow them. Python computes every count; the browser only looks them up."""

from pathlib import Path
from typing import Any

import streamlit as st

from batteries.analysis.curves import Curves, scale_of
from batteries.base.ids import new_id
from batteries.charts.style import outcome_colours
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Rule
from batteries.engine.describe import condition_words, reason_words, rule_names
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from ui import fields, session

_LONG = 100
_HERE = Path(__file__).parent
_BOARD = st.components.v2.component(
    "threshold_board",
    js=(_HERE / "board.js").read_text(encoding="utf-8"),
    css=(_HERE / "board.css").read_text(encoding="utf-8"),
)


def draw(study: Study, decision: Decision) -> None:
    battery, saved = study.battery, session.current().saved
    key = f"board:{saved.id}:{decision.id}"

    def moved() -> None:
        if values := st.session_state[key]["moved"]:
            summary = "Set " + ", ".join(f"{name} to {value}" for name, value in values.items())
            if not fields.edit(summary, lambda battery: edits.set_thresholds(battery, values)):
                st.session_state["board:refused"] = new_id()

    curves = study.remember(("curves", decision.id), lambda: Curves(study, decision))
    wordings = [_wording(battery, rule) for rule in decision.rules] + [{"words": "otherwise"}] * 3
    reached = [decision.positions[o] for o in (*(rule.outcome for rule in decision.rules), decision.default)]
    size = len(decision.outcomes)
    automatic = [*(outcome.automatic for outcome in decision.outcomes), False, False]
    data = {
        "outcomes": [
            {"name": name, "colour": colour, "automatic": acts, "optional": position >= size}
            for position, (name, colour, acts) in enumerate(
                zip(outcome_names(decision), outcome_colours(decision), automatic, strict=True)
            )
        ],
        "rules": [
            {"name": name, "outcome": outcome, **wording}
            for name, wording, outcome in zip(rule_names(decision), wordings, [*reached, size, size + 1], strict=True)
        ],
        "refused": st.session_state.pop("board:refused", None),
        "counts": curves.now(study).tolist(),
        "sliders": [_slider(study, decision, curves, name) for name in battery.policy.thresholds_of(decision)],
    }
    _BOARD(key=key, data=data, on_moved_change=moved)


def _wording(battery: Battery, rule: Rule) -> dict[str, str]:
    """A long condition is folded away under the rule's reason."""
    condition, reason = condition_words(battery, rule.when, values=False), reason_words(battery, rule.reason)
    return {"words": reason, "more": condition} if reason and len(condition) > _LONG else {"words": condition}


def _slider(study: Study, decision: Decision, curves: Curves, name: str) -> dict[str, Any]:
    policy = study.battery.policy
    scale = study.remember(("scale", name), lambda: scale_of(study.inputs, name))
    grid = scale.grid
    held = tuple((other, policy.values[other]) for other in policy.thresholds_of(decision) if other != name)
    counts = study.remember(("curve", decision.id, name, held), lambda: curves.along(study, name, grid).tolist())
    return {
        "name": name,
        "value": policy.values[name],
        "grid": grid.tolist(),
        "step": 10**-scale.digits,
        "counts": counts,
    }
