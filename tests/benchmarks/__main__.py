"""Run the speed benchmarks, or those named. See docs/performance.md."""

import os
import subprocess
import sys
import tempfile

SPEED = {
    "report": ["--million"],
    "tune": ["--million"],
    "tune_page": [],
    "policy": [],
    "live": [],
    "capture": [],
    "scripted": [],
    "logs": [],
    "patching": [],
    "growing": [],
    "monitor": ["adding"],
    "records": [],
    "evidence": [],
    "patterns": [],
    "share": [],
    "start": [],
    "app": [],
    "memory": [],
    "everyday": [],
}

failed = False
for name in sys.argv[1:] or SPEED:
    print(f"\n== {name}", flush=True)
    # A process each, so that none inherits another's memory.
    command = [sys.executable, "-m", f"tests.benchmarks.{name}", *SPEED.get(name, [])]
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"BATTERIES_WORKSPACE": f"{scratch}/workspace.duckdb"}
        failed |= bool(subprocess.run(command, env=environment).returncode)
sys.exit(failed)
