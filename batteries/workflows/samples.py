"""The samples that ship with the app. Each is a folder with a battery and a recording of scripted answers."""

from pathlib import Path

from batteries.backends.scripted import Script
from batteries.base.paths import shipped
from batteries.design.battery import Battery
from batteries.formats.load import load_battery, load_run
from batteries.store import scripts, versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows.adding import add_battery

FIRST_SAMPLE = "support"
_CREATED = "Created from the sample"


def install_sample(workspace: Workspace, name: str) -> Saved:
    """Add a sample's battery, records, script and a finished run."""
    folder = shipped("sample_data") / name
    battery = load_battery(folder / "battery.json")
    run = load_run(battery, folder / "recording.jsonl")
    with workspace.writing():
        saved, record_set = add_battery(workspace, battery, _CREATED, battery.name, run)
        with (folder / "recording.jsonl").open(encoding="utf-8") as lines:
            scripts.save(workspace, saved, "Sample script", Script(lines), record_set.id)
    return saved


def is_sample(workspace: Workspace, battery_id: str) -> bool:
    """Tell whether a battery began as a sample."""
    return versions.history(workspace, battery_id)[-1].summary == _CREATED


def install_first_sample(workspace: Workspace) -> None:
    """Give an empty workspace something to open on."""
    with workspace.writing():  # two tabs may open an empty workspace at once
        if not versions.names(workspace):
            install_sample(workspace, FIRST_SAMPLE)


def tutorial_files() -> list[Path]:
    """List the tutorial's unlabelled tickets: those to design on, then those to route."""
    return [shipped("sample_data") / "tutorial" / name for name in ("tickets.txt", "next-week.txt")]


def sample_log() -> Path:
    """Give the first sample's production log."""
    return shipped("sample_data") / FIRST_SAMPLE / "production.jsonl"


def fits_sample_log(battery: Battery) -> bool:
    """Tell whether a battery has the wording that the sample's log answers."""
    return battery.wording_fingerprint == load_battery(sample_log().with_name("battery.json")).wording_fingerprint
