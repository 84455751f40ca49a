"""A battery from an example of the list, and the edits of the Pattern page."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.data.request import NEWEST_MODEL
from batteries.design import conditions, edits
from batteries.design.battery import Battery, Origin
from batteries.design.policy import Compare, Decision, Field, Outcome, Policy, Rule, Threshold, ThresholdRef, find
from batteries.design.questions import Choice, Noul, Option, Question
from batteries.formats.load import MAX_BYTES
from batteries.formats.text import parse_json
from batteries.patterns.common import against, picks
from batteries.patterns.sift import plan
from batteries.patterns.sift.plan import BRANCH, FITS, ITEM, NONE, PICK, RESULT, ROUTE, SIFT, Plan, Spec, spec_of

#: Each stage's question, by the id of its decision.
STAGES = {ROUTE: BRANCH, SIFT: FITS, PICK: PICK}
_DECISIONS = {ROUTE: ROUTE, SIFT: SIFT, PICK: RESULT}
_FIRST_THRESHOLD = 0.7


class Limit(NamedTuple):
    """The pick is overruled if this field of the item, against this field of the record, is as `op` says."""

    item: str
    op: str
    record: str


def start(name: str, source: bytes) -> tuple[Battery, list[str]]:
    if len(source) > MAX_BYTES:
        raise BadInput(f"The example may have up to {MAX_BYTES:,} bytes. A few items are enough.")
    example = parse_json(source)
    if isinstance(example, dict) and isinstance(example.get("state"), dict):
        example = example["state"] | (example["meta"] if isinstance(example.get("meta"), dict) else {})
    record = {"items": example} if isinstance(example, list) else example if isinstance(example, dict) else {}
    lists = [key for key, value in record.items() if isinstance(value, list) and value and key.strip()]
    if not lists:
        raise BadInput("Give a JSON list of items, or one record as a JSON object that holds such a list.")
    items = max(lists, key=lambda key: (isinstance(record[key][0], dict), len(record[key])))
    objects = [item for item in record[items] if isinstance(item, dict)]
    keys = list(dict.fromkeys(key for item in objects for key in item))
    key = next((each for each in ("id", "sku", "name", "title") if each in keys), "id")
    texts = [k for k in keys if k != "id" and re.fullmatch(r"[^{}]+", k) and any(_is_text(o.get(k)) for o in objects)]
    fields = [k for k, value in record.items() if k != "id" and _is_text(value)] or [unused_name("request", record)]
    spec = Spec(items=items, key=key, describe=" · ".join(f"{{{each}}}" for each in texts), per_item=(FITS,))
    battery = Battery.parse(
        {
            "name": name,
            "model": NEWEST_MODEL,
            "fields": fields,
            "questions": [_question(SIFT)],
            "pattern": Origin(kind="sift", spec=spec.model_dump(mode="json")),
        }
    )
    battery = set_stage(_with_decision(battery, SIFT), PICK, True)
    seen = f"as {spec.describe}" if spec.describe else "whole"
    return battery, [f"Each record needs {', '.join(fields)} and the list “{items}”. The model sees each item {seen}."]


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def change_spec(battery: Battery, **changes: Any) -> Battery:
    spec = spec_of(battery).replace(**changes)
    if not spec.items.strip():
        raise BadInput("The list needs a name.")
    return _settled(battery, spec)


def set_description(battery: Battery, template: str) -> Battery:
    if template.strip() and not re.search(plan.PLACEHOLDER, template):
        raise BadInput("Every item would read the same. Name a field in braces, such as {name}.")
    return change_spec(battery, describe=template.strip())


def set_per_item(battery: Battery, questions: Sequence[str]) -> Battery:
    changed = change_spec(battery, per_item=tuple(dict.fromkeys([FITS, *questions])))
    Plan(changed)
    return changed


def is_on(battery: Battery, stage: str) -> bool:
    return any(decision.id == _DECISIONS[stage] for decision in battery.policy.decisions)


def set_stage(battery: Battery, stage: str, on: bool) -> Battery:
    if on == is_on(battery, stage):
        return battery
    spec, question = spec_of(battery), STAGES[stage]
    if on:
        if question not in battery.by_id:
            battery = edits.add_question(battery, _question(stage))
        battery = _with_decision(battery, stage)
        return _settled(battery, spec.replace(per_item=(FITS,)) if stage == SIFT else spec)
    gone = [q for q in dict.fromkeys([question, *spec.per_item * (stage == SIFT)]) if q in battery.by_id]
    changed = edits.delete_decision(battery.replace(pattern=None), _DECISIONS[stage])
    for each in gone:
        changed = edits.delete_question(changed, each)
    return _settled(conditions.drop_orphans(battery, changed), spec.replace(per_item=()) if stage == SIFT else spec)


def _settled(battery: Battery, spec: Spec) -> Battery:
    needs = [each for stage in STAGES if is_on(battery, stage) for each in (STAGES[stage], _DECISIONS[stage])]
    origin = Origin(kind="sift", spec=spec.model_dump(mode="json", exclude_none=True), needs=tuple(needs))
    return battery.replace(pattern=origin)


def _question(stage: str) -> Question:
    if stage == SIFT:
        return Noul(key=FITS, instructions="Does it suit what is asked for?")
    if stage == PICK:
        options = (
            Option(name=ITEM, description="Not sent. Each item of the shortlist takes this option's place."),
            Option(name=NONE, description="None of them suits what is asked for."),
        )
        return Choice(key=PICK, instructions="Which one suits what is asked for best?", options=options)
    options = (
        Option(name="simple", description="One item settles it."),
        Option(name="involved", description="It takes more than one item, or some advice."),
    )
    return Choice(key=BRANCH, instructions="What kind of request is this?", options=options)


def _with_decision(battery: Battery, stage: str) -> Battery:
    taken = [name.lower() for name in battery.policy.values]
    bar = unused_name("keep_at" if stage == SIFT else "route_confidence", taken)
    if stage == ROUTE:
        outcomes = [Outcome(name=plan.FOLLOW, acts_on=(BRANCH,)), Outcome(name=plan.UNSURE)]
        rule, default = Rule(when=against(BRANCH, "confidence", "<", bar), outcome=plan.UNSURE), plan.FOLLOW
    elif stage == SIFT:
        # Only keeping counts as acting, so that the tuner keeps as much as a limit on unfit items allows.
        outcomes = [Outcome(name=plan.KEEP), Outcome(name=plan.DROP, automatic=False)]
        rule, default = Rule(when=against(FITS, "value", ">=", bar), outcome=plan.KEEP), plan.DROP
    else:
        handed_back = (Outcome(name=name, automatic=False) for name in (plan.NOTHING, plan.OVERRULED))
        outcomes = [Outcome(name=plan.PICKED, acts_on=(PICK,)), *handed_back]
        rule, default = Rule(when=picks(PICK, NONE), outcome=plan.NOTHING), plan.PICKED
    name = _DECISIONS[stage]
    decision = Decision(
        id=name, name=edits.free_name(battery, name), outcomes=tuple(outcomes), rules=(rule,), default=default
    )
    new = [Threshold(name=each.name, value=_FIRST_THRESHOLD) for each in find(ThresholdRef, rule)]
    decisions = list(battery.policy.decisions)
    later = list(_DECISIONS.values())[list(_DECISIONS).index(stage) + 1 :]
    decisions.insert(next((n for n, d in enumerate(decisions) if d.id in later), len(decisions)), decision)
    return battery.replace(policy=Policy(thresholds=(*battery.policy.thresholds, *new), decisions=tuple(decisions)))


def _limit(rule: Rule) -> Limit | None:
    match rule:
        case Rule(when=Compare(left=Field(path=item), op=op, right=Field(path=record)), outcome=plan.OVERRULED):
            return Limit(item.removeprefix(f"{ITEM}."), op, record) if item.startswith(f"{ITEM}.") else None
    return None


def limit_of(battery: Battery) -> Limit | None:
    """The first overruling rule that is this simple. The Rules page edits any other."""
    return next(filter(None, map(_limit, battery.policy.decision(RESULT).rules)), None)


def set_limit(battery: Battery, limit: Limit | None) -> Battery:
    rules = []
    if limit:
        if not (limit.item.strip() and limit.record.strip()):
            raise BadInput("The rule needs a field of the item and a field of the record.")
        fields = {"left": Field(path=f"{ITEM}.{limit.item.strip()}"), "right": Field(path=limit.record.strip())}
        rules = [Rule(when=Compare.parse(fields | {"op": limit.op}), outcome=plan.OVERRULED)]

    def changed(decision: Decision) -> Decision:
        at = next((n for n, rule in enumerate(decision.rules) if _limit(rule)), len(decision.rules))
        lacking = [Outcome(name=plan.OVERRULED, automatic=False)] * (plan.OVERRULED not in decision.positions)
        return decision.replace(
            rules=(*decision.rules[:at], *rules, *decision.rules[at + 1 :]), outcomes=(*decision.outcomes, *lacking)
        )

    return edits.change_decision(battery, RESULT, changed)
