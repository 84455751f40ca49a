"""Judge, route, sift and pick: questions about a record, then about each item of its list, then a choice."""

from collections.abc import Mapping, Sequence
from typing import Any

from batteries.data.field_values import lookup
from batteries.data.labels import Bindings, Labels, match_labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.engine.pattern import Chain, Level, Pattern, PatternReport, RecordForm
from batteries.engine.study import Study
from batteries.patterns.sift import levels
from batteries.patterns.sift.chain import SiftChain
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.labelled import record_labels
from batteries.patterns.sift.plan import Plan, spec_of


class Sift(Pattern):
    has_module = True
    title = "Sift and pick"
    summary = "Judge and route a request, keep the items of its list that fit, and pick one."
    source_help = "A JSON list of items, or records that each hold such a list: as JSON, JSON Lines or a table."

    def read(self, source: bytes, name: str) -> Imported:
        from batteries.patterns.sift.source import read_example  # kept out of the start-up of other commands

        return read_example(source, name)

    def module(
        self, battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
    ) -> str:
        from batteries.patterns.sift.export import write_module, write_rules  # only exports need the code writers

        return (
            write_rules(battery, measured)
            if spec_of(battery).level
            else write_module(battery, measured, endpoint, under)
        )

    def record_form(self, battery: Battery) -> RecordForm:
        plan = Plan(battery, checked=False)
        name = plan.spec.items

        def one_record(given: Any) -> dict[str, Any] | None:
            # Under a name such as "items", a file's wrapper holds records too. It lacks what the model sees of one.
            whole = isinstance(given, dict) and any(field in given for field in battery.fields if field != name)
            return given if whole and isinstance(lookup(name, given), list) else None

        return RecordForm(meta_columns=(name,), one_record=one_record, rule_sources=plan.rule_sources)

    def chain(self, battery: Battery) -> Chain:
        return SiftChain(battery)

    def levels(self, battery: Battery) -> Sequence[Level]:
        return levels.levels(battery)

    def labels(self, battery: Battery, records: Records, known: Bindings | None) -> Labels:
        return (match_labels if spec_of(battery).level else record_labels)(battery, records, known)

    def report(self, study: Study) -> PatternReport | None:
        return None if spec_of(study.battery).level else Figures(study).report()


PATTERN = Sift()
