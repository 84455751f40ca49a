"""The command line. Each command is a module with `add_arguments` and `run`, imported only when it is used."""

import argparse
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from batteries.base.errors import BadInput, BatteriesError
from batteries.cli import interrupts
from batteries.cli.layout import tell

DONE, FELL_SHORT, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

_COMMANDS = {
    "app": "open the designer in a browser",
    "add": "put a battery and a recording in the workspace",
    "set": "add records or labels to a set in the workspace, or hand some out to label",
    "new": "start a battery from a pattern",
    "compile": "print the request that a battery sends",
    "lint": "point out weak wording and faults in the policy",
    "records": "print a file as record lines",
    "run": "ask a battery about records, and write a recording",
    "capture": "record what a program asks and is answered, in any language",
    "report": "measure a battery on a recording",
    "compare": "compare two runs on the same records",
    "improve": "add typical labelled records to the wording as examples, if that is shown to help",
    "tune": "find and certify thresholds",
    "export": "write a battery as code or in another format",
    "siftline": "turn Siftline's decision lines into a recording, and report the lowest accuracy",
    "share": "write a page for a reviewer",
    "check": "fail if a battery or production no longer matches an experiment; add logs to its monitor",
    "workspace": "list, back up or restore the workspace, or delete from it",
}


class _Notes(logging.Handler):
    """Tells the library's warnings like any other note."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


_NOTES = _Notes()


def script() -> int:
    """Run the `batteries` program: `main`, in a process that is set up for one short job."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", newline="\n")  # a patch or a script must gain no carriage return
    if sys.argv[1:2] not in (["app"], ["capture"]):  # these last, and the command that is captured inherits all this
        # Nothing here multiplies large matrices or makes cycles; starting threads and seeking garbage only take time.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding them reads every installed package
        gc.set_threshold(100_000)
        interrupts.watch()
    try:
        return main()
    finally:
        interrupts.ignore()
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit code."""
    logging.getLogger("batteries").addHandler(_NOTES)
    interrupts.report_with(lambda: "Nothing was done.")
    try:
        return _run(_parse(sys.argv[1:] if arguments is None else arguments))
    except BaseException as error:
        if not interrupts.caused(error):
            raise
        tell(interrupts.report())
        return INTERRUPTED
    finally:
        logging.getLogger("batteries").removeHandler(_NOTES)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="batteries", description="Design, measure and ship batteries for Jev.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if list(arguments[:1]) == [name]:
            module = import_module(f"batteries.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(command=module.run)
    return parser.parse_args(arguments)


def _run(options: argparse.Namespace) -> int:
    interrupts.report_with(None)
    code: int = DONE
    try:
        code = options.command(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
    except BatteriesError as error:
        if interrupts.caused(error):
            raise
        tell(f"batteries: {error}")
        return BAD_INPUT if isinstance(error, BadInput) else FELL_SHORT
    except OSError as error:
        tell(f"batteries: {error.filename or 'a file'}: {error.strerror}.")
        return BAD_INPUT
    return code
