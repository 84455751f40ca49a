"""Judge, route, sift and pick: questions about a record, then about each item of its list, then a choice."""

from collections.abc import Sequence
from typing import Any

from batteries.data.field_values import lookup
from batteries.data.labels import Bindings, Labels, match_labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.engine.pattern import Chain, Level, Pattern, PatternReport, RecordForm
from batteries.engine.study import Study
from batteries.patterns.sift import build, levels
from batteries.patterns.sift.chain import SiftChain
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.labelled import record_labels
from batteries.patterns.sift.passage import Passage
from batteries.patterns.sift.plan import spec_of


class Sift(Pattern):
    has_module = True
    title = "Sift and pick"
    summary = "Judge and route a request, keep the items of its list that fit, and pick one."
    source_help = "JSON: a list of items, or one record that holds such a list beside its other fields."

    def read(self, source: bytes, name: str) -> Imported:
        return Imported(*build.start(name, source))

    def module(self, battery: Battery, measured: str, endpoint: str | None = None) -> str:
        from batteries.patterns.sift.export import write_module, write_rules  # only exports need the code writers

        return (write_rules if spec_of(battery).level else write_module)(battery, measured)

    def result(self, study: Study, row: int) -> dict[str, Any] | None:
        return Passage(study, row).result()

    def record_form(self, battery: Battery) -> RecordForm:
        name = spec_of(battery).items

        def one_record(given: Any) -> dict[str, Any] | None:
            # Under a name such as "items", a file's wrapper holds records too. It lacks what the model sees of one.
            whole = isinstance(given, dict) and any(field in given for field in battery.fields if field != name)
            return given if whole and isinstance(lookup(name, given), list) else None

        return RecordForm(meta_columns=(name,), one_record=one_record)

    def chain(self, battery: Battery) -> Chain:
        return SiftChain(battery)

    def levels(self, battery: Battery) -> Sequence[Level]:
        return levels.levels(battery)

    def labels(self, battery: Battery, records: Records, known: Bindings | None) -> Labels:
        return (match_labels if spec_of(battery).level else record_labels)(battery, records, known)

    def report(self, study: Study) -> PatternReport | None:
        if spec_of(study.battery).level:
            return None
        found = Figures(study)
        return PatternReport(found.figures(), [f"{stage}: {line}" for stage, line in found.lines().items()])


PATTERN = Sift()
