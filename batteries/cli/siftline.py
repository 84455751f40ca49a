"""`batteries siftline`: a recipe, its records and its decision lines as a recording, measured as Siftline does."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from batteries.base.jsontext import pretty_json
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import check_out, tell, write_out
from batteries.cli.layout import aligned, show
from batteries.cli.records import add_reading_arguments, reading_options
from batteries.data.field_values import as_number
from batteries.design.battery import Battery
from batteries.formats.battery_json import write_json
from batteries.formats.load import reading
from batteries.formats.recording import write_recording
from batteries.formats.siftline import accuracies, lowest_words, read_decisions, read_recipe
from batteries.formats.siftline.decisions import RecipeName
from batteries.formats.text import json_lines, parse_json
from batteries.workflows.records import read_file
from batteries.workflows.study import open_study


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", type=Path, metavar="RECIPE")
    add("records", type=Path, metavar="RECORDS", help="records, or fixtures with ids, whose labels give the accuracy")
    add("decisions", type=Path, metavar="DECISIONS", help="the lines that `siftline label` printed")
    add("--rules", type=Path, metavar="FILE", help="Siftline's rules.json")
    add("--out", type=Path, metavar="RECORDING", help="write the records with their answers")
    add("--battery-out", type=Path, metavar="FILE", help="write the recipe and its rules as a battery, in JSON")
    add("--min-accuracy", type=_share, metavar="SHARE", help="exit with 1 if the lowest accuracy is below this")
    add("--json", action="store_true", help="print the report as JSON")
    add_reading_arguments(parser)
    parser.set_defaults(score_numbers="from-0")


def _share(text: str) -> float:
    if (share := as_number(text)) is None or not 0 <= share <= 1:
        raise ArgumentTypeError("write it as a number from 0 to 1, such as 0.9")
    return share


def _open_recipe(path: Path, rules: Path | None) -> tuple[Battery, RecipeName, list[str]]:
    with reading(path):  # alone at first, so that a fault is put down to the right file
        document = parse_json(path.read_bytes())
        battery, notes = read_recipe(document)
    if rules:
        with reading(rules):
            battery, notes = read_recipe(document, parse_json(rules.read_bytes()))
    return battery, RecipeName(document["name"], document["version"]), notes


def run(options: Namespace) -> int:
    inputs = options.recipe, options.records, options.decisions, options.rules
    check_out(options.out, *inputs)
    check_out(options.battery_out, options.out, *inputs)
    battery, recipe, notes = _open_recipe(options.recipe, options.rules)
    read = read_file(options.records, battery, reading_options(options))
    with reading(options.decisions), options.decisions.open("rb") as stream:
        joined = read_decisions(battery, read.records, json_lines(stream), recipe)
    for note in (*(notes if options.battery_out else ()), *read.notes, *joined.notes):
        tell(note)
    if options.out:
        write_out(options.out, write_recording(joined.run))
    if options.battery_out:
        write_out(options.battery_out, [write_json(battery)])

    study = open_study(battery, joined.run)
    found = accuracies(study)
    lowest = min((each.share for each in found), default=None)
    [tally] = study.tallies.values()
    if options.json:
        questions = {a.key: {"asserted": a.asserted, "matched": a.matched, "accuracy": a.share} for a in found}
        report = {"accuracy": lowest, "questions": questions, "outcomes": tally.outcomes, "undecided": tally.undecided}
        print(pretty_json({"recipe": recipe, "origin": joined.run.origin} | report))
    else:
        rows = [(each.key, each.matched, each.asserted, f"{each.share:.1%}") for each in found]
        show([f"{recipe} ({joined.run.origin})", ""])
        show([*aligned([("outcome", "records"), *tally.outcomes.items()]), ""])
        show([*aligned([("question", "right", "labelled", "accuracy"), *rows]), ""] if rows else [])
        show([lowest_words(found)])
    too_low = options.min_accuracy is not None and (lowest is None or lowest < options.min_accuracy)
    if too_low:
        tell(f"The minimum accuracy of {options.min_accuracy:g} is not met.")
    return FELL_SHORT if too_low or joined.run.errors else DONE
