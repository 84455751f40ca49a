"""What every export starts from, and a battery as a Python module. `workflows.export` has the whole job."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data.answers import LOCAL, Run, caveats
from batteries.data.request import environment_model
from batteries.design.battery import Battery
from batteries.design.models import is_alias
from batteries.design.withheld import STAND_INS_NOTICE, has_stand_ins
from batteries.engine.pattern import levels_of, pattern_of
from batteries.engine.study import Study
from batteries.formats.battery_json import write_json
from batteries.formats.saving import save

_TYPESAFE = "https://api.typesafe.ai"
_PLAIN_ADDRESS = re.compile(r"https?://(\w[\w-]{0,62}(\.[\w-]{1,63})*\.?|\[[\da-f:.]+\])(:\d+)?(/[^\s?#\\]*)?", re.I)
_MAX_KEYS_NAMED = 8


@dataclass(frozen=True)
class Measured:
    """A battery as a run measured it."""

    #: With the model that answered.
    battery: Battery
    #: The server that answered, unless that is TypeSafe's own or not known.
    endpoint: str | None
    #: Sentences for the user: what was measured and pinned, and what to beware of.
    notes: Sequence[str]
    #: The experiment and certificates that it is exported under, as its log names them.
    under: Mapping[str, object] = field(default_factory=dict)

    def module(self, *, for_plugin: bool) -> str:
        """Write the module for the Flyte plugin or for the SDK. A pattern has one of its own for both."""
        if own := pattern_of(self.battery).module(self.battery, " ".join(self.notes), self.endpoint, self.under):
            return own
        # Imported here, so that other exports do not load the code writers.
        from batteries.formats.python.write.plugin import plugin_module
        from batteries.formats.python.write.sdk import sdk_module

        write = plugin_module if for_plugin else sdk_module
        return write(self.battery, self.notes, self.endpoint, self.under).text()


@dataclass(frozen=True)
class Backing:
    """What an export is made under, by fingerprints."""

    experiment: str | None = None
    #: By the name of the decision that each certifies.
    certificates: Mapping[str, str] = field(default_factory=dict)


def as_measured(battery: Battery, run: Run | None, backing: Backing | None = None) -> Measured:
    """Pin a battery to the model and the server that gave a run's answers, and name what backs it."""
    measured = _pinned(battery, run)
    if backing is None:
        return measured
    notes, under = list(measured.notes), dict[str, object]()
    if backing.experiment:
        notes.append(f"Exported under the experiment {backing.experiment}.")
        under["experiment"] = backing.experiment
    if backing.certificates:
        notes += [f"“{name}” has the certificate {key}." for name, key in backing.certificates.items()]
        under["certificate"] = dict(backing.certificates)
    return replace(measured, notes=notes, under=under)


def _pinned(battery: Battery, run: Run | None) -> Measured:
    if run is None:
        return Measured(battery, None, [*_about_run(battery, run), *_about_model(battery, battery, run)])
    endpoint = _endpoint(run)
    # A gateway's replies may name a snapshot that cannot be asked for. The name that it was asked for can be.
    model = run.measured_model or (endpoint and run.battery.model) or battery.model
    if endpoint and not model:  # without the name that it was asked for, the server would use another model
        model = environment_model()
    pinned = battery.replace(model=model)
    notes = [*_about_run(battery, run), *_about_model(battery, pinned, run)]
    if len({source.endpoint for source in run.sources if source.model and source.backend != LOCAL}) > 1:
        notes.append("More than one server answered, so none of them is pinned.")
    return Measured(pinned, endpoint, notes)


def _endpoint(run: Run) -> str | None:
    """Give the run's server. Any recording may name one, so an address that could hold a secret is not repeated."""
    for address in filter(None, (source.endpoint for source in run.sources)):
        if not (_PLAIN_ADDRESS.fullmatch(address) and address.isprintable()):
            raise BadInput(
                "The recording's “endpoint” must look like https://host/path, without a user name, password or query."
            )
    endpoint = (run.endpoint or _TYPESAFE).rstrip("/")
    return None if endpoint == _TYPESAFE else endpoint


def _about_run(battery: Battery, run: Run | None) -> list[str]:
    if has_stand_ins(battery):
        return [STAND_INS_NOTICE]
    if run is None or not run.sources:
        return ["No measured run stands behind this export."]
    notes = [f"Measured on {counted(int((run.source_codes >= 0).sum()), 'record')} ({run.origin})."]
    notes += caveats(run.sources)
    study = Study.of(battery, run)  # labels play no part, so an ambiguous one must not stop an export
    levels = [study.level(level.name).columns for level in levels_of(battery)]
    columns = {question: column for level in levels for question, column in level.items()}.values()
    if keys := [column.question.key for column in columns if column.stale.any() or not column.answered.any()]:
        named = [*keys[:_MAX_KEYS_NAMED], "…"] if len(keys) > _MAX_KEYS_NAMED else keys
        notes.append(f"The present wording of {', '.join(named)} was not measured.")
    return notes


def _about_model(battery: Battery, pinned: Battery, run: Run | None) -> list[str]:
    model, notes = pinned.model, []
    if battery.model and model != battery.model:
        notes.append(f"The battery asks for {battery.model}, but {model} gave the answers, so that is pinned.")
    if run is not None and len(run.models) > 1:
        notes.append("More than one model answered, so none of them is pinned.")
    if not model:
        notes.append("No model version is pinned, so the answers may change with the service's next release.")
    elif is_alias(model):
        notes.append(f"Only the alias {model} is known. It moves with the service's releases, and the answers with it.")
    return notes


def module_text(battery: Battery, run: Run | None = None) -> str:
    """Write the module that a reviewer reads: the plugin's, or the SDK's if the plugin cannot send a question."""
    measured = as_measured(battery, run)
    try:
        return measured.module(for_plugin=True)
    except BadInput:
        return measured.module(for_plugin=False)


def save_battery(battery: Battery, path: Path | str, run: Run | None = None) -> None:
    """Save a battery as Python or JSON, by the extension. With a run, the Python asks the server that answered it."""
    save(Path(path), [battery_text(battery, Path(path), run)])


def battery_text(battery: Battery, path: Path, run: Run | None = None) -> str:
    """Write what `save_battery` would put in a file."""
    match path.suffix.lower():
        case ".py":
            measured = Measured(battery, None, ()) if run is None else as_measured(battery, run)
            return measured.module(for_plugin=True)
        case ".json":
            return write_json(battery)
        case _:
            raise BadInput(f"{path}: a battery is written as Python or JSON, so its name ends in .py or .json.")
