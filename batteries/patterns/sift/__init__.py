"""Judge, route, sift and pick: questions about a record, then about each item of its list, then a choice."""

from collections.abc import Mapping
from typing import Any

from batteries.base.words import counted
from batteries.data.labels import Bindings, Labels, match_labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.engine.pattern import Chain, Pattern
from batteries.engine.study import Study
from batteries.patterns.sift import build, levels, parts
from batteries.patterns.sift.chain import SiftChain
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.labelled import record_labels
from batteries.patterns.sift.passage import Passage
from batteries.patterns.sift.plan import Plan, spec_of


class Sift(Pattern):
    title = "Sift and pick"
    summary = "Judge and route a request, keep the items of its list that fit, and pick one."
    source_help = "JSON: a list of items, or one record that holds such a list beside its other fields."

    def read(self, source: bytes, name: str) -> Imported:
        return Imported(*build.start(name, source))

    def module(self, battery: Battery, measured: str) -> str:
        from batteries.patterns.sift.export import write_module, write_rules  # only exports need the code writers

        return (write_rules if spec_of(battery).level else write_module)(battery, measured)

    def result(self, study: Study, row: int) -> dict[str, Any] | None:
        return Passage(study, row).result()

    def chain(self, battery: Battery) -> Chain:
        return SiftChain(battery)

    def levels(self, battery: Battery) -> Mapping[str, Battery]:
        return {} if spec_of(battery).level else parts.level_batteries(Plan(battery))

    def project(self, study: Study, level: str) -> Study:
        return levels.project(study, level)

    def waiting(self, study: Study) -> str | None:
        size = int(Figures(study).shortlists.unanswered.sum())
        return f"{counted(size, 'pick')} unanswered for the present shortlists" if size else None

    def part(self, battery: Battery, like: Battery) -> tuple[str, Battery] | None:
        level = spec_of(like).level
        return (level, parts.battery_like(Plan(battery), level, like)) if level else None

    def labels(self, battery: Battery, records: Records, known: Bindings | None) -> Labels:
        return (match_labels if spec_of(battery).level else record_labels)(battery, records, known)

    def figures(self, study: Study) -> dict[str, Any]:
        return Figures(study).figures()

    def report_lines(self, study: Study) -> list[str]:
        return [f"{stage}: {line}" for stage, line in Figures(study).lines().items()]


PATTERN = Sift()
