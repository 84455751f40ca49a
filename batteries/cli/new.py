"""`batteries new`: a battery from a pattern."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.cli import DONE
from batteries.cli.common import tell
from batteries.engine.pattern import kinds
from batteries.formats.exports import save_battery
from batteries.formats.load import load_battery, reading
from batteries.workflows.patterns import start_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("pattern", choices=kinds())
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="SOURCE",
        help="your tools, catalogue, list or actions; without it, the pattern's sample is written",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="BATTERY", help="a .json file that does not exist yet"
    )


def run(options: Namespace) -> int:
    if options.out.exists():
        raise BadInput(f"{options.out} already exists. Choose another name, or delete it first.")
    if options.source:
        with reading(options.source):
            started = start_from(options.pattern, options.source.read_bytes(), options.source.name)
        battery, notes = started.battery, started.notes
    else:
        sample = shipped("sample_data") / options.pattern
        battery, notes = load_battery(sample / "battery.json"), [f"Its records and scripted answers are in {sample}."]
    save_battery(battery, options.out)
    for note in (f"Wrote {options.out}.", *notes):
        tell(note)
    return DONE
