"""Which certificates and labels stand, and what an edit would cost them."""

import zlib
from collections.abc import Iterator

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
        f"After a change of wording or rules, the open labels of {counted(lost, 'record')} could no longer certify, "
        f"even if you undo it: you may have fitted the change to them. {left}"
    )


def records_fingerprint(study: Study) -> str:
    """Know a set of records by its first few."""
    return fingerprint(study.whole_run.records.states[: certificates.FIRST_RECORDS])


def pack_labelled(study: Study) -> bytes:
    """Note which labels a study has."""
    return zlib.compress(np.packbits([codes >= 0 for codes in _codes(study).values()]).tobytes(), 1)


def lapsed(stored: Stored, study: Study, record_set: str) -> list[str]:
    """List why an attempt's certificate does not hold for a study with its sealed labels; nothing if it stands.

    Records and labels that were added since leave it standing. Those that were changed or removed do not.
    """
    certificate = stored.certificate
    assert certificate
    reasons = min((certificate.lapsed(*then) for then in _as_labelled_then(study, stored.labelled)), key=len)
    if record_set and stored.record_set == record_set:
        return reasons
    # Release 0.2.0 noted no set, and knew one by the rows of the decision's level.
    known_by = records_fingerprint(study), fingerprint(study.run.records.states[: certificates.FIRST_RECORDS])
    if stored.records not in known_by or (reasons and stored.record_set):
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


def _as_labelled_then(study: Study, packed: bytes) -> Iterator[tuple[Study, int]]:
    """Give the study with only the labels that it had, for each size that it may have had: bits come in eights."""
    codes, bits = _codes(study), np.frombuffer(zlib.decompress(packed) if packed else b"", np.uint8)
    sizes = range(min(8 * len(bits) // len(codes), len(study)), max(8 * len(bits) - 8, 0) // len(codes), -1)
    if not sizes:  # release 0.2.0 did not note its labels
        yield study, int(np.count_nonzero(provenance.where(study.run.records, lambda each: not each.added_as)))
    for size in sizes:
        masks = np.zeros((len(codes), len(study)), bool)
        masks[:, :size] = np.unpackbits(bits, count=len(codes) * size).reshape(len(codes), -1)
        then = {name: np.where(mask, codes[name], np.int16(-1)) for name, mask in zip(codes, masks, strict=True)}
        yield study.with_labels(Labels(then, study.labels.bindings)), size
