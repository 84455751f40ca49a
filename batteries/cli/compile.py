"""`batteries compile`: the request body."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.cli import DONE
from batteries.cli.common import open_battery
from batteries.errors import BadInput
from batteries.formats.text import parse_json
from batteries.request import placeholder_state, request_for_state
from batteries.values import pretty_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("battery", type=Path, metavar="BATTERY")
    parser.add_argument("--state", metavar="JSON", help="the record's state; without it, a placeholder is shown")


def run(options: Namespace) -> int:
    battery = open_battery(options.battery)
    try:
        state = placeholder_state(battery) if options.state is None else parse_json(options.state)
        request = request_for_state(battery, state)
    except BadInput as error:
        raise BadInput(f"--state: {error}") from None
    print(pretty_json(request.body()))
    return DONE
