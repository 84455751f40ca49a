"""`batteries lint`: advice on wording and on the policy."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from batteries.base.jsontext import pretty_json
from batteries.base.words import counted
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import open_battery
from batteries.cli.layout import show
from batteries.cli.records import add_reading_arguments, open_records
from batteries.lint import lint


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("--records", type=Path, metavar="FILE", help="also check the state that these would send")
    parser.add_argument("--strict", action="store_true", help="exit with 1 if there is any finding")
    parser.add_argument("--ignore", action="append", default=[], metavar="CHECK", help="such as no-way-out")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    add_reading_arguments(parser)


def run(options: Namespace) -> int:
    battery = open_battery(options.battery).canonical  # so that places are given by name
    records = open_records(options.records, battery, options) if options.records else None
    findings = [finding for finding in lint(battery, records) if finding.check not in options.ignore]
    if options.json:
        print(pretty_json([asdict(finding) for finding in findings]))
    else:
        for finding in findings:
            show([f"{finding.place(battery)}: {finding.message} [{finding.check}]", f"  {finding.fix}"])
        print(f"{counted(len(findings), 'finding')}." if findings else "No findings.")
    return FELL_SHORT if findings and options.strict else DONE
