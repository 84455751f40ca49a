"""Keeping provenance true as labels are unsealed, batteries change, and the same records are saved again."""

from collections.abc import Callable
from functools import partial

import numpy as np

from batteries.base.arrays import Rows
from batteries.data.provenance import EARLIER, Provenance, parse
from batteries.data.split import MIN_TO_SEAL
from batteries.store.workspace import Workspace

# Provenance is stored as compact JSON, and matching its text is far quicker than parsing it in every row.
_SEALED = "provenance LIKE '%\"sealed\":true%'"
_SEEN = 'provenance LIKE \'%"seen":"%\''
_PICKED = "provenance LIKE '%:\"picked\"%'"
_RESEALABLE = f"family & 1 = 1 AND contains(provenance, $2) AND NOT {_PICKED}"


def next_revision(workspace: Workspace, record_set: str) -> int:
    workspace.execute("UPDATE record_sets SET revision = revision + 1 WHERE id = ?", record_set)
    return int(workspace.rows("SELECT revision FROM record_sets WHERE id = ?", record_set)[0][0])


def see(workspace: Workspace, record_set: str, rows: Rows, design: str) -> None:
    """Unseal some labelled records, along with their families and their copies in other sets."""
    families = "SELECT family FROM records WHERE record_set = $1 AND row IN (SELECT row FROM wanted)"
    with workspace.writing(), workspace.table("wanted", {"row": np.asarray(rows, np.int64)}):
        _open(workspace, record_set, design, f"family IN ({families})")


def see_unsealed(workspace: Workspace, record_set: str, design: str) -> None:
    """Labels that are not sealed count as seen from when a battery takes them up: any page can then show them."""
    with workspace.writing():
        _open(workspace, record_set, design, f"NOT {_SEALED} AND NOT {_SEEN}")


def spend(workspace: Workspace, design: str) -> None:
    """A battery is leaving this design. Coming back to it is a choice made with the labels in view, too."""
    _restamp(
        workspace, lambda each: Provenance(False, EARLIER, each.chosen), "contains(provenance, $1)", _stamp(design)
    )


def seen_among_kin(workspace: Workspace, record_set: str, twin: int, family: int) -> set[str | None]:
    """The designs under which labels of a record's family, or of its copies in other sets, have been seen."""
    kin = "(twin = $2::UBIGINT OR (record_set = $1 AND family = $3::UBIGINT))"
    found = workspace.rows(f"SELECT DISTINCT provenance FROM records WHERE {kin} AND {_SEEN}", record_set, twin, family)
    return {parse(text).seen for (text,) in found}


def has_spent_picks(workspace: Workspace, record_set: str, design: str) -> bool:
    spent = f"record_set = $1 AND {_PICKED} AND {_SEEN} AND NOT contains(provenance, $2)"
    return bool(workspace.rows(f"SELECT 1 FROM records WHERE {spent} LIMIT 1", record_set, _stamp(design)))


def can_seal_again(workspace: Workspace, record_set: str, design: str) -> bool:
    """Only while the labels cannot have met an answer: no run exists, of this set or of one with the same records."""
    copies = "SELECT record_set FROM records WHERE twin IN (SELECT twin FROM records WHERE record_set = $1)"
    if workspace.rows("SELECT 1 FROM runs WHERE record_set = ? LIMIT 1", record_set):
        return False
    [(labelled, open_half)] = workspace.rows(
        f"SELECT count(*), count(*) FILTER ({_RESEALABLE}) FROM records WHERE record_set = $1 AND expect != '{{}}'",
        record_set,
        _stamp(design),
    )
    if labelled < MIN_TO_SEAL or not open_half:
        return False
    return not workspace.rows(f"SELECT 1 FROM runs WHERE record_set IN ({copies}) LIMIT 1", record_set)


def seal_again(workspace: Workspace, record_set: str, design: str) -> None:
    with workspace.writing():
        if can_seal_again(workspace, record_set, design):
            where = f"record_set = $1 AND expect != '{{}}' AND {_RESEALABLE}"
            _restamp(workspace, lambda each: Provenance(True, None, each.chosen), where, record_set, _stamp(design))


def inherit(workspace: Workspace, record_set: str) -> None:
    """Saving records again hides nothing that was seen, and does not turn picked labels into a sample."""
    query = (
        "SELECT provenance, list(DISTINCT twin) FROM records WHERE record_set != $1 "
        f"AND ({_SEEN} OR {_PICKED}) "
        "AND twin IN (SELECT twin FROM records WHERE record_set = $1 AND expect != '{}') GROUP BY provenance"
    )
    with workspace.batches(query, record_set) as batches:
        found = batches.read_all()
    for text, twins in zip(*found.columns, strict=True):
        before = parse(text.as_py())
        copies = "record_set = $1 AND expect != '{}' AND twin IN (SELECT twin FROM wanted)"
        with workspace.table("wanted", {"twin": twins.values}):
            _restamp(workspace, partial(_chosen_like, before), copies, record_set)
            if before.seen:
                kin = f"record_set = $1 AND expect != '{{}}' AND family IN (SELECT family FROM records WHERE {copies})"
                _restamp(workspace, partial(_seen_like, before), kin, record_set)


def _chosen_like(before: Provenance, each: Provenance) -> Provenance:
    return Provenance(each.sealed, each.seen, before.chosen | each.chosen)


def _seen_like(before: Provenance, each: Provenance) -> Provenance:
    return Provenance(False, before.seen if each.seen in (None, before.seen) else EARLIER, each.chosen)


def _stamp(design: str) -> str:
    return f'"seen":"{design}"'


def _open(workspace: Workspace, record_set: str, design: str, which: str) -> None:
    own = f"record_set = $1 AND expect != '{{}}' AND {which}"
    copies = f"record_set != $1 AND expect != '{{}}' AND twin IN (SELECT twin FROM records WHERE {own})"
    for where in (copies, own):
        _restamp(workspace, lambda each: each.opened(design), where, record_set)


def _restamp(workspace: Workspace, change: Callable[[Provenance], Provenance], where: str, *values: object) -> None:
    """Change the provenance of the records that meet a condition. Each distinct one is worked out once."""
    with workspace.writing():
        found = workspace.rows(f"SELECT DISTINCT record_set, provenance FROM records WHERE {where}", *values)
        changes = [
            (owner, old, change(parse(old)).over(old)) for owner, old in found if change(parse(old)) != parse(old)
        ]
        if not changes:
            return
        owners, olds, news = zip(*changes, strict=True)
        revisions = {owner: next_revision(workspace, owner) for owner in set(owners)}
        table = {"in_set": owners, "before": olds, "after": news, "revision": [revisions[owner] for owner in owners]}
        with workspace.table("changes", table):
            workspace.execute(
                "UPDATE records SET provenance = changes.after, revised = changes.revision FROM changes "
                f"WHERE record_set = changes.in_set AND provenance = changes.before AND {where}",
                *values,
            )
