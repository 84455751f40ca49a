"""`batteries app`: the designer."""

import os
from argparse import ArgumentParser, Namespace

from batteries.base import hosting
from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.cli import DONE


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8501, or the next one that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser tab")
    add = parser.add_argument_group("behind your own sign-in", f"These need {hosting.STATEMENT}=1.").add_argument
    add("--address", help="the address to listen on (default: 127.0.0.1)")
    add("--host", action="append", default=[], metavar="NAME", help="a name that browsers reach it by; repeatable")


def run(options: Namespace) -> int:
    address = os.environ.get("STREAMLIT_SERVER_ADDRESS") if options.address is None else options.address
    for place in [*([] if address is None else [address]), *options.host]:
        if refusal := hosting.refusal(place):
            raise BadInput(refusal)
    if options.port is not None and not 0 < options.port < 2**16:
        raise BadInput("--port: give a number from 1 to 65535.")

    from streamlit.web import cli

    arguments = ["run", str(shipped("app") / "main.py")]
    arguments += [f"--server.port={options.port}"] if options.port else []
    arguments += ["--server.headless=true"] if options.no_browser else []
    arguments += [f"--server.address={options.address}"] if options.address else []
    arguments += [f"--server.allowedHosts={host}" for host in options.host]
    cli.main(arguments, prog_name="streamlit", standalone_mode=False)
    return DONE
