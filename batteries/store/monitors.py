"""An experiment's production in the workspace: counts by period, hashes of lines, a few records, and the audit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import pyarrow as pa

from batteries.base.jsontext import to_json
from batteries.review.arrivals import Arrival, Ledger
from batteries.review.counting import Kept
from batteries.review.periods import Key, Period, Reference
from batteries.store.workspace import Workspace, now

TABLES = ("monitors", "monitor_files", "monitor_lines", "monitor_periods", "monitor_records", "audit_labels")
_KEPT = f"SELECT {', '.join(Kept._fields)} FROM monitor_records WHERE experiment = ?"
_COUNTS = msgspec.json.Decoder(list[tuple[Key, int, int]])


def reference(workspace: Workspace, experiment: str) -> Reference | None:
    """Read what a monitor holds its logs to, if it has any."""
    found = workspace.rows("SELECT reference FROM monitors WHERE experiment = ?", experiment)
    return Reference.model_validate_json(found[0][0]) if found else None


class Summary(NamedTuple):
    experiment: str
    name: str
    #: None if it has to be worked out again.
    state: str | None
    reason: str | None


def summaries(workspace: Workspace, battery_id: str) -> list[Summary]:
    """List a battery's monitors, from the one that was last added to."""
    query = (
        "SELECT experiment, name, state, reason FROM monitors JOIN experiments ON experiment = fingerprint "
        "WHERE battery = ? ORDER BY added_at DESC"
    )
    return [Summary(*row) for row in workspace.rows(query, battery_id)]


def set_verdict(workspace: Workspace, experiment: str, state: str | None, reason: str | None) -> None:
    """Note the verdict, or with None that it is out of date."""
    statement = "UPDATE monitors SET state = $1, reason = $2 WHERE experiment = $3 AND reason IS DISTINCT FROM $2"
    workspace.execute(statement, state, reason, experiment)


def delete(workspace: Workspace, experiment: str) -> None:
    with workspace.writing():
        for table in TABLES:
            workspace.execute(f"DELETE FROM {table} WHERE experiment = ?", experiment)


def bookmark(workspace: Workspace, experiment: str, opening: str) -> str | None:
    found = workspace.rows(
        "SELECT bookmark FROM monitor_files WHERE experiment = ? AND opening = ?", experiment, opening
    )
    return found[0][0] if found else None


def set_bookmark(workspace: Workspace, experiment: str, opening: str, mark: str) -> None:
    with workspace.writing():
        workspace.execute("DELETE FROM monitor_files WHERE experiment = ? AND opening = ?", experiment, opening)
        workspace.execute("INSERT INTO monitor_files VALUES (?, ?, ?)", experiment, opening, mark)


def periods(workspace: Workspace, experiment: str, only: Iterable[str] | None = None) -> list[Period]:
    """Read the periods in order: all, or those with some ids."""
    query = "SELECT period, counts FROM monitor_periods WHERE experiment = $1 AND coalesce(period IN $2::TEXT[], true)"
    found = []
    for period_id, text in sorted(workspace.rows(query, experiment, None if only is None else list(only))):
        rows = _COUNTS.decode(text)
        found.append(Period(period_id, Counter({k: n for k, n, _ in rows}), Counter({k: n for k, _, n in rows})))
    return found


def _hashes(arrivals: Sequence[Arrival]) -> dict[str, pa.Array]:
    keys, twins = [each.key for each in arrivals], [each.twin for each in arrivals]
    return {"key": pa.array(keys, pa.uint64()), "twin": pa.array(twins, pa.uint64())}


def ledger(workspace: Workspace, experiment: str, arrivals: Sequence[Arrival]) -> Ledger:
    """Recall the earlier lines that bear on some arrivals."""
    earlier = "FROM monitor_lines WHERE experiment = ? AND {0} IN (SELECT {0} FROM arrivals)".format
    with workspace.table("arrivals", _hashes(arrivals)):
        found = Ledger({key for (key,) in workspace.rows(f"SELECT key {earlier('key')}", experiment)})
        copies = workspace.rows(f"SELECT twin, period, count(*) {earlier('twin')} GROUP BY ALL ORDER BY 2", experiment)
    for twin, period, number in copies:
        found.copies[twin, period] = number
        found.first_period.setdefault(twin, period)
    return found


def add(
    workspace: Workspace,
    held_to: Reference,
    arrivals: Sequence[Arrival],
    totals: Sequence[Period],
    kept: Sequence[Kept],
) -> None:
    """Store some new arrivals, the counts of their periods with them, and the records to keep."""
    experiment, ids = held_to.fingerprint, [period.id for period in totals]
    counts = [to_json([(key, p.counts[key], p.capped[key]) for key in p.counts | p.capped]) for p in totals]
    with workspace.writing():
        statement = "INSERT OR REPLACE INTO monitors VALUES (?, ?, ?, NULL, NULL)"
        workspace.execute(statement, experiment, held_to.model_dump_json(), now())
        lines = {"period": [arrival.period for arrival in arrivals], **_hashes(arrivals)}
        workspace.append("monitor_lines", lines, experiment=experiment)
        workspace.execute("DELETE FROM monitor_periods WHERE experiment = ? AND period IN ?", experiment, ids)
        workspace.append("monitor_periods", {"period": ids, "counts": counts}, experiment=experiment)
        if kept:
            columns = dict(zip(Kept._fields, zip(*kept, strict=True), strict=True))
            hashes = {name: pa.array(columns[name], pa.uint64()) for name in ("lot", "twin")}
            workspace.append("monitor_records", columns | hashes, experiment=experiment)


def _latest(size: int) -> str:
    """Write the condition that a kept record is of one of the latest periods. The experiment is the first parameter."""
    return f"period IN (SELECT DISTINCT period FROM monitor_records WHERE experiment = $1 ORDER BY 1 DESC LIMIT {size})"


def drop_records(workspace: Workspace, experiment: str, but_latest: int) -> None:
    """Let go of the records of all but the latest periods, unless the audit has drawn them."""
    statement = f"DELETE FROM monitor_records WHERE experiment = $1 AND draw IS NULL AND NOT {_latest(but_latest)}"
    workspace.execute(statement, experiment)


def tagged(workspace: Workspace, experiment: str, tag: str, first: str, last: str, size: int) -> list[Kept]:
    """Read kept records of one class in a run of periods, the latest first, and one copy of each."""
    query = (
        f"{_KEPT} AND period BETWEEN ? AND ? AND ? IN tags "
        "QUALIFY row_number() OVER (PARTITION BY twin ORDER BY period DESC, lot) = 1 ORDER BY period DESC, lot LIMIT ?"
    )
    return [Kept(*row) for row in workspace.rows(query, experiment, first, last, tag, size)]


def sample(workspace: Workspace, experiment: str, latest: int, size: int) -> list[Kept]:
    """Read a random sample of the latest periods, beyond the audit's.

    The audit takes automated records only, so leaving out just those would leave too many of the others.
    """
    query = f"""
        {_KEPT.replace("?", "$1")} AND sampled AND {_latest(latest)}
        QUALIFY coalesce(lot > max(lot) FILTER (draw IS NOT NULL) OVER (PARTITION BY period), true)
            AND count(draw) OVER (PARTITION BY line) = 0
        ORDER BY lot LIMIT $2
    """
    return [Kept(*row) for row in workspace.rows(query, experiment, size)]


def draws(workspace: Workspace, experiment: str) -> list[Kept]:
    """Read the audit's records, in the order of drawing."""
    return [Kept(*row) for row in workspace.rows(f"{_KEPT} AND draw IS NOT NULL ORDER BY draw", experiment)]


def draw(workspace: Workspace, experiment: str, latest: int, size: int) -> int:
    """Add random records to the audit, from the latest periods while those last. Gives how many there were."""
    statement = f"""
        UPDATE monitor_records SET draw = chosen.draw FROM (
            SELECT rowid AS row, row_number() OVER (ORDER BY {_latest(latest)} DESC, lot, rowid) - 1
                + (SELECT count(draw) FROM monitor_records WHERE experiment = $1) AS draw
            FROM monitor_records WHERE experiment = $1 AND sampled AND auditable AND draw IS NULL ORDER BY 2 LIMIT $2
        ) chosen WHERE monitor_records.rowid = chosen.row
    """
    with workspace.writing():
        set_verdict(workspace, experiment, None, None)
        return int(workspace.rows(statement, experiment, size)[0][0])


def labels(workspace: Workspace, experiment: str) -> list[tuple[int, str, str | None]]:
    """Read the draw, subject and member of each label that was not undone, oldest first."""
    query = "SELECT draw, subject, member FROM audit_labels WHERE experiment = ? AND NOT undone ORDER BY number"
    return workspace.rows(query, experiment)


def add_label(workspace: Workspace, experiment: str, edit_id: str, draw: int, subject: str, member: str | None) -> None:
    """Store a label, unless its id is known or there is no such draw."""
    statement = """
        INSERT INTO audit_labels
        SELECT $1, $2, (SELECT count(*) FROM audit_labels WHERE experiment = $1), $3, $4, $5, false
        FROM monitor_records WHERE experiment = $1 AND draw = $3
            AND $2 NOT IN (SELECT id FROM audit_labels WHERE experiment = $1)
    """
    with workspace.writing():
        workspace.execute(statement, experiment, edit_id, draw, subject, member)
        set_verdict(workspace, experiment, None, None)


def undo_label(workspace: Workspace, experiment: str, edit_id: str) -> None:
    with workspace.writing():
        workspace.execute("UPDATE audit_labels SET undone = true WHERE experiment = ? AND id = ?", experiment, edit_id)
        set_verdict(workspace, experiment, None, None)
