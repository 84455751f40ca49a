"""Tool dispatch: which tool a command asks for, and with which arguments, all in one request."""

from collections.abc import Mapping, Sequence

from batteries.base.arrays import Mask
from batteries.data.labels import Bindings, Labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.engine.pattern import Level, Pattern, PatternReport, RecordForm
from batteries.engine.study import Study, Truth
from batteries.patterns.dispatch import report
from batteries.patterns.dispatch.labelled import CALL_COLUMNS, match_calls
from batteries.patterns.dispatch.rules import call_thresholds
from batteries.patterns.dispatch.scoring import call_truth, irrelevant
from batteries.patterns.dispatch.tools import DECISION, tools_of


class _Commands(Level):
    def irrelevant(self, labels: Labels) -> Mapping[str, Mask]:
        return irrelevant(self.battery, labels)

    def raise_only(self) -> tuple[str, ...]:
        return (call_thresholds(self.battery.policy, list(tools_of(self.battery).values())).destructive,)


class Dispatch(Pattern):
    has_module = True
    title = "Tool dispatch"
    summary = "Turn a command into a call of one of your tools, and ask first when in doubt."
    source_help = (
        "Python functions with docstrings, which are never run, or a JSON list of tools for OpenAI, Anthropic or MCP."
    )

    # The readers and the printer are imported when needed, which keeps them out of the start-up of other commands.

    def read(self, source: bytes, name: str) -> Imported:
        from batteries.patterns.dispatch.build import build
        from batteries.patterns.dispatch.source import flag_words, read_tools

        tools, notes = read_tools(source)
        return Imported(build(name, tools), [*notes, flag_words(tools)])

    def module(
        self, battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
    ) -> str:
        from batteries.patterns.dispatch.export import write_module

        return write_module(battery, measured, endpoint, under)

    def record_form(self, battery: Battery) -> RecordForm:
        return RecordForm(label_columns=(*CALL_COLUMNS, "arguments"))

    def labels(self, battery: Battery, records: Records, known: Bindings | None) -> Labels:
        return match_calls(battery, records, known)

    def levels(self, battery: Battery) -> Sequence[Level]:
        return (_Commands(battery),)

    def truth(self, study: Study) -> Mapping[str, Truth]:
        return {DECISION: call_truth(study)}

    def report(self, study: Study) -> PatternReport:
        return report.report(study)


PATTERN = Dispatch()
