"""`batteries app`: the designer."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.base import hosting
from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.cli import DONE
from batteries.cli.serving import serve


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="BATTERY", help="a file to work on: the app follows it, and can patch it"
    )
    parser.add_argument("also", nargs="*", type=Path, metavar="MODULE", help="modules beside it that it may patch too")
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
    if options.file:
        _link(options.file, options.also)

    arguments = ["run", str(shipped("app") / "main.py")]
    arguments += [f"--server.port={options.port}"] if options.port else []
    arguments += ["--server.headless=true"] if options.no_browser else []
    arguments += [f"--server.address={options.address}"] if options.address else []
    arguments += [f"--server.allowedHosts={host}" for host in options.host]
    serve(arguments)
    return DONE


def _link(place: Path, also: list[Path]) -> None:
    """Make the app open on a file's battery, and tell it which files it may write."""
    from batteries.base.linking import Link, link
    from batteries.cli.common import open_import, tell
    from batteries.formats.load import file_and_name
    from batteries.store.workspace import Workspace
    from batteries.workflows.originals import take_up

    if missing := [path for path in also if not path.is_file()]:
        raise BadInput(f"{missing[0]}: there is no such file.")
    path, found, workspace = file_and_name(place)[0], open_import(place), Workspace.at()
    saved, is_new = take_up(workspace, path, found)
    workspace.prefer("battery", saved.id)
    link(Link(saved.id, path, tuple(also)))
    tell(f"{path.name} is {'the new battery' if is_new else 'again the battery'} “{saved.battery.name}”.")
