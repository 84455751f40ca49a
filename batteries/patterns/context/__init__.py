"""Context routing: which bundles of files an agent should read for a request. It is advice, never permission."""

from collections.abc import Mapping
from typing import Any

from batteries.data.labels import Bindings, Labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.engine.pattern import Pattern, PatternReport, RecordForm
from batteries.engine.study import Study
from batteries.patterns.context import advice
from batteries.patterns.context.catalogue import catalogue_of
from batteries.patterns.context.labelled import LIST_COLUMNS, match_lists
from batteries.patterns.context.source import read_catalogue


class Context(Pattern):
    has_module = True
    title = "Context routing"
    summary = "Tell a coding agent which files to read for a request, and say so when unsure."
    source_help = (
        'A JSON catalogue, such as {"mandatory": ["AGENTS.md"], "bundles": [{"id": "billing", '
        '"description": "invoices and tax", "paths": ["src/billing"]}]}.'
    )

    def read(self, source: bytes, name: str) -> Imported:
        return read_catalogue(source, name)

    def module(
        self, battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
    ) -> str:
        from batteries.patterns.context.export import write_script  # kept out of the start-up of other commands

        return write_script(battery, measured, endpoint, under)

    def result(self, study: Study, row: int) -> dict[str, Any] | None:
        return advice.advice(study, catalogue_of(study.battery), row)

    def record_form(self, battery: Battery) -> RecordForm:
        return RecordForm(label_columns=LIST_COLUMNS)

    def labels(self, battery: Battery, records: Records, known: Bindings | None) -> Labels:
        return match_lists(battery, records, known)

    def report(self, study: Study) -> PatternReport:
        return advice.report(study)


PATTERN = Context()
