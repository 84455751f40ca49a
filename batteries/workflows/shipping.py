"""Finding the experiment and the certificates that an export is made under."""

from collections.abc import Iterable
from pathlib import Path

from batteries.analysis.certificate import Certificate
from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.engine.pattern import matching_level
from batteries.formats.exports import Backing
from batteries.store import experiments, versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.share import reopen


def certificate_fingerprint(certificate: Certificate) -> str:
    """Name a certificate alike in the workspace and in an experiment, which withholds the server's address."""
    return fingerprint(certificate.model_dump(mode="json", exclude={"outlook", "endpoint"}, exclude_defaults=True))


def _backing(experiment: str | None, certificates: Iterable[Certificate]) -> Backing:
    return Backing(experiment, {each.decision: certificate_fingerprint(each) for each in certificates})


def stored_backing(workspace: Workspace, saved: Saved, run_id: str | None, standing: Iterable[Certificate]) -> Backing:
    """Take the certificates that stand, and the newest experiment that was frozen from this very battery and run."""
    own = (each for each in experiments.listing(workspace).values() if (each.battery, each.run) == (saved.id, run_id))
    same = (each for each in own if versions.load(workspace, saved.id, each.version).battery == saved.battery)
    return _backing(next((each.fingerprint for each in same), None), standing)


def file_backing(path: Path, battery: Battery, run: Run | None) -> Backing:
    """Take the experiment in a file and its certificates, provided that it is about this battery and its model."""
    experiment = reopen(path)
    frozen, level = experiment.battery, matching_level(battery, experiment.battery)
    own = level.battery if level else battery
    same = {
        "wording": own.wording_fingerprint == (experiment.wording or frozen.wording_fingerprint),
        "rules": own.rules_fingerprint == frozen.rules_fingerprint,
        "thresholds": own.policy.values == frozen.policy.values,
    }
    if differing := [part for part, holds in same.items() if not holds]:
        raise BadInput(f"{path} was frozen with other {' and '.join(differing)} than this battery has.")
    if run is None or [each[:2] for each in run.sources] != [each[:2] for each in experiment.sources]:
        raise BadInput(f"Give the recording that {path} was frozen from, so that its model and server are pinned.")
    return _backing(experiment.fingerprint, experiment.certificates)
