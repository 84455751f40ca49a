"""`batteries share`: an experiment as a page for a reviewer, as JSON, or as a summary for a pull request."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.cli import DONE
from batteries.cli.common import add_records_argument, check_out, open_battery, write_out
from batteries.cli.layout import show
from batteries.review import files, summary
from batteries.review.experiment import Baseline, Experiment, Include
from batteries.review.markdown import write_markdown
from batteries.workflows import share


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="EXPERIMENT|BATTERY", help="an experiment is JSON or a page")
    parser.add_argument("recording", type=Path, metavar="RECORDING", nargs="?", help="after an experiment, its text")
    add_records_argument(parser)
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
    is_experiment = files.is_experiment(options.source)
    if options.out:
        # An experiment may be written over itself, to keep a reply in it.
        source = None if is_experiment else options.source
        check_out(options.out, source, options.recording, options.records, options.baseline, *options.reply)
        share.check_destination(options.out)
    experiment = _reopen(options, baseline) if is_experiment else _freeze(options, baseline)
    for path in options.reply:
        experiment = files.attach_reply(experiment, path)
    if options.out is None:
        write_out(None, [write_markdown(experiment)])
        return DONE
    shared = share.with_only(experiment, Include(options.with_text, options.with_columns, options.with_ids))
    share.save(shared, options.out)
    if options.reply:
        show(_reply_lines(experiment))
    show([f"Wrote {options.out}, with the fingerprint {experiment.fingerprint}."])
    if options.out.suffix.lower() != ".md":
        for heading, lines in zip(("It holds:", "It leaves out:"), summary.contents(shared), strict=True):
            show([heading, *(f"  {line}" for line in lines)])
    return DONE


def _reopen(options: Namespace, baseline: Baseline | None) -> Experiment:
    if options.name or options.note or options.level:
        raise BadInput("An experiment's name, note and level are frozen. Share a battery and a recording for new ones.")
    return share.reopen(
        options.source, baseline=baseline, recording=options.recording, records=options.records, out=options.out
    )


def _freeze(options: Namespace, baseline: Baseline | None) -> Experiment:
    battery = open_battery(options.source)
    if options.recording is None:
        raise BadInput(f"{options.source} is a battery, so name a recording after it.")
    if options.out:
        share.check_destination(options.out, battery, options.recording)
    return share.freeze_recording(
        battery,
        options.recording,
        records=options.records,
        level=options.level,
        name=options.name,
        note=options.note,
        baseline=baseline,
    )


def _reply_lines(experiment: Experiment) -> Iterator[str]:
    for reply in experiment.replies:
        yield str(reply)
        yield from (f"  {name} = {value}" for name, value in reply.thresholds.items())
        for effect in experiment.effects_of(reply.thresholds) if reply.thresholds else ():
            yield f"  {summary.effect_words(effect, experiment.level.noun)}"
        yield from (f"  {line}" for line in reply.comment.splitlines())
        yield from (f"  {experiment.opaque_id(comment.row)}: {comment.text}" for comment in reply.comments)
