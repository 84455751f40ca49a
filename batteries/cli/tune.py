"""`batteries tune`: search a decision's thresholds together, and certify them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from batteries.analysis.certificate import Attempt, Limits, Shortfall
from batteries.analysis.tuning.tradeoff import Point, Prices
from batteries.base.errors import BadInput
from batteries.base.jsontext import pretty_json
from batteries.cli import DONE, FELL_SHORT, share
from batteries.cli.common import check_out, is_among, open_battery, tell, write_out
from batteries.cli.layout import aligned, show
from batteries.design.battery import Battery
from batteries.engine.describe import number_words
from batteries.engine.study import Study
from batteries.formats.load import import_battery
from batteries.review.experiment import Baseline, Experiment, Include
from batteries.review.freeze import freeze
from batteries.store import certificates
from batteries.store.workspace import Workspace
from batteries.workflows.certify import Tuned, decision_named, tune
from batteries.workflows.study import whole_study


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("recording", type=Path, metavar="RECORDING")
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument("--max-error", type=float, metavar="SHARE", help="of automated records, those that are wrong")
    goal.add_argument(
        "--prices",
        type=float,
        nargs=3,
        metavar=("REVIEW", "MISTAKE", "MISSED"),
        help="find the setting that is cheapest on the sample; it is not certified",
    )
    parser.add_argument(
        "--max-missed", type=float, metavar="SHARE", help="of records that need a person, those automated"
    )
    parser.add_argument("--max-review", type=float, metavar="SHARE", help="of all records, those that go to a person")
    parser.add_argument("--confidence", type=float, default=0.95, metavar="SHARE", help="default: 0.95")
    parser.add_argument("--decision", metavar="NAME", help="default: the first")
    parser.add_argument(
        "--lock", action="append", default=[], metavar="THRESHOLD", help="leave it as it is; repeatable"
    )
    parser.add_argument("--uncertified", action="store_true", help="take the setting that is best on the sample")
    parser.add_argument("--out", type=Path, metavar="BATTERY", help="write the tuned battery, if a setting is found")
    parser.add_argument(
        "--experiment", type=Path, metavar="FILE", help="freeze the result for review, without the records' text"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(options: Namespace) -> int:
    goal, battery = _goal(options), open_battery(options.battery)
    decision = decision_named(battery, options.decision)
    if options.experiment:  # before an attempt is spent
        share.check_name(options.experiment, options.battery, options.recording, options.out)
        share.check_room(options.experiment, battery, options.recording)
    if options.out:
        _check_out(options)
    study, decision = whole_study(battery, options.recording).deciding(decision.id)
    for label in study.labels.unmatched:
        tell(f"{label} It is left out.")
    keep = partial(certificates.record, Workspace.at(), study)
    tuned = tune(study, decision, goal, options.lock, keep, uncertified=options.uncertified)
    for path in () if tuned.found else filter(None, (options.out, options.experiment)):
        tell(f"batteries: no setting was found, so {path} is not written.")
    if options.experiment and tuned.found:
        share.save(_experiment(study, tuned, options.battery.name), options.experiment)
    whole = tuned.within(battery)
    try:  # neither a file that cannot be written nor a closed pipe may lose the other
        if options.json:
            print(pretty_json(_document(whole)))
        else:
            show([*_lines(battery, tuned.attempt, tuned.best_on_sample), *tuned.notes])
    finally:
        if options.out and tuned.found:
            _save(whole.battery, battery, options)
    return DONE if tuned.found else FELL_SHORT


def _check_out(options: Namespace) -> None:
    if not is_among(options.out, options.battery):
        check_out(options.out, options.recording)
    elif import_battery(options.battery).takes_rules:
        raise BadInput(f"Writing {options.out} would overwrite a Siftline recipe. Choose another name.")


def _save(tuned: Battery, before: Battery, options: Namespace) -> None:
    """In the module that was read, only the numbers change: the rest of it is the user's."""
    from batteries.formats.exports import save_battery  # only --out needs the code writers
    from batteries.formats.python.read import with_thresholds

    out = options.out
    if not is_among(out, options.battery) or (source := import_battery(options.battery).source) is None:
        save_battery(tuned, out)
        return
    write_out(out, [with_thresholds(source, out.name, tuned)])
    tell(f"Only the thresholds of {out} were changed.")
    if tuned.model != before.model:
        tell(f"They were measured on {tuned.model}, which {out} does not ask for. Name that model in it.")


def _goal(options: Namespace) -> Limits | Prices:
    limits = {"error": options.max_error, "missed": options.max_missed, "review": options.max_review}
    if not options.prices:
        return Limits.parse(limits | {"confidence": options.confidence})
    if any(limit is not None for limit in limits.values()):
        raise BadInput("Give either limits or --prices, not both.")
    return Prices.parse(dict(zip(("review", "mistake", "missed"), options.prices, strict=True)))


def _experiment(study: Study, tuned: Tuned, baseline: str) -> Experiment:
    return freeze(
        study.at(tuned.battery),
        f"{study.battery.name[:150]}, tuned",
        baseline=Baseline(name=baseline, battery=study.battery),
        certificates=[tuned.certificate] if tuned.certificate else [],
        unsealed=tuned.attempt.tested if tuned.attempt else None,
    ).only(Include())


def _document(tuned: Tuned) -> dict[str, Any]:
    attempt, certificate, best = tuned.attempt, tuned.certificate, tuned.best_on_sample
    return {
        "certified": certificate is not None,
        "decision": tuned.decision.name,
        "thresholds": tuned.battery.policy.values,
        "statement": certificate and certificate.statement(),
        "certificate": certificate and certificate.model_dump(),
        "shortfall": asdict(attempt.result) if attempt and isinstance(attempt.result, Shortfall) else None,
        "best_on_sample": best and asdict(best),
        "notes": tuned.notes,
    }


def _lines(battery: Battery, attempt: Attempt | None, best: Point | None) -> Iterator[str]:
    if attempt and isinstance(attempt.result, Shortfall):
        yield f"Not certified for “{attempt.decision.name}”: {attempt.limits.words()}."
        yield from (f"  {reason}" for reason in attempt.result.reasons)
    elif attempt and (certificate := attempt.certificate):
        yield f"Certified. {certificate.statement()}"
        yield f"  {certificate.basis()} ({certificate.source})"
        yield from _table(battery, certificate.thresholds, "certified")
        yield "Assumptions:"
        yield from (f"  {assumption}" for assumption in certificate.assumptions)
    if best:
        yield f"{'Best' if best.cost is None else 'Cheapest'} on the sample, uncertified:"
        yield from (f"  {sentence}" for sentence in best.sentences())
        yield from _table(battery, best.thresholds, "uncertified")


def _table(battery: Battery, setting: Mapping[str, float], heading: str) -> Iterator[str]:
    rows = [(name, number_words(battery.policy.values[name]), number_words(value)) for name, value in setting.items()]
    if rows:
        yield from aligned([("threshold", "now", heading), *rows])
