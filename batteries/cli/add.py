"""`batteries add`: put a battery and its recording in the workspace, however large, for the app to open."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.base.words import counted
from batteries.cli import DONE
from batteries.cli.common import open_battery, tell
from batteries.formats.load import load_run
from batteries.store import adding
from batteries.store.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("recording", type=Path, metavar="RECORDING")


def run(options: Namespace) -> int:
    battery, workspace = open_battery(options.battery), Workspace.at()
    answers = load_run(battery, options.recording)
    saved, _ = adding.add(workspace, battery, f"Added from {options.battery.name}", options.recording.stem, answers)
    workspace.prefer("battery", saved.id)
    tell(
        f"Added “{battery.name}” with {counted(len(answers), 'record')} ({answers.origin}). Open it with: batteries app"
    )
    return DONE
