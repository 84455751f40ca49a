"""`batteries capture`: record what a program asks, in any language."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from batteries.backends.base import Backend
from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.cli import DONE, FELL_SHORT, local
from batteries.cli.common import check_out, tell
from batteries.workflows.capture import Capture, program, replay_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [--out RECORDING] [--port N] [--script RECORDING | --local [MODEL]] [-- COMMAND ...]"
    parser.epilog = "Requests go on to TYPESAFE_BASE_URL, or else to TypeSafe, with the program's own key."
    parser.add_argument(
        "--out",
        type=Path,
        metavar="RECORDING",
        help="a new file, or a capture to add to; optional if nothing is sent on",
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: any that is free")
    backends = parser.add_mutually_exclusive_group()
    backends.add_argument("--script", type=Path, metavar="RECORDING", help="replay these answers, and send nothing")
    local.add_argument(backends)
    parser.add_argument(
        "program", nargs="*", metavar="COMMAND", help="run this with TYPESAFE_BASE_URL set; default: serve until Ctrl-C"
    )


def run(options: Namespace) -> int:
    environment = dict(os.environ)  # before a local model's libraries add to it
    if not 0 <= options.port < 2**16:
        raise BadInput("--port: give a number from 1 to 65535.")
    if not options.out and not options.script and options.local is None:
        raise BadInput("Name the file to capture into, as in --out capture.jsonl.")
    check_out(options.out, options.script)
    out = options.out or Path(os.devnull)
    if options.program:
        program.find(options.program)
    code = DONE
    with Capture(out, options.port, _backend(options), tell=tell) as capture:
        way = f"Requests go on to {capture.upstream}." if capture.upstream else "Nothing is sent on."
        tell(f"Capturing at {capture.url} into {out}. {way}" if options.out else f"Answering at {capture.url}. {way}")
        if options.program:
            code = capture.run(options.program, environment)
        else:
            key = "" if capture.upstream else ", and any key if it wants one"
            tell(f"Start your program with this in its environment{key}. Ctrl-C stops the capture.")
            capture.serve(lambda: print(f"TYPESAFE_BASE_URL={capture.url}", flush=True))
    _summarise(capture, out)
    return code or (FELL_SHORT if capture.recorder.unwritten else DONE)


def _backend(options: Namespace) -> Backend | None:
    if options.script:
        return replay_of(options.script)
    return None if options.local is None else local.backend(options.local)


def _summarise(capture: Capture, out: Path) -> None:
    counts, name = +capture.recorder.counts, shlex.quote(str(out))
    if not counts:
        tell("No request came. The program must take its endpoint from TYPESAFE_BASE_URL, and not name one itself.")
        return
    tell(f"{counted(counts.total(), 'request')}: {', '.join(f'{n:,} {what}' for what, n in sorted(counts.items()))}.")
    if capture.recorder.unwritten:
        tell(f"{counted(capture.recorder.unwritten, 'line')} could not be written to {out}.")
    elif counts["answered"] and out.is_file():
        tell(f"To open it in the app: batteries add {name}")
