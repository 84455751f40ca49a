"""Runs in the workspace: replies go in as they arrive, and come out as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa

from batteries.base.arrays import Rows
from batteries.base.ids import new_id
from batteries.base.jsontext import to_json
from batteries.data.answers import Column, Reply, Run, Source, width
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Question
from batteries.engine.pattern import chain_of
from batteries.engine.requests import results_of
from batteries.formats.recording import Stage, parse_stages
from batteries.store import run_status, versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace, now

_BATCH = 50_000


@dataclass(frozen=True)
class RunInfo:
    id: str
    battery: str
    version: int
    record_set: str
    backend: str
    revision: int
    started_at: datetime
    #: The endpoint or script that answers it. None for a run that was brought in whole.
    place: str | None
    #: Why it last stopped short, if it did.
    stopped: str | None
    name: str | None = None
    #: For a run of only some of its set: how they were chosen, such as "sample", and how many they are.
    scope: str | None = None
    scope_size: int | None = None
    #: The model that it asks for, if not the battery's.
    asked_model: str | None = None
    #: Whether it tries another model, and has not been promoted.
    is_challenger: bool = False

    def asking(self, battery: Battery) -> Battery:
        """Give a battery the model that this run asks for."""
        return battery.replace(model=self.asked_model) if self.asked_model else battery


@dataclass(frozen=True)
class Exchange:
    """What is known of one reply beside its answers."""

    input_tokens: int | None
    output_tokens: int | None
    seconds: float | None
    request_id: str | None
    body: str | None


def listing(workspace: Workspace, battery_id: str, *, challengers: bool = False) -> dict[str, RunInfo]:
    """Give a battery's own runs, or else its challengers, by id and newest first."""
    query = (
        "SELECT id, battery, version, record_set, backend, revision, started_at, place, stopped, name, scope, "
        "len(scope_rows), asked_model, is_challenger FROM runs WHERE battery = ? AND is_challenger = ? "
        "ORDER BY started_at DESC"
    )
    return {row[0]: RunInfo(*row) for row in workspace.rows(query, battery_id, challengers)}


def start(workspace: Workspace, saved: Saved, record_set: str, backend: str, place: str | None = None) -> str:
    """Store a run that has no replies yet, and give its id."""
    run_id = new_id()
    workspace.execute(
        "INSERT INTO runs (id, battery, version, record_set, backend, revision, started_at, place) "
        "VALUES (?, ?, ?, ?, ?, 0, ?, ?)",
        *(run_id, saved.id, saved.version, record_set, backend, now(), place),
    )
    return run_id


def rename(workspace: Workspace, run_id: str, name: str) -> None:
    """Name a run. A blank name removes the one that it has."""
    workspace.execute("UPDATE runs SET name = ? WHERE id = ?", name if name.strip() else None, run_id)


def challenge(workspace: Workspace, run_id: str, model: str | None) -> None:
    """Make a new run a challenger, which may ask for another model than the battery names."""
    workspace.execute("UPDATE runs SET is_challenger = true, asked_model = ? WHERE id = ?", model, run_id)


def promote(workspace: Workspace, run_id: str) -> None:
    """Make a challenger one of the battery's own runs."""
    workspace.execute("UPDATE runs SET is_challenger = false WHERE id = ?", run_id)


def narrow(workspace: Workspace, run_id: str, scope: str, rows: Rows) -> None:
    """Make a run one of only some rows. `scope` says how they were chosen."""
    statement = "UPDATE runs SET scope = ?, scope_rows = (SELECT list(row) FROM chosen) WHERE id = ?"
    with workspace.writing(), workspace.table("chosen", {"row": rows}):
        workspace.execute(statement, scope, run_id)


def widen(workspace: Workspace, run_id: str) -> None:
    """Make a run one of its whole set."""
    workspace.execute("UPDATE runs SET scope = NULL, scope_rows = NULL WHERE id = ?", run_id)


def delete(workspace: Workspace, run_id: str) -> None:
    """Delete a run. Its answers stay in the cache."""
    with workspace.writing():
        for table, column in (("answers", "run"), ("replies", "run"), ("runs", "id")):
            workspace.execute(f"DELETE FROM {table} WHERE {column} = ?", run_id)


def add_replies(workspace: Workspace, run_id: str, replies: Sequence[Reply]) -> None:
    """Store a batch whole or not at all."""
    columns = {
        "row": [reply.request.row for reply in replies],
        "backend": [reply.source.backend for reply in replies],
        "model": [reply.source.model for reply in replies],
        "endpoint": [reply.source.endpoint for reply in replies],
        "answered": [bool(reply.answers or reply.stages) for reply in replies],
        "result": [int(reply.result) for reply in replies],
    } | {
        name: [getattr(reply, name) for reply in replies]
        for name in ("error", "input_tokens", "output_tokens", "seconds", "request_id", "body", "stages", "truncation")
    }
    answers = [
        (reply.request.row, question, reply.answers.get(question))
        for reply in replies
        for question in (*reply.answers, *reply.stale)
    ]
    with workspace.writing():
        workspace.append("replies", columns, run=run_id)
        if answers:
            rows, questions, numbers = zip(*answers, strict=True)
            listed = pa.array(numbers, pa.list_(pa.float64()))
            batch = {"row": rows, "question": questions, "numbers": listed}
            workspace.append("answers", batch, run=run_id)
        revise(workspace, run_id)


def save(workspace: Workspace, saved: Saved, record_set: str, run: Run) -> str:
    """Store a run that already exists as columns, such as a recording brought in for analysis."""
    with workspace.writing():
        run_id = start(workspace, saved, record_set, run.sources[0].backend if run.sources else "")
        asked = np.flatnonzero(~run.not_asked)
        if len(asked) < len(run):
            narrow(workspace, run_id, "partial", asked)
            run = run.take(asked)
        add_columns(workspace, run_id, run, asked)
    return run_id


def add_columns(workspace: Workspace, run_id: str, run: Run, rows: Rows) -> None:
    """Store all of `run` or none. `rows` says where each of its records is in the set."""
    sources = [*run.sources, Source("")]
    errors, stages = (
        [texts.get(row) for row in range(len(run))] if texts else pa.nulls(len(run), pa.string())
        for texts in (run.errors, run.stages)
    )
    replies = {
        "row": rows,
        **{
            part: pa.array([getattr(source, part) for source in sources]).take(run.source_codes % len(sources))
            for part in Source._fields
        },
        "answered": run.source_codes >= 0,
        "result": results_of(run),
        "error": errors,
        "stages": stages,
    }
    with workspace.writing():
        workspace.append("replies", replies, run=run_id)
        for question, column in run.columns.items():
            present = np.flatnonzero(column.answered | column.stale)
            for batch in np.split(present, range(_BATCH, len(present), _BATCH)):
                flat, stale = pa.array(column.matrix[batch].ravel()), pa.array(column.stale[batch])
                numbers = pa.FixedSizeListArray.from_arrays(flat, width(column.question), mask=stale)
                workspace.append("answers", {"row": rows[batch], "numbers": numbers}, run=run_id, question=question)
        revise(workspace, run_id)


def revise(workspace: Workspace, run_id: str) -> None:
    """Tell those who hold a run in memory that its replies have changed."""
    workspace.execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", run_id)


def load(workspace: Workspace, info: RunInfo, records: Records) -> Run:
    """Read a stored run as columns."""
    with workspace.reading():
        battery = info.asking(versions.load(workspace, info.battery, info.version).battery)
        columns = {q.id: _column(workspace, info.id, q, len(records)) for q in battery.questions}
        codes, sources = np.full(len(records), -1, np.int16), []
        query = (
            "SELECT backend, model, endpoint, list(row) FROM replies WHERE run = ? AND answered "
            "GROUP BY backend, model, endpoint ORDER BY min(row)"
        )
        with workspace.batches(query, info.id) as batches:
            groups = batches.read_all()
        for code, (*source, rows) in enumerate(zip(*groups.columns, strict=True)):
            sources.append(Source(*(part.as_py() for part in source)))
            codes[rows.values.to_numpy()] = code
        query = "SELECT row, error FROM replies WHERE run = ? AND error IS NOT NULL ORDER BY row"
        errors = dict(workspace.rows(query, info.id))
        stages = _stages(workspace, info) if chain_of(battery) else {}
        skipped = None if (codes >= 0).all() else run_status.without_reply(workspace, info.id, len(records))
    return Run(battery, records, columns, tuple(sources), codes, errors, stages, skipped=skipped)


def _stages(workspace: Workspace, info: RunInfo) -> dict[int, str]:
    """Give each row's further requests: the run's own, then others that earlier runs made of the same model.

    What a stage asks can depend on a threshold. With those, moving the threshold back finds its answers again.
    """
    query = """
        SELECT own.row, list(other.stages ORDER BY runs.started_at DESC) FROM replies AS own
        JOIN replies AS other USING (row, backend, model) JOIN runs ON runs.id = other.run
        WHERE own.run = $1 AND own.stages NOT NULL AND other.stages NOT NULL AND runs.battery = $2
            AND runs.record_set = $3 AND runs.started_at <= $4
            AND (runs.place IS NOT DISTINCT FROM $5 OR runs.place IS NULL)
        GROUP BY own.row
    """

    def merged(texts: list[str]) -> str:
        stages: dict[str, Stage] = {}
        for stage in (stage for text in texts for stage in parse_stages(text)):
            stages.setdefault(to_json([stage.stage, stage.state, stage.questions]), stage)
        return to_json(list(stages.values()))

    found = workspace.rows(query, info.id, info.battery, info.record_set, info.started_at, info.place)
    return {row: merged(texts) if texts[1:] else texts[0] for row, texts in found}


def _column(workspace: Workspace, run_id: str, question: Question, size: int) -> Column:
    # Each measure lies together in memory, so reading one keeps no copy.
    matrix, stale = np.full((size, width(question)), np.nan, order="F"), np.zeros(size, bool)
    query = "SELECT row, numbers FROM answers WHERE run = ? AND question = ?"
    with workspace.batches(query, run_id, question.id) as batches:
        for batch in batches:
            rows, numbers = batch["row"].to_numpy(), batch["numbers"]
            current = numbers.is_valid().to_numpy(zero_copy_only=False)
            matrix[rows[current]] = numbers.flatten().to_numpy().reshape(-1, matrix.shape[1])
            stale[rows[~current]] = True
    return Column(question, matrix, stale)


def exchange(workspace: Workspace, run_id: str, row: int) -> Exchange | None:
    query = "SELECT input_tokens, output_tokens, seconds, request_id, body FROM replies WHERE run = ? AND row = ?"
    found = workspace.rows(query, run_id, row)
    return Exchange(*found[0]) if found else None
