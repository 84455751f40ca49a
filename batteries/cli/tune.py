"""`batteries tune`: search a decision's thresholds together, and certify them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from batteries.analysis.certificate import Attempt, Limits, Shortfall, obstacle
from batteries.analysis.study import Study
from batteries.analysis.tuning.certify import certify
from batteries.analysis.tuning.tradeoff import Point, Prices, tradeoff
from batteries.battery import Battery
from batteries.cli import DONE, FELL_SHORT
from batteries.cli.common import open_battery, tell
from batteries.cli.layout import aligned, show
from batteries.describe import number_words
from batteries.edits import set_thresholds
from batteries.errors import BadInput
from batteries.formats.load import load_run
from batteries.policy import Decision
from batteries.store import certificates
from batteries.store.workspace import Workspace
from batteries.values import pretty_json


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
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(options: Namespace) -> int:
    goal, battery = _goal(options), open_battery(options.battery)
    decision = _decision(battery, options.decision)
    study = Study.of(battery, load_run(battery, options.recording))
    for label in study.labels.unmatched:
        tell(f"{label} It is left out.")
    on_sample = tradeoff(study, decision, goal, options.lock)
    best, notes = (on_sample.best, on_sample.notes) if on_sample else (None, [])
    attempt, setting = None, best.thresholds if best else None
    if isinstance(goal, Limits) and not options.uncertified:
        attempt = certificates.record(Workspace.at(), study, certify(study, decision, goal, options.lock))
        setting, notes = dict(attempt.certificate.thresholds) if attempt.certificate else None, list(attempt.notes)
    elif not best:
        notes += ["No setting keeps the limits on the sample." if on_sample else "There are no open labels to tune on."]
        notes += filter(None, [obstacle(study)])

    tuned = set_thresholds(battery, setting or {}).replace(model=study.run.measured_model or battery.model)
    if options.out and setting is None:
        tell(f"batteries: no setting was found, so {options.out} is not written.")
    elif options.out:
        from batteries.formats.exports import save_battery  # only --out needs the code writers

        save_battery(tuned, options.out)
    if options.json:
        print(pretty_json(_document(tuned, decision, attempt, best, notes)))
    else:
        show([*_lines(battery, attempt, best), *notes])
    return FELL_SHORT if setting is None else DONE


def _goal(options: Namespace) -> Limits | Prices:
    limits = {"error": options.max_error, "missed": options.max_missed, "review": options.max_review}
    if not options.prices:
        return Limits.parse(limits | {"confidence": options.confidence})
    if any(limit is not None for limit in limits.values()):
        raise BadInput("Give either limits or --prices, not both.")
    return Prices.parse(dict(zip(("review", "mistake", "missed"), options.prices, strict=True)))


def _decision(battery: Battery, name: str | None) -> Decision:
    decisions = {decision.name: decision for decision in battery.policy.decisions}
    if not decisions:
        raise BadInput("The battery has no rules, so there are no thresholds to tune.")
    if name is not None and name not in decisions:
        raise BadInput(f"There is no decision “{name}”. The battery has {', '.join(decisions)}.")
    return decisions[name or next(iter(decisions))]


def _document(
    tuned: Battery, decision: Decision, attempt: Attempt | None, best: Point | None, notes: list[str]
) -> dict[str, Any]:
    certificate = attempt and attempt.certificate
    return {
        "certified": certificate is not None,
        "decision": decision.name,
        "thresholds": tuned.policy.values,
        "statement": certificate and certificate.statement(),
        "certificate": certificate and certificate.model_dump(),
        "shortfall": asdict(attempt.result) if attempt and isinstance(attempt.result, Shortfall) else None,
        "best_on_sample": best and asdict(best),
        "notes": notes,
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
