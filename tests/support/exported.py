"""Exports are tested by running them."""

import asyncio
import importlib.util
import inspect
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

from batteries.formats.python.write.names import Names
from tests.support.standin import KEY

_numbers = count()


@contextmanager
def loaded(text, folder):
    """From a file and under its own name, since the plugin reads members' docstrings from the source."""
    path = folder / f"exported_{next(_numbers)}.py"
    path.write_text(text, encoding="utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        yield module
    finally:
        del sys.modules[path.stem]


def ask(module, battery, state):
    named = (name for name in vars(module) if name.startswith("ask_") and callable(getattr(module, name)))
    [function] = (getattr(module, name) for name in named if name not in Names(battery).functions.values())
    answers = function(*(state[field] for field in battery.fields)) if battery.fields else function(state)
    return asyncio.run(answers) if inspect.iscoroutine(answers) else answers


def decide(module, answers, record):
    takes_fields = "meta" in inspect.signature(module.decide).parameters
    return module.decide(answers, record.state, record.meta) if takes_fields else module.decide(answers)


def environment(server):
    return {"TYPESAFE_API_KEY": KEY, "TYPESAFE_BASE_URL": server.url, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


def tool(*arguments, cwd, **variables):
    """Run a module of this environment; gives its exit code and all that it printed."""
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout + done.stderr


_LOCAL_RUN = """
import shutil
import sys

import flyte
from flyte.io import File

import task

flyte.init()
records, text = File.from_local_sync("records.jsonl"), sys.argv[2] == "True"
done = flyte.with_runcontext(mode="local").run(task.run, records=records, batch_size=int(sys.argv[1]), text=text)
shutil.copy(done.outputs()[0].download_sync(), "recording.jsonl")
"""


def run_flyte_task(task, records, folder, batch_size=1000, text=True, **variables):
    """Run a task in Flyte's local mode, leaving recording.jsonl in the folder; gives its exit code and output."""
    files = {"task.py": task, "records.jsonl": "".join(records.lines()), "local_run.py": _LOCAL_RUN}
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    private = {"HOME": str(folder), "TMPDIR": str(folder), "DO_NOT_TRACK": "1"}
    return tool("local_run", batch_size, text, cwd=folder, **private, **variables)
