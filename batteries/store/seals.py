"""Keeping provenance true as labels are unsealed, batteries change, and the same records are saved again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from batteries.base.arrays import Rows
from batteries.data.provenance import EARLIER
from batteries.data.split import Hashes
from batteries.store.workspace import Workspace

_LABELLED = "expect != '{}'"
_PICKED = "coalesce(list_contains(map_values(chosen), 'picked'), false)"
# Of a set's records from the row $2 on: those with labels, and all other records of any set.
_NEW = f"record_set = $1 AND row >= $2 AND {_LABELLED}"
_OLD = "(record_set != $1 OR row < $2)"
_SEEN_ALIKE = {"sealed": "false", "seen": "CASE WHEN seen != $3 THEN $4 ELSE $3 END"}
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


def pass_over(workspace: Workspace, record_set: str, rows: Rows | Sequence[int]) -> list[int]:
    """Mark those of some records that have no label as left out by the random queue. Gives the newly marked rows."""
    where = f"record_set = $1 AND NOT {_LABELLED} AND NOT passed_over AND row IN (SELECT row FROM wanted)"
    with workspace.writing(), workspace.table("wanted", {"row": np.asarray(rows, np.int64)}):
        marked = [row for (row,) in workspace.rows(f"SELECT row FROM records WHERE {where}", record_set)]
        if marked:
            _update(workspace, {"passed_over": "true"}, where, record_set)
    return marked


def stop_passing_over(workspace: Workspace, record_set: str, rows: Sequence[int]) -> None:
    """Take back what `pass_over` marked."""
    _set_passed_over(workspace, record_set, rows, "false")


def mark_displaced(workspace: Workspace, record_set: str, rows: Sequence[int]) -> None:
    """Mark labelled records as passed over, so that a certificate counts their mistakes even if they are not tested."""
    _set_passed_over(workspace, record_set, rows, "true")


def _set_passed_over(workspace: Workspace, record_set: str, rows: Sequence[int], value: str) -> None:
    if rows:
        with workspace.writing(), workspace.table("wanted", {"row": np.asarray(rows, np.int64)}):
            _update(workspace, {"passed_over": value}, "record_set = $1 AND row IN (FROM wanted)", record_set)


def see_unsealed(workspace: Workspace, record_set: str, design: str) -> None:
    """Mark the labels that are not sealed as seen. Once a battery takes them up, any page can show them."""
    with workspace.writing():
        _open(workspace, record_set, design, "sealed IS NOT TRUE AND seen IS NULL")


def spend(workspace: Workspace, design: str) -> None:
    """Mark the labels seen under a design that is being left. Coming back is a choice made with them in view, too."""
    _update(workspace, {"sealed": "false", "seen": "$2"}, "seen = $1", design, EARLIER)


def among_kin(
    workspace: Workspace, record_set: str, twins: Sequence[int], families: Sequence[int]
) -> list[set[str | None]]:
    """Tell, for each of some records, what has become of the labels of its family, and of its copies in any set.

    A set has the designs under which any were seen, and None if any are sealed.
    """
    found: dict[str, dict[int, set[str | None]]] = {"twin": defaultdict(set), "family": defaultdict(set)}
    with workspace.table("wanted", {"twin": np.array(twins, np.uint64), "family": np.array(families, np.uint64)}):
        query = (
            "SELECT DISTINCT twin, CASE WHEN record_set = $1 THEN family END, seen FROM records "
            "WHERE (sealed OR seen IS NOT NULL) AND (twin IN (SELECT twin FROM wanted) "
            "OR (record_set = $1 AND family IN (SELECT family FROM wanted)))"
        )
        for twin, family, seen in workspace.rows(query, record_set):
            found["twin"][twin].add(seen)
            found["family"][family].add(seen)
    return [found["twin"][twin] | found["family"][family] for twin, family in zip(twins, families, strict=True)]


def has_spent_picks(workspace: Workspace, record_set: str, design: str) -> bool:
    """Tell whether a set has picked labels in its sample that were seen under another design."""
    query = (
        "SELECT 1 FROM records WHERE record_set = ? AND chosen IS NOT NULL AND seen != ? "
        f"AND added_as IS DISTINCT FROM 'picked' AND {_PICKED} LIMIT 1"
    )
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


def inherit(workspace: Workspace, record_set: str, first_row: int) -> None:
    """Give new records what is known of their copies, so that saving them again hides nothing seen or picked.

    They are those of a set from one row on. A copy in that same set is another arrival, and was chosen apart.
    """
    place = record_set, first_row
    chosen_as = "CASE WHEN record_set != $1 THEN to_json(chosen)::TEXT END"
    query = (
        f"SELECT seen, {chosen_as}, list(DISTINCT twin) FROM records WHERE {_OLD} "
        f"AND (seen IS NOT NULL OR {_PICKED}) AND twin IN (SELECT twin FROM records WHERE {_NEW}) GROUP BY ALL"
    )
    with workspace.batches(query, *place) as batches:
        found = batches.read_all()
    copies = f"{_NEW} AND twin IN (SELECT twin FROM wanted)"
    kin = f"{_NEW} AND family IN (SELECT family FROM records WHERE {copies})"
    chosen_alike = {"chosen": "map_concat($3::JSON::MAP(TEXT, TEXT), coalesce(chosen, MAP {}))"}
    for seen, chosen, twins in zip(*found.columns, strict=True):
        with workspace.table("wanted", {"twin": twins.values}):
            if chosen.is_valid:
                _update(workspace, chosen_alike, copies, *place, chosen.as_py())
            if seen.is_valid:
                _update(workspace, _SEEN_ALIKE, kin, *place, seen.as_py(), EARLIER)
    passed_over = "twin IN (SELECT twin FROM records WHERE record_set != $1 AND passed_over)"
    _update(workspace, {"passed_over": "true"}, f"record_set = $1 AND row >= $2 AND {passed_over}", *place)


def seal_with_kin(workspace: Workspace, record_set: str, first_row: int) -> None:
    """Open added records' labels if their family's have been seen, and seal those that would give sealed ones away."""
    place = record_set, first_row
    earlier = "FROM records WHERE record_set = $1 AND row < $2"
    families = f"SELECT family FROM records WHERE {_NEW}"
    query = f"SELECT DISTINCT seen {earlier} AND seen IS NOT NULL AND family IN ({families})"
    for (seen,) in workspace.rows(query, *place):
        kin = f"{_NEW} AND family IN (SELECT family {earlier} AND seen = $3)"
        _update(workspace, _SEEN_ALIKE, kin, *place, seen, EARLIER)
    sealed_kin = f"family IN (SELECT family {earlier} AND sealed) OR twin IN (SELECT twin FROM records WHERE sealed)"
    _update(workspace, {"sealed": "true"}, f"{_NEW} AND seen IS NULL AND ({sealed_kin})", *place)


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
