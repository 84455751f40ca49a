"""Which certificates and labels stand, and what an edit would cost them."""

import zlib

import numpy as np

from batteries.base.arrays import Codes
from batteries.base.ids import fingerprint
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.subjects import Subject
from batteries.engine.study import Study
from batteries.store import certificates
from batteries.store.certificates import Stored

ANOTHER_SET = "It is for another set of records."


def cost_of_edit(battery: Battery, records: Records) -> str | None:
    """Say how many records' labels could no longer certify after a change of wording or rules, if any."""
    design = provenance.design(battery)
    in_view = provenance.where(records, lambda each: each.seen == design and "picked" not in each.chosen.values())
    if not (lost := int(np.count_nonzero(in_view & provenance.labelled(records)))):
        return None
    sealed = int(np.count_nonzero(provenance.sealed(records)))
    left = f"The sealed labels of {counted(sealed, 'record')} still could." if sealed else "None would be left."
    return (
        f"After a change of wording or rules, the labels of {counted(lost, 'record')} that are in view could no longer "
        f"certify, even if you take the change back. {left}"
    )


def records_fingerprint(study: Study) -> str:
    """Know a set of records by its first few."""
    return fingerprint(study.whole_run.records.states[: certificates.FIRST_RECORDS])


def pack_labelled(study: Study) -> bytes:
    """Note which labels a study has."""
    return zlib.compress(np.packbits([codes >= 0 for codes in _codes(study).values()]).tobytes(), 1)


def lapsed(stored: Stored, study: Study, record_set: str) -> list[str]:
    """List why an attempt's certificate does not hold for a study with its sealed labels; nothing if it stands.

    Labels that were added since leave it standing. Those that were changed or removed do not.
    """
    certificate = stored.certificate
    assert certificate
    reasons = certificate.lapsed(_as_labelled_then(study, stored.labelled))
    # Release 0.2.0 noted no set, and knew one by the rows of the decision's level.
    known_by = records_fingerprint(study), fingerprint(study.run.records.states[: certificates.FIRST_RECORDS])
    if stored.records not in known_by or (reasons and stored.record_set not in ("", record_set)):
        return [ANOTHER_SET, *certificate.lapsed_by(study.battery)]
    return reasons


def is_unchanged(stored: Stored, study: Study) -> bool:
    """Tell whether a study has the wording and rules of an attempt, and labels on the same records."""
    return stored.look.design == provenance.design(study.battery) and stored.labelled == pack_labelled(study)


def _codes(study: Study) -> dict[str, Codes]:
    """Give each subject's labels, in an order that a rename or a move does not change."""
    battery = study.battery
    in_order: list[Subject] = [*sorted(battery.questions, key=lambda each: each.fingerprint), *battery.policy.decisions]
    return {subject.id: study.labels.codes[subject.id] for subject in in_order}


def _as_labelled_then(study: Study, packed: bytes) -> Study:
    codes = _codes(study)
    size, bits = len(codes) * len(study), np.frombuffer(zlib.decompress(packed) if packed else b"", np.uint8)
    if len(bits) != -(-size // 8):
        return study
    masks = np.unpackbits(bits, count=size).astype(bool).reshape(len(codes), -1)
    then = {name: np.where(mask, found, np.int16(-1)) for (name, found), mask in zip(codes.items(), masks, strict=True)}
    return study.with_labels(Labels(then, study.labels.bindings))
