"""`batteries compile`: the request body."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.jsontext import pretty_json
from batteries.cli import DONE
from batteries.cli.common import open_battery
from batteries.data.request import MAIN_STAGE
from batteries.engine.pattern import chain_of
from batteries.engine.requests import placeholder_state, requests_for_state
from batteries.formats.text import parse_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("--state", metavar="JSON", help="the record's state; without it, a placeholder is shown")


def run(options: Namespace) -> int:
    battery = open_battery(options.battery)
    try:
        state = placeholder_state(battery) if options.state is None else parse_json(options.state)
        requests = requests_for_state(battery, state)
    except BadInput as error:
        raise BadInput(f"--state: {error}") from None
    bodies = {request.stage: request.body() for request in requests if request.questions}
    print(pretty_json(bodies if chain_of(battery) else bodies[MAIN_STAGE]))
    return DONE
