"""Whether a battery still is the one of an experiment, by what it sends and decides.

Ids, reasons, the names of thresholds, and what only scoring needs (reference values, what an outcome acts on) are
left aside, since a module may say them in comments or not at all.
"""

from collections.abc import Iterator

from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.policy import Condition, Decision, Named, ThresholdRef, find, rewrite
from batteries.design.questions import Noul, Question
from batteries.engine.describe import condition_words
from batteries.review.experiment import Experiment


def departures(experiment: Experiment, battery: Battery) -> list[str]:
    """A sentence for each. None means that it matches."""
    frozen, battery = experiment.battery.canonical, battery.canonical
    found = []
    if battery.model not in (frozen.model, experiment.model):
        found += [f"The model is {battery.model or 'not pinned'}, not {experiment.model or 'the default'}."]
    # A module that was written by hand does not declare its state.
    if battery.fields and frozen.fields and battery.fields != frozen.fields:
        found += [f"The state's fields are {', '.join(battery.fields)}, not {', '.join(frozen.fields)}."]
    for key in {**frozen.by_key, **battery.by_key}:
        found += _question(key, frozen.by_key.get(key), battery.by_key.get(key))
    before, after = ({decision.name: decision for decision in b.policy.decisions} for b in (frozen, battery))
    for name in before | after:
        if name in before and name in after:
            found += _decision(frozen, before[name], battery, after[name])
        else:
            found += [f"The rules of “{name}” are {'missing' if name in before else 'new'}."]
    return list(dict.fromkeys(found))


def _question(key: str, old: Question | None, new: Question | None) -> Iterator[str]:
    if old is None or new is None:
        yield f"The question “{key}” is {'missing' if old else 'new'}."
    elif old.fingerprint == new.fingerprint:
        return
    elif old.kind != new.kind:
        yield f"“{key}” is a {new.kind.capitalize()}, not a {old.kind.capitalize()}."
    elif isinstance(old, Noul) or isinstance(new, Noul) or old.names == new.names:
        yield f"The wording of “{key}” has changed."
    elif set(old.names) == set(new.names):
        yield f"The {old.noun}s of “{key}” are in another order."
    else:
        gone = [f"{name} is gone" for name in old.names if name not in new.names]
        came = [f"{name} is new" for name in new.names if name not in old.names]
        yield f"The {old.noun}s of “{key}” have changed: {', '.join([*gone, *came][:8])}."


def _decision(frozen: Battery, old: Decision, battery: Battery, new: Decision) -> Iterator[str]:
    was, now = _steps(old), _steps(new)
    for place in was | now:
        if _shape(was.get(place)) != _shape(now.get(place)):
            yield (
                f"The rules of “{old.name}” have changed: {place} is {_words(battery, now.get(place))}, "
                f"and was {_words(frozen, was.get(place))}."
            )
            return
    for first, second in zip(find(ThresholdRef, old.conditions), find(ThresholdRef, new.conditions), strict=True):
        if (value := battery.policy.values[second.name]) != (wanted := frozen.policy.values[first.name]):
            yield f"The threshold {second.name} is {value!r}, not {wanted!r}."


#: A condition, and the outcome that it leads to.
Step = tuple[Condition | None, str]


def _steps(decision: Decision) -> dict[str, Step]:
    steps: dict[str, Step] = {"its condition": (decision.only_when, "decide")}
    steps |= {f"rule {number}": (rule.when, rule.outcome) for number, rule in enumerate(decision.rules, 1)}
    return steps | {"the default": (None, decision.default)}


def _shape(step: Step | None) -> Step | None:
    def plain(node: Value) -> Value:
        if isinstance(node, Named):
            return Named(ids=tuple(sorted(node.ids)))
        return ThresholdRef(name="") if isinstance(node, ThresholdRef) else node

    return rewrite(step, plain)


def _words(battery: Battery, step: Step | None) -> str:
    if step is None:
        return "absent"
    return f"“{step[1]} if {condition_words(battery, step[0])}”" if step[0] else f"“{step[1]}”"
