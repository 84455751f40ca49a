"""A battery from a catalogue, and the edits of its catalogue."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from batteries.base.ids import unused_name
from batteries.data.request import NEWEST_MODEL
from batteries.design.battery import Battery, Origin
from batteries.design.conditions import drop_orphans
from batteries.design.edits import delete_decision, delete_question
from batteries.design.policy import Decision, Outcome, Policy, Rule, Threshold
from batteries.design.questions import Choice, Noul, Option, Question
from batteries.patterns.common import against, picks
from batteries.patterns.context.catalogue import INTENT, SCOPE, STATUS, Bundle, Catalogue, Need, catalogue_of

CLASSIFIED, UNCERTAIN = "classified", "uncertain"

#: Each Choice's question and options. The last option is its unclear pick.
_CHOICES = {
    INTENT: (
        "What does the author of the request mainly want?",
        {
            "explore": "To discuss, compare options or have something explained, with everything left as it is",
            "investigate": "To find out why something behaves as it does",
            "implement": "To have code, data or documents changed",
            "mixed": "Several of these in one request",
            "unclear": "The request is too vague or too far off topic to tell",
        },
    ),
    SCOPE: (
        "How much of the repository does the request reach?",
        {
            "one_area": "A single part, feature or file",
            "several_areas": "A few distinct parts",
            "whole_repository": "The project as a whole, or the way that work is done in it",
            "ambiguous": "The request leaves it open, so you cannot tell which part is meant",
        },
    ),
}


def build(name: str, fields: Sequence[str], catalogue: Catalogue, wording: Mapping[str, str]) -> Battery:
    """Build the battery. `wording` has, by name, what a bundle covers or the question behind a flag."""
    questions, rules = [], []
    for key, (instructions, described) in _CHOICES.items():
        options = tuple(Option(name=option, description=text) for option, text in described.items())
        questions.append(Choice(key=key, instructions=instructions, options=options))
        unclear, doubted = picks(key, options[-1].id), against(key, "confidence", "<", f"{key}_confidence")
        rules += [
            Rule(when=unclear, outcome=UNCERTAIN, reason=f"The {key} is {options[-1].name}."),
            Rule(when=doubted, outcome=UNCERTAIN, reason=f"The {key} is in doubt."),
        ]
    outcomes = (Outcome(name=CLASSIFIED), Outcome(name=UNCERTAIN))
    policy = Policy(
        thresholds=tuple(Threshold(name=f"{key}_confidence", value=0.45) for key in _CHOICES),
        decisions=(Decision(name=STATUS, outcomes=outcomes, rules=tuple(rules), default=CLASSIFIED),),
    )
    parts = {"name": name, "model": NEWEST_MODEL, "fields": fields, "questions": questions, "policy": policy}
    return _extended(Battery.parse(parts), catalogue, catalogue.needs, wording)


def add_need(battery: Battery, need: Need, wording: str) -> Battery:
    catalogue, group = catalogue_of(battery), need.group
    catalogue = catalogue.replace(**{group: (*getattr(catalogue, group), need)})
    return _extended(battery, catalogue, [need], {need.name: wording})


def remove_need(battery: Battery, need: Need) -> Battery:
    """Remove a bundle or flag, its question and decision, and the thresholds that only they read."""
    kept = [other for other in getattr(catalogue_of(battery), need.group) if other.name != need.name]
    edited = delete_decision(change_catalogue(battery, **{need.group: kept}), need.decision)
    return drop_orphans(battery, delete_question(edited, need.question))


def set_paths(battery: Battery, name: str, paths: Sequence[str]) -> Battery:
    bundles = [b.replace(paths=paths) if b.name == name else b for b in catalogue_of(battery).bundles]
    return change_catalogue(battery, bundles=bundles)


def change_catalogue(battery: Battery, **changes: Any) -> Battery:
    return battery.replace(pattern=_origin(catalogue_of(battery).replace(**changes)))


def _origin(catalogue: Catalogue) -> Origin:
    return Origin(
        kind="context", spec=catalogue.model_dump(mode="json"), needs=(*catalogue.questions, *catalogue.decisions)
    )


def _extended(battery: Battery, catalogue: Catalogue, new: Sequence[Need], wording: Mapping[str, str]) -> Battery:
    questions: list[Question] = list(battery.questions)
    decisions, thresholds = list(battery.policy.decisions), list(battery.policy.thresholds)
    taken = {*battery.by_key, *(decision.name for decision in decisions)}
    for need in new:
        word = "_".join(re.findall("[a-z0-9]+", need.name.lower()))
        taken.add(key := unused_name(need.name, taken))
        taken.add(name := unused_name(f"{need.yes}_{word or need.noun}", taken))
        threshold = unused_name(f"{name}_from", {each.name.lower() for each in thresholds})
        questions.append(Noul(id=need.question, key=key, instructions=_instructions(need, wording.get(need.name, ""))))
        thresholds.append(Threshold(name=threshold, value=0.5))
        holds = against(need.question, "value", ">=", threshold)
        outcomes, rules = (Outcome(name=need.yes), Outcome(name=need.no)), (Rule(when=holds, outcome=need.yes),)
        decisions.append(Decision(id=need.decision, name=name, outcomes=outcomes, rules=rules, default=need.no))
    policy = Policy(thresholds=tuple(thresholds), decisions=tuple(decisions))
    return battery.replace(questions=questions, policy=policy, pattern=_origin(catalogue))


def _instructions(need: Need, wording: str) -> str:
    # The model never sees a key, so the question has to name the bundle.
    topic, wording = re.sub(r"[_-]+", " ", need.name), wording.strip()
    if not isinstance(need, Bundle):
        return wording or f"Does “{topic}” hold for the request?"
    covers = f" ({wording.rstrip('.')})" if wording else ""
    return f"Does work on the request need the files about “{topic}”{covers}?"
