"""Keeping provenance true as labels are unsealed, batteries change, and the same records are saved again."""

from collections.abc import Mapping

import numpy as np

from batteries.base.arrays import Rows
from batteries.data.provenance import EARLIER
from batteries.data.split import Hashes
from batteries.store.workspace import Workspace

_LABELLED = "expect != '{}'"
_PICKED = "coalesce(list_contains(map_values(chosen), 'picked'), false)"
_KIN = "(twin = $2::UBIGINT OR (record_set = $1 AND family = $3::UBIGINT))"
# The lowest bit of a family is its side of the split, as in `split.held_out`.
_RESEALABLE = f"family & 1 = 1 AND seen = $2 AND NOT {_PICKED}"


def next_revision(workspace: Workspace, record_set: str) -> int:
    """Count a change to a set's labels or their provenance, and give the new revision."""
    workspace.execute("UPDATE record_sets SET revision = revision + 1 WHERE id = ?", record_set)
    return int(workspace.rows("SELECT revision FROM record_sets WHERE id = ?", record_set)[0][0])


def see(workspace: Workspace, record_set: str, rows: Rows, design: str) -> None:
    """Unseal some labelled records, along with their families and their copies in other sets."""
    families = "SELECT family FROM records WHERE record_set = $1 AND row IN (SELECT row FROM wanted)"
    with workspace.writing(), workspace.table("wanted", {"row": np.asarray(rows, np.int64)}):
        _open(workspace, record_set, design, f"family IN ({families})")


def rows_of_twins(workspace: Workspace, twins: Hashes) -> dict[str, Rows]:
    """Find the stored copies of some records, by the id of their set."""
    query = "SELECT record_set, list(row) FROM records WHERE twin IN (SELECT twin FROM wanted) GROUP BY record_set"
    with workspace.table("wanted", {"twin": twins}):
        return {record_set: np.array(rows, np.intp) for record_set, rows in workspace.rows(query)}


def pass_over(workspace: Workspace, record_set: str, rows: Rows) -> None:
    """Mark those of some records that have no label as left out by the random queue."""
    where = f"record_set = $1 AND NOT {_LABELLED} AND row IN (SELECT row FROM wanted)"
    with workspace.writing(), workspace.table("wanted", {"row": np.asarray(rows, np.int64)}):
        _update(workspace, {"passed_over": "true"}, where, record_set)


def mark_displaced(workspace: Workspace, record_set: str, row: int) -> None:
    """Mark a labelled record as passed over, so that a certificate counts its mistakes even if it is not tested."""
    _update(workspace, {"passed_over": "true"}, "record_set = $1 AND row = $2", record_set, row)


def see_unsealed(workspace: Workspace, record_set: str, design: str) -> None:
    """Mark the labels that are not sealed as seen. Once a battery takes them up, any page can show them."""
    with workspace.writing():
        _open(workspace, record_set, design, "sealed IS NOT TRUE AND seen IS NULL")


def spend(workspace: Workspace, design: str) -> None:
    """Mark the labels seen under a design that is being left. Coming back is a choice made with them in view, too."""
    _update(workspace, {"sealed": "false", "seen": "$2"}, "seen = $1", design, EARLIER)


def seen_among_kin(workspace: Workspace, record_set: str, twin: int, family: int) -> set[str]:
    """List the designs under which labels of a record's family, or of its copies in other sets, have been seen."""
    query = f"SELECT DISTINCT seen FROM records WHERE {_KIN} AND seen IS NOT NULL"
    return {seen for (seen,) in workspace.rows(query, record_set, twin, family)}


def has_sealed_kin(workspace: Workspace, record_set: str, twin: int, family: int) -> bool:
    """Tell whether labels of a record's family, or of its copies in other sets, are sealed."""
    return bool(workspace.rows(f"SELECT 1 FROM records WHERE {_KIN} AND sealed LIMIT 1", record_set, twin, family))


def has_spent_picks(workspace: Workspace, record_set: str, design: str) -> bool:
    """Tell whether a set has picked labels that were seen under another design."""
    query = f"SELECT 1 FROM records WHERE record_set = ? AND chosen IS NOT NULL AND seen != ? AND {_PICKED} LIMIT 1"
    return bool(workspace.rows(query, record_set, design))


def has_been_run(workspace: Workspace, record_set: str) -> bool:
    """Tell whether there is a run of a set, or of another that shares a record with it."""
    copies = "SELECT record_set FROM records WHERE twin IN (SELECT twin FROM records WHERE record_set = $1)"
    return any(
        workspace.rows(f"SELECT 1 FROM runs WHERE record_set IN ({sets}) LIMIT 1", record_set)
        for sets in ("$1", copies)
    )


def count_resealable(workspace: Workspace, record_set: str, design: str) -> tuple[int, int]:
    """Count a set's labelled records, and those of them that `reseal` would seal."""
    query = f"SELECT count(*), count(*) FILTER ({_RESEALABLE}) FROM records WHERE record_set = $1 AND {_LABELLED}"
    return workspace.rows(query, record_set, design)[0]


def reseal(workspace: Workspace, record_set: str, design: str) -> None:
    """Seal the held-out labels that were not picked, and were seen under this design alone."""
    where = f"record_set = $1 AND {_LABELLED} AND {_RESEALABLE}"
    _update(workspace, {"sealed": "true", "seen": "NULL"}, where, record_set, design)


def inherit(workspace: Workspace, record_set: str) -> None:
    """Give a new set what is known of its records' copies, so that saving them again hides nothing seen or picked."""
    own = f"record_set = $1 AND {_LABELLED}"
    query = (
        "SELECT seen, to_json(chosen)::TEXT, list(DISTINCT twin) FROM records WHERE record_set != $1 "
        f"AND (seen IS NOT NULL OR {_PICKED}) AND twin IN (SELECT twin FROM records WHERE {own}) GROUP BY ALL"
    )
    with workspace.batches(query, record_set) as batches:
        found = batches.read_all()
    copies = f"{own} AND twin IN (SELECT twin FROM wanted)"
    kin = f"{own} AND family IN (SELECT family FROM records WHERE {copies})"
    chosen_alike = {"chosen": "map_concat($2::JSON::MAP(TEXT, TEXT), coalesce(chosen, MAP {}))"}
    seen_alike = {"sealed": "false", "seen": "CASE WHEN seen != $2 THEN $3 ELSE $2 END"}
    for seen, chosen, twins in zip(*found.columns, strict=True):
        with workspace.table("wanted", {"twin": twins.values}):
            if chosen.is_valid:
                _update(workspace, chosen_alike, copies, record_set, chosen.as_py())
            if seen.is_valid:
                _update(workspace, seen_alike, kin, record_set, seen.as_py(), EARLIER)
    passed_over = "record_set = $1 AND twin IN (SELECT twin FROM records WHERE record_set != $1 AND passed_over)"
    _update(workspace, {"passed_over": "true"}, passed_over, record_set)


def _open(workspace: Workspace, record_set: str, design: str, which: str) -> None:
    own = f"record_set = $1 AND {_LABELLED} AND {which}"
    copies = f"record_set != $1 AND {_LABELLED} AND twin IN (SELECT twin FROM records WHERE {own})"
    for where in (copies, own):
        _update(workspace, {"sealed": "false", "seen": "coalesce(seen, $2)"}, where, record_set, design)


def _update(workspace: Workspace, expressions: Mapping[str, str], where: str, *values: object) -> None:
    """Set columns of the records that meet a condition. Only the sets in which that changes one get a new revision."""
    changes = " OR ".join(f"{column} IS DISTINCT FROM {value}" for column, value in expressions.items())
    assignments = ", ".join(f"{column} = {value}" for column, value in expressions.items())
    where = f"{where} AND ({changes})"
    with workspace.writing():
        changed = workspace.rows(f"SELECT DISTINCT record_set FROM records WHERE {where}", *values)
        for (record_set,) in changed:
            next_revision(workspace, record_set)
        if changed:
            workspace.execute(
                f"UPDATE records SET {assignments}, revised = s.revision FROM record_sets s "
                f"WHERE s.id = record_set AND {where}",
                *values,
            )
