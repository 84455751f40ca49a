"""The JSON Schema of what the exported function takes."""

from typing import Any

from batteries.design.policy import Field, find, reading
from batteries.patterns.sift.flow import MAX_ITEMS
from batteries.patterns.sift.plan import ITEM, RECORDS, Plan


def input_schema(plan: Plan) -> dict[str, Any]:
    """Describe the input. A field that a rule reads has the type that it is read as, and the others any."""
    properties: dict[str, Any] = {name: {"description": "The model reads this."} for name in plan.battery.fields}
    of_items: dict[str, Any] = {}
    for decision in plan.battery.policy.decisions:
        for comparison in decision.comparisons:
            for field in find(Field, comparison):
                steps = field.path.split(".")
                of_item = steps[0] == ITEM and plan.levels[decision.id] != RECORDS
                target, steps = (of_items, steps[1:]) if of_item else (properties, steps)
                kind = {"number": "number", "truth": "boolean"}.get(reading(comparison), "string")
                if steps:
                    target.setdefault(steps[0], {"type": "object" if steps[1:] else kind})
    if plan.reads_list:
        item = {"type": "object", "properties": of_items, "required": list(of_items)} if of_items else {}
        properties[plan.spec.items] = {"type": "array", "items": item, "maxItems": MAX_ITEMS}
    return {"type": "object", "properties": properties, "required": list(properties)}
