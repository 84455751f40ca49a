"""`batteries app`: the designer."""

from argparse import ArgumentParser, Namespace

from batteries.cli import DONE
from batteries.paths import shipped


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8501, or the next one that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser tab")


def run(options: Namespace) -> int:
    from streamlit.web import cli

    arguments = ["run", str(shipped("app") / "main.py")]
    arguments += [f"--server.port={options.port}"] if options.port else []
    arguments += ["--server.headless=true"] if options.no_browser else []
    cli.main(arguments, prog_name="streamlit", standalone_mode=False)
    return DONE
