"""The Python API, for notebooks and scripts. `import batteries` offers these names; see docs/python.md."""

import logging
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from batteries.analysis import report as reports
from batteries.backends.pacing import CONCURRENCY
from batteries.data.answers import Run
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.formats.recording import write_recording
from batteries.formats.saving import save
from batteries.workflows.study import open_study, whole_study

if TYPE_CHECKING:
    from batteries.analysis.tuning.plan import Plan
    from batteries.workflows.certify import Goal, Tuned
    from batteries.workflows.check import Checked
    from batteries.workflows.improve import Improved

_log = logging.getLogger(__name__)

# Each function imports what it alone needs: httpx, DuckDB and SciPy take longer to load than most jobs to do.


def load_records(path: Path | str, battery: Battery | None = None, **options: Any) -> Records:
    """Read a file of records. What was guessed or left out is logged as a warning.

    Args:
        path: A table (CSV, Excel, Parquet), JSON, JSON Lines or plain text.
        battery: The battery that will be asked. It tells which columns are its fields and which are labels.
        **options: Those of `batteries records`, such as `state_columns=("subject", "body")`.

    Returns:
        The records, with their labels.

    Raises:
        BadInput: The file cannot be read, or could be read in more than one way.
    """
    from batteries.workflows import records

    read = records.read_file(path, battery, records.ReadOptions(**options))
    for note in read.notes:
        _log.warning(note)
    return read.records


def run(
    battery: Battery,
    records: Records,
    *,
    script: Path | str | None = None,
    model: str | None = None,
    concurrency: int = CONCURRENCY,
    max_cost: float | None = None,
    cache: bool = True,
    labelled: bool = False,
    sample: int | None = None,
    labels_in_state: Literal["send"] | None = None,
) -> Run:
    """Ask a battery about records.

    Args:
        battery: The questions to ask.
        records: What to ask them about.
        script: A recording to replay. Without one, the endpoint that the environment names is asked.
        model: The model to ask, whichever the battery names. `report`, `plan` and `tune` then measure that one.
        concurrency: The most requests in flight.
        max_cost: The spending cap, in dollars.
        cache: Whether to ask only for what the workspace's cache lacks. It also lets a stopped run be resumed.
        labelled: Ask only about the records that have a label.
        sample: Ask only about this many records, the same ones every time. The run's `not_asked` marks the rest.
        labels_in_state: "send" asks even if a field that is sent gives a question's labels away.

    Returns:
        The run. Its `errors` has the cause for each row that failed.

    Raises:
        BatteriesError: The run was stopped, as by a refused key or the cap. The error's `answers` is the run so far,
            and the same call asks only for the rest.
    """
    from batteries.workflows.records import refuse_leaks
    from batteries.workflows.run import run
    from batteries.workflows.scope import Scope

    if script is None and labels_in_state != "send":
        refuse_leaks(battery, records)
    scope, battery = Scope(labelled, sample), battery.replace(model=model or battery.model)
    return run(battery, records, script=script, concurrency=concurrency, max_cost=max_cost, cache=cache, scope=scope)


def save_battery(battery: Battery, path: Path | str) -> None:
    """Write a battery to a file, which `load_battery` and the command line read.

    Args:
        battery: The battery.
        path: The file, whose name ends in .py or .json. It is replaced only once the new one is whole.
    """
    from batteries.formats import exports

    exports.save_battery(battery, path)


def save_run(answers: Run, path: Path | str) -> None:
    """Write a run as a recording, which `load_run` and the command line read.

    Args:
        answers: The run.
        path: The file. It is replaced only once the new one is whole.
    """
    save(Path(path), write_recording(answers))


def report(battery: Battery, answers: Run, level: str | None = None) -> reports.Report:
    """Measure a battery against the labels in a run's records.

    Args:
        battery: The wording, rules and thresholds to measure. Answers to other wording are left out as stale.
        answers: The run.
        level: For a battery with several levels, the name of one, such as "Items". By default, the first.

    Returns:
        The figures, with the fields of `batteries report --json`.
    """
    return reports.report(open_study(battery, answers, level))


def improve(
    battery: Battery,
    records: Records,
    *,
    question: str | None = None,
    local: bool | str = False,
    max_cost: float | None = None,
    token_budget: int | None = None,
    labels_in_state: Literal["send"] | None = None,
) -> "Improved":
    """Add typical labelled records to the wording as examples, where that is shown to help.

        outcome = batteries.improve(battery, records, local=True)
        if outcome.improved:
            batteries.save_battery(outcome.battery, "better.json")

    Args:
        battery: The wording to improve.
        records: The records to learn from. Sealed labels are not read.
        question: The key of one question. By default, each that has labels.
        local: True, or a model's name, has a model on this machine judge, in place of the environment's endpoint.
        max_cost: The spending cap, in dollars.
        token_budget: The most that examples may add to a question. By default 6,000.
        labels_in_state: "send" goes on even if a field that is sent gives a question's labels away.

    Returns:
        `improved`, the `battery` to go on with, and by key in `questions` each one's `sentences()`, `diff` and `tried`.

    Raises:
        BatteriesError: There are no open labels, or the test was stopped, as by a refused key or the cap.
    """
    from batteries.backends import local as local_models
    from batteries.workflows import improve as improving
    from batteries.workflows.live import live_backend
    from batteries.workflows.records import refuse_leaks

    if labels_in_state != "send":
        refuse_leaks(battery, records)
    rewordings = improving.rewordings_of(battery, records, question)
    backend = live_backend(max_cost=max_cost) if local is False else local_models.load("" if local is True else local)
    budget = improving.TOKEN_BUDGET if token_budget is None else token_budget
    outcome = improving.improve([improving.propose(each, token_budget=budget) for each in rewordings], backend)
    for note in outcome.notes:
        _log.warning(note)
    return outcome


def tune(
    battery: Battery,
    answers: Run,
    max_error: float,
    *,
    max_missed: float | None = None,
    max_review: float | None = None,
    confidence: float = 0.95,
    decision: str | None = None,
    lock: Collection[str] = (),
    by: str | None = None,
    volume: int = 10_000,
    prices: Mapping[str, float] | None = None,
) -> "Tuned":
    """Search one decision's thresholds and certify them.

    The workspace keeps the attempt, so that the confidence covers later ones too. A repeat gives the same result.

    Args:
        battery: The battery to tune.
        answers: A run whose records have labels.
        max_error: The highest share of automated records that may be wrong.
        max_missed: The highest share of the records that need a person that may be automated.
        max_review: The highest share of all records that may go to a person.
        confidence: How sure the certificate must be that the limits hold.
        decision: The decision's name. By default, the first.
        lock: The thresholds to leave as they are.
        by: A record column or a question's key, in each of whose groups the limits must hold.
        volume: The number of records that the certificate's summary speaks of.
        prices: For that summary, the cost of a "review", a "mistake" and a "missed" record.

    Returns:
        `certificate`, or None and the reasons in `attempt.result.reasons`; `battery`, with the certified thresholds;
        `best_on_sample`, which is not certified; and `slices`, the groups that bear the errors.

    Example:
        >>> tuned = batteries.tune(battery, answers, max_error=0.05, lock=["guard"])
        >>> print(tuned.certificate.statement() if tuned.certificate else tuned.attempt.result.reasons)
    """
    from batteries.store.workspace import Workspace
    from batteries.workflows.certify import tune_run

    goal = _goal(
        max_error,
        max_missed,
        max_review,
        confidence,
        decision=decision,
        locked=tuple(lock),
        by=by,
        volume=volume,
        prices=prices,
    )
    return tune_run(Workspace.at(), whole_study(battery, answers), goal)


def plan(
    battery: Battery,
    answers: Run,
    max_error: float,
    *,
    max_missed: float | None = None,
    max_review: float | None = None,
    confidence: float = 0.95,
    decision: str | None = None,
    lock: Collection[str] = (),
    by: str | None = None,
) -> "Plan":
    """Foretell how many labels `tune` would need, and what it could then automate. It spends nothing.

    The arguments are those of `tune`.

    Returns:
        `labels`, those that can certify now; `labels_needed`; `points`, each with its `labels`, the `chance` of a
        certificate and the share `automated`; and `sentences()`, the same in words. All are estimates.
    """
    from batteries.store.workspace import Workspace
    from batteries.workflows.certify import plan_run

    goal = _goal(max_error, max_missed, max_review, confidence, decision=decision, locked=tuple(lock), by=by)
    return plan_run(Workspace.at(), whole_study(battery, answers), goal)


def _goal(error: float, missed: float | None, review: float | None, confidence: float, **parts: object) -> "Goal":
    from batteries.workflows.certify import Goal

    return Goal.parse(
        {"limits": {"error": error, "missed": missed, "review": review, "confidence": confidence}, **parts}
    )


def export(
    battery: Battery, to: str = "dataclass", answers: Run | None = None, *, experiment: Path | str | None = None
) -> str:
    """Write a battery as code or in another format.

    Args:
        battery: What to export.
        to: `dataclass`, `sdk`, `flyte`, `json`, `curl` or `siftline` (its recipe); or with `answers`, `pytest`, or
            the results as `csv` or `jsonl`.
        answers: The run that was measured. The export asks the model and the endpoint that gave it.
        experiment: The file that was frozen from `answers`. What the module logs then names it and its certificates.

    Returns:
        The file's text.
    """
    from batteries.workflows.export import export

    backing = None
    if experiment:
        from batteries.workflows.shipping import file_backing

        backing = file_backing(Path(experiment), battery, answers)
    return export(battery, to, answers, backing=backing).text


def check(
    experiment: Path | str,
    battery: Battery | None = None,
    recording: Path | str | None = None,
    *,
    monitor: Iterable[Path | str] | None = None,
    require_approval: bool = False,
) -> "Checked":
    """Hold a battery and production's answers to an experiment, as `batteries check` does.

    Args:
        experiment: Its JSON or its page. With `monitor`, a stored one's name or fingerprint will do.
        battery: The battery that ships.
        recording: Newer answers, which are judged by themselves.
        monitor: A list of logs, perhaps empty, to add to the workspace. All that it has is judged, with the audit.
        require_approval: Also fail if nobody has approved the experiment.

    Returns:
        The result. It has `passed`, `failures` and `notes`, and `as_json()` gives what `--json` prints.
    """
    from batteries.workflows.check import check

    logs = [monitor] if isinstance(monitor, Path | str) else monitor
    return check(
        Path(experiment),
        shipped=battery,
        recording=Path(recording) if recording else None,
        logs=None if logs is None else list(map(Path, logs)),
        require_approval=require_approval,
    )
