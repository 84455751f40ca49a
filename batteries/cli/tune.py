"""`batteries tune`: search a decision's thresholds together, and certify them."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from batteries.analysis.certificate import Shortfall
from batteries.analysis.outlook import VOLUME
from batteries.analysis.tuning.plan import Plan
from batteries.base.errors import BadInput
from batteries.base.jsontext import pretty_json
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import add_records_argument, check_out, is_among, open_battery, recording_for, tell
from batteries.cli.in_place import original_at, patch_in_place
from batteries.cli.layout import aligned, show
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.engine.describe import number_words
from batteries.formats.load import import_battery
from batteries.formats.original import Original
from batteries.store.workspace import Workspace
from batteries.workflows import share
from batteries.workflows.certify import Goal, Tuned, decision_named, plan_run, tune_run, with_setting
from batteries.workflows.study import whole_study


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("recording", type=Path, metavar="RECORDING")
    add_records_argument(parser)
    parser.add_argument("--max-error", type=float, metavar="SHARE", help="of automated records, those that are wrong")
    parser.add_argument(
        "--max-missed", type=float, metavar="SHARE", help="of records that need a person, those automated"
    )
    parser.add_argument("--max-review", type=float, metavar="SHARE", help="of all records, those that go to a person")
    parser.add_argument("--confidence", type=float, default=0.95, metavar="SHARE", help="default: 0.95")
    parser.add_argument("--decision", metavar="NAME", help="default: the first")
    parser.add_argument(
        "--lock", action="append", default=[], metavar="THRESHOLD", help="leave it as it is; repeatable"
    )
    parser.add_argument("--by", metavar="COLUMN", help="keep the limits in each group by a column or a question's pick")
    parser.add_argument("--plan", action="store_true", help="say how many labels it would take, and test nothing")
    parser.add_argument("--volume", type=int, default=VOLUME, metavar="N", help=f"for the summary; default: {VOLUME}")
    parser.add_argument(
        "--prices",
        type=float,
        nargs=3,
        metavar=("REVIEW", "MISTAKE", "MISSED"),
        help="for the summary; or, without --max-error, find the cheapest setting on the labels, uncertified",
    )
    parser.add_argument("--uncertified", action="store_true", help="take the setting that is best on the open labels")
    parser.add_argument("--out", type=Path, metavar="BATTERY", help="write the tuned battery, if a setting is found")
    parser.add_argument(
        "--experiment", type=Path, metavar="FILE", help="freeze the result for review, without the records' text"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(options: Namespace) -> int:
    goal, battery = _goal(options), open_battery(options.battery)
    decision = decision_named(battery, options.decision)
    if options.experiment:  # before an attempt is spent
        check_out(options.experiment, options.battery, options.recording, options.records, options.out)
        share.check_destination(options.experiment, battery, options.recording)
    if options.out:
        _check_out(options)
    original = original_at(options.out, options.battery)
    whole = whole_study(battery, recording_for(options.battery, options.recording), options.records)
    study = whole.deciding(decision.id)[0]
    for label in study.labels.unmatched:
        tell(f"{label} It is left out.")
    if options.plan:
        _print_plan(plan_run(Workspace.at(), whole, goal), as_json=options.json)
        return DONE
    tuned = tune_run(Workspace.at(), whole, goal, uncertified=options.uncertified)
    for path in () if tuned.found else filter(None, (options.out, options.experiment)):
        tell(f"batteries: no setting was found, so {path} is not written.")
    if options.experiment and tuned.found:
        level = with_setting(study.battery, _values_of(study.battery, tuned.battery), tuned.battery.model)
        certified = [tuned.certificate] if tuned.certificate else []
        unsealed = tuned.attempt.tested if tuned.attempt else None
        share.save(share.freeze_tuned(study, level, options.battery.name, certified, unsealed), options.experiment)
    try:  # neither a file that cannot be written nor a closed pipe may lose the other
        if options.json:
            print(pretty_json(_document(tuned)))
        else:
            show(_lines(battery, tuned, goal))
    finally:
        if options.out and tuned.found:
            _save(tuned.battery, battery, whole.run, original, options)
    return DONE if tuned.found else FELL_SHORT


def _values_of(level: Battery, whole: Battery) -> dict[str, float]:
    return {name: whole.policy.values[name] for name in level.policy.values}


def _check_out(options: Namespace) -> None:
    if not is_among(options.out, options.battery):
        check_out(options.out, options.recording, options.records)
    elif import_battery(options.battery).takes_rules:
        raise BadInput(f"Writing {options.out} would overwrite a Siftline recipe. Choose another name.")


def _save(tuned: Battery, before: Battery, answers: Run, original: Original | None, options: Namespace) -> None:
    """Write the tuned battery. In the module that was read only the numbers change."""
    from batteries.formats.exports import save_battery  # only --out needs the code writers

    out = options.out
    if original is None:
        save_battery(tuned, out, answers)
        return
    patch_in_place(options.battery, original, tuned.replace(model=before.model))
    if tuned.model != before.model:
        tell(f"The thresholds were measured on {tuned.model}, which {out} does not ask for. Name that model in it.")


def _goal(options: Namespace) -> Goal:
    limits = {"error": options.max_error, "missed": options.max_missed, "review": options.max_review}
    if options.max_error is None:
        if not options.prices:
            raise BadInput("Give --max-error, or --prices.")
        if any(limit is not None for limit in limits.values()):
            raise BadInput("Without --max-error, give either limits or --prices, not both.")
    if (options.by or options.plan) and (options.max_error is None or options.uncertified):
        raise BadInput("--by and --plan are about a certificate, so they need --max-error and no --uncertified.")
    if options.plan and (options.out or options.experiment):
        raise BadInput("--plan tunes nothing, so there is nothing for --out or --experiment to write.")
    return Goal.parse(
        {
            "limits": None if options.max_error is None else limits | {"confidence": options.confidence},
            "decision": options.decision,
            "locked": options.lock,
            "by": options.by,
            "volume": options.volume,
            "prices": options.prices and dict(zip(("review", "mistake", "missed"), options.prices, strict=True)),
        }
    )


def _print_plan(plan: Plan, *, as_json: bool) -> None:
    trial = plan.trial
    if as_json:
        names = ("labels", "open_labels", "labels_needed", "more_labels", "more_records", "out_of_reach")
        document = {"decision": trial.decision.name} | {name: getattr(plan, name) for name in names}
        points = [asdict(point) for point in plan.points]
        print(pretty_json(document | {"hopeless": trial.hopeless, "points": points, "advice": plan.sentences()}))
        return
    rows = [(p.labels, f"{p.chance:.0%}", f"{p.if_certified:.0%}" if p.chance else "–") for p in plan.points]
    show(
        [
            f"Plan for “{trial.decision.name}”: {trial.limits.words(noun=trial.study.noun)}. Nothing is tested.",
            *aligned([("labels", "chance of a certificate", "automated if certified"), *rows]),
            *filter(None, [trial.hopeless]),
            *plan.sentences(),
        ]
    )


def _document(tuned: Tuned) -> dict[str, Any]:
    attempt, certificate, best, slices = tuned.attempt, tuned.certificate, tuned.best_on_sample, tuned.slices
    return {
        "certified": certificate is not None,
        "decision": tuned.decision.name,
        "thresholds": tuned.battery.policy.values,
        "statement": certificate and certificate.statement(),
        "summary": certificate and certificate.outlook_sentences(),
        "certificate": certificate and certificate.model_dump(),
        "shortfall": asdict(attempt.result) if attempt and isinstance(attempt.result, Shortfall) else None,
        "best_on_sample": best and asdict(best),
        "slices": slices and asdict(slices),
        "notes": tuned.notes,
    }


def _lines(battery: Battery, tuned: Tuned, goal: Goal) -> Iterator[str]:
    attempt, best = tuned.attempt, tuned.best_on_sample
    if attempt and isinstance(attempt.result, Shortfall):
        yield f"Not certified for “{attempt.decision.name}”: {attempt.limits.words()}."
        yield from (f"  {reason}" for reason in attempt.result.reasons)
    elif certificate := tuned.certificate:
        yield from certificate.outlook_sentences()
        yield f"Certified. {certificate.statement()}"
        yield f"  {certificate.basis()} ({certificate.source})"
        yield from _table(battery, certificate.thresholds, "certified")
        yield "Assumptions:"
        yield from (f"  {assumption}" for assumption in certificate.assumptions)
    if best:
        yield f"{'Best' if best.cost is None else 'Cheapest'} on the open labels, uncertified:"
        yield from (f"  {sentence}" for sentence in tuned.best_sentences)
        yield from _table(battery, best.thresholds, "uncertified")
    if tuned.slices and (sentences := tuned.slices.sentences()):
        yield "Where the mistakes fall:"
        yield from (f"  {sentence}" for sentence in sentences)
        if tuned.slices.worse and not goal.by:
            yield f"  To keep the limit in each group, add --by {shlex.quote(tuned.slices.worse[0].column)}"
    yield from tuned.notes


def _table(battery: Battery, setting: Mapping[str, float], heading: str) -> Iterator[str]:
    rows = [(name, number_words(battery.policy.values[name]), number_words(value)) for name, value in setting.items()]
    if rows:
        yield from aligned([("threshold", "now", heading), *rows])
