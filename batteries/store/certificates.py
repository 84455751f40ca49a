"""Attempts at a certificate. Failed ones are kept too, since each has spent a share of the risk."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import numpy as np

from batteries.analysis.certificate import Certificate, Limits, Shortfall
from batteries.analysis.tuning.fits import Fit
from batteries.analysis.tuning.looks import Look
from batteries.base.jsontext import to_json
from batteries.store.workspace import Workspace

# Enough to know a set of records again, in another battery or file, after more have been added to it.
FIRST_RECORDS = 30
_COLUMNS = (
    "battery, record_set, records, decision, decision_name, test, limits, look, texts, certificate, shortfall, "
    "labelled, made_at"
)
_FITS, _MAX_FITS = "uncertified settings", 200
_OF_LOOK = ("series", "size", "design", "wording", "source", "kept")


@dataclass(frozen=True, eq=False)
class Stored:
    """One attempt that tested labels, or that repeated such an attempt in another place."""

    #: Empty for an attempt on a recording.
    battery: str
    record_set: str
    #: The fingerprint of the first records.
    records: str
    limits: Limits
    look: Look
    certificate: Certificate | None
    #: None too for a failure of 0.2.0's.
    shortfall: Shortfall | None
    #: Which labels there were, as `workflows.standing` packs them.
    labelled: bytes
    made_at: datetime


def add(workspace: Workspace, attempt: Stored) -> None:
    """Keep an attempt."""
    look, certificate, shortfall = attempt.look, attempt.certificate, attempt.shortfall
    workspace.execute(
        f"INSERT INTO attempts ({_COLUMNS}) VALUES ({', '.join('?' * 13)})",
        *(attempt.battery, attempt.record_set, attempt.records, *look.decision, look.test),
        *(attempt.limits.model_dump_json(), to_json({name: getattr(look, name) for name in _OF_LOOK})),
        *(look.texts.astype("<u8").tobytes(), certificate and certificate.model_dump_json()),
        *(shortfall and to_json(shortfall), attempt.labelled, attempt.made_at),
    )


def count(workspace: Workspace) -> int:
    """Count the attempts. Any new one may change what the next would do."""
    return int(workspace.rows("SELECT count(*) FROM attempts")[0][0])


def every(workspace: Workspace) -> list[Stored]:
    """List the attempts of all batteries and recordings, oldest first."""
    return [_stored(*row) for row in workspace.rows(f"SELECT {_COLUMNS} FROM attempts ORDER BY made_at")]


def history(workspace: Workspace, battery_id: str) -> list[Stored]:
    """List a battery's attempts, newest first."""
    query = f"SELECT {_COLUMNS} FROM attempts WHERE battery = ? ORDER BY made_at DESC"
    return [_stored(*row) for row in workspace.rows(query, battery_id)]


def fits(workspace: Workspace) -> list[Fit]:
    """List the uncertified settings that were taken most recently."""
    return [Fit.parse(each) for each in json.loads(workspace.preference(_FITS) or "[]")]


def add_fit(workspace: Workspace, fit: Fit) -> None:
    """Keep an uncertified setting."""
    with workspace.writing():
        kept = [*(each for each in fits(workspace) if each != fit), fit][-_MAX_FITS:]
        workspace.prefer(_FITS, json.dumps([each.model_dump(mode="json") for each in kept]))


def _stored(battery: str, record_set: str | None, records: str, *row: Any) -> Stored:
    decision, name, test, limits, look, texts, certificate, shortfall, labelled, made_at = row
    parsed = Limits.parse(json.loads(limits))
    known = json.loads(look) if look else {"series": records}
    hashes = np.frombuffer(texts or b"", "<u8")
    return Stored(
        battery=battery,
        record_set=record_set or "",
        records=records,
        limits=parsed,
        look=Look(
            test=test, decision=(decision, name), error=parsed.error, passed=bool(certificate), texts=hashes, **known
        ),
        certificate=Certificate.parse(json.loads(certificate)) if certificate else None,
        shortfall=msgspec.json.decode(shortfall, type=Shortfall) if shortfall else None,
        labelled=labelled or b"",
        made_at=made_at,
    )
