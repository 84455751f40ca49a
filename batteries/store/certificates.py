"""Attempts at a certificate. Failed ones are kept too, since each was another chance to pass by luck."""

import json
from dataclasses import dataclass, replace
from datetime import datetime

from batteries.analysis.certificate import Attempt, Certificate, Limits, labels_fingerprint
from batteries.base.ids import fingerprint
from batteries.engine.study import Study
from batteries.store.workspace import Workspace, now

# Enough to know a set of records again, in another battery or file, after more have been added to it.
FIRST_RECORDS = 30


@dataclass(frozen=True)
class Past:
    limits: Limits
    certificate: Certificate | None
    made_at: datetime


def record(workspace: Workspace, study: Study, attempt: Attempt, battery_id: str = "") -> Attempt:
    """Keep an attempt, and give it back with the count of earlier ones for this battery or on these records."""
    if not len(attempt.tested):
        return attempt
    battery, decision, certificate = study.battery, attempt.decision, attempt.certificate
    records = fingerprint(study.run.records.states[:FIRST_RECORDS])
    asked = [battery.wording_fingerprint, battery.rules_fingerprint, labels_fingerprint(study), study.run.origin]
    test = fingerprint([*asked, attempt.limits.model_dump(), attempt.kept, len(attempt.tested)])
    with workspace.writing():
        ((earlier,),) = workspace.rows(
            "SELECT count(DISTINCT test) FROM attempts WHERE test != ? "
            "AND (battery != '' AND battery = ? AND decision = ? OR records = ? AND decision_name = ?)",
            *(test, battery_id, decision.id, records, decision.name),
        )
        certificate = certificate and certificate.replace(earlier_attempts=earlier)
        workspace.execute(
            "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(battery_id, decision.id, decision.name, records, test, attempt.limits.model_dump_json()),
            *(certificate and certificate.model_dump_json(), now()),
        )
    return replace(attempt, result=certificate or attempt.result)


def history(workspace: Workspace, battery_id: str, decision_id: str) -> list[Past]:
    """Newest first."""
    query = "SELECT limits, certificate, made_at FROM attempts WHERE battery = ? AND decision = ? ORDER BY made_at DESC"
    return [
        Past(Limits.parse(json.loads(limits)), certificate and Certificate.parse(json.loads(certificate)), made_at)
        for limits, certificate, made_at in workspace.rows(query, battery_id, decision_id)
    ]


def latest(workspace: Workspace, battery_id: str) -> dict[str, Certificate]:
    """The newest certificate of each decision that ever had one, by the decision's id. It may have lapsed."""
    query = (
        "SELECT decision, arg_max(certificate, made_at) FROM attempts WHERE battery = ? AND certificate IS NOT NULL "
        "GROUP BY decision ORDER BY max(made_at) DESC"
    )
    return {decision: Certificate.parse(json.loads(body)) for decision, body in workspace.rows(query, battery_id)}
