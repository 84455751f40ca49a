"""`batteries share`: an experiment as a page for a reviewer, as JSON, or as a summary for a pull request."""

from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from batteries.base.errors import BadInput, BatteriesError
from batteries.cli import DONE
from batteries.cli.common import check_out, open_battery, write_out
from batteries.cli.layout import show
from batteries.design.battery import Battery
from batteries.engine.pattern import level_named, levels_of, matching_level
from batteries.formats.load import reading
from batteries.formats.text import json_lines
from batteries.review import files, summary
from batteries.review.experiment import Baseline, Experiment, Include
from batteries.review.freeze import freeze, with_baseline, with_details
from batteries.workflows.study import load_run, whole_study

_PAGES = (".html", ".htm")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="EXPERIMENT|BATTERY", help="an experiment is JSON or a page")
    parser.add_argument("recording", type=Path, metavar="RECORDING", nargs="?", help="after an experiment, its text")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a page (.html), an experiment (.json) or a summary (.md, the default)"
    )
    parser.add_argument("--baseline", type=Path, metavar="BATTERY", help="what the proposal would replace")
    parser.add_argument("--level", metavar="NAME", help="of a battery that has levels; default: its first")
    parser.add_argument("--name", help="of a new experiment; default: the battery's")
    parser.add_argument("--note", default="", help="for the reviewer of a new experiment")
    parser.add_argument("--reply", type=Path, action="append", default=[], help="attach a reviewer's; repeatable")
    parser.add_argument("--with-text", action="store_true", help="include the records' text")
    parser.add_argument("--with-columns", action="store_true", help="include the records' other columns")
    parser.add_argument("--with-ids", action="store_true", help="include the records' own ids")


def run(options: Namespace) -> int:
    baseline = options.baseline and Baseline(name=options.baseline.name, battery=open_battery(options.baseline))
    frozen = files.is_experiment(options.source)
    if options.out:
        check_name(options.out, None if frozen else options.source, options.recording, options.baseline, *options.reply)
    experiment = (_opened if frozen else _frozen)(options, baseline)
    for path in options.reply:
        experiment = files.attach_reply(experiment, path)
    if options.out is None:
        write_out(None, [summary.markdown(experiment)])
        return DONE
    include = Include(options.with_text, options.with_columns, options.with_ids)
    if (shared := experiment.only(include)).included != include:
        raise BadInput("The experiment does not hold those parts of its records. Name its recording after it.")
    save(shared, options.out)
    for reply in experiment.replies if options.reply else ():
        said = [f"{name} = {value}" for name, value in reply.thresholds.items()] + reply.comment.splitlines()
        said += [f"{experiment.opaque_id(comment.row)}: {comment.text}" for comment in reply.comments]
        show([str(reply), *(f"  {line}" for line in said)])
    show([f"Wrote {options.out}, with the fingerprint {experiment.fingerprint}."])
    if options.out.suffix.lower() != ".md":
        for heading, lines in zip(("It holds:", "It leaves out:"), summary.contents(shared), strict=True):
            show([heading, *(f"  {line}" for line in lines)])
    return DONE


def check_name(path: Path, *others: Path | None) -> None:
    """`others` are files that it must not replace."""
    check_out(path, *others)
    if path.suffix.lower() not in (*_PAGES, ".json", ".md"):
        raise BadInput(f"{path}: the name ends in .html for a page, .json for an experiment or .md for a summary.")


def check_room(out: Path | None, battery: Battery, recording: Path) -> None:
    """Refuse a recording that is too long for a page by its lines, which are far quicker to count than to read."""
    # A level has rows of its own, and a pipe can be read only once.
    if _is_page(out) and levels_of(battery)[0].battery is battery and recording.is_file():
        with reading(recording), recording.open("rb") as stream:
            lines = json_lines(stream)
            lines.reconfigure(errors="replace")
            files.check_page_records(sum(1 for _ in islice(filter(str.strip, lines), files.MAX_PAGE_RECORDS + 1)))


def _is_page(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in _PAGES


def save(experiment: Experiment, path: Path) -> None:
    """In the form that the extension names."""
    match path.suffix.lower():
        case ".json":
            text = files.write_experiment(experiment)
        case ".md":
            text = summary.markdown(experiment)
        case _:
            from batteries.review.page import write_page  # only a page needs the code writers and chart colours

            text = write_page(experiment)
    write_out(path, [text])


def _opened(options: Namespace, baseline: Baseline | None) -> Experiment:
    if options.name or options.note or options.level:
        raise BadInput("An experiment's name, note and level are frozen. Share a battery and a recording for new ones.")
    opened = files.load_experiment(options.source, for_page=_is_page(options.out))
    if opened.mismatches:
        raise BatteriesError(" ".join([f"{options.source} was changed after it was frozen.", *opened.mismatches]))
    experiment = opened.experiment
    experiment = with_baseline(experiment, _beside(baseline, experiment.battery)) if baseline else experiment
    return (
        with_details(experiment, load_run(experiment.battery, options.recording)) if options.recording else experiment
    )


def _beside(baseline: Baseline, battery: Battery) -> Baseline:
    """For an experiment of one level, the same part of the baseline."""
    level = matching_level(baseline.battery, battery)
    part = level.battery_like(battery) if level else baseline.battery
    if level and part.pattern != battery.pattern:
        raise BadInput(
            f"The baseline asks other things for its {level.name.lower()}, so these answers cannot measure it."
        )
    return baseline.replace(battery=part)


def _frozen(options: Namespace, baseline: Baseline | None) -> Experiment:
    battery = open_battery(options.source)
    if options.recording is None:
        raise BadInput(f"{options.source} is a battery, so name a recording after it.")
    level = level_named(battery, options.level)
    check_room(options.out, battery, options.recording)
    study = whole_study(battery, options.recording).level(level.name)
    baseline = baseline and _beside(baseline, study.battery)
    return freeze(study, options.name or battery.name[:200], note=options.note, baseline=baseline)
