"""What the tests of tool dispatch share."""

import dataclasses
import importlib.util
import json
import sys

import typesafe_sdk

from batteries.analysis.study import Study
from batteries.formats.load import load_battery, load_run
from batteries.paths import shipped
from batteries.patterns.dispatch import PATTERN
from batteries.request import requests_for

SAMPLE = shipped("sample_data") / "dispatch"

FILES = '''
from enum import Enum
from typing import Literal

class Order(Enum):
    NEWEST = 1
    OLDEST = 2

def list_files(kinds: list[Literal["image", "text"]], order: Order = Order.NEWEST, hidden: bool | None = None, limit=9):
    """List files."""

def delete_folder(folder: Literal["tmp", "logs"], note: str):
    """Delete a folder."""
'''


def start(source):
    return PATTERN.start((source if isinstance(source, str) else json.dumps(source)).encode(), "tools")


def sample_study():
    battery = load_battery(SAMPLE / "battery.json")
    return Study.of(battery, load_run(battery, SAMPLE / "recording.jsonl"))


def assert_gives_the_apps_results(path, study, standin):
    """The module at `path` sends the app's request for every record, and returns the app's result."""
    spec = importlib.util.spec_from_file_location("exported_dispatch", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with typesafe_sdk.TypeSafeClient() as client:
        for row, request in enumerate(requests_for(study.battery, study.run.records)):
            call = module.call_for(**study.run.records[row].state, client=client)
            assert standin.bodies[-1] == request.body()
            # As JSON, since True == 1.
            assert json.dumps(dataclasses.asdict(call)) == json.dumps(PATTERN.result(study, row))
