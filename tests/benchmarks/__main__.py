"""Run the speed benchmarks, or those named. See docs/performance.md."""

import subprocess
import sys

SPEED = {
    "report": ["--million"],
    "tune": ["--million"],
    "policy": [],
    "live": [],
    "scripted": [],
    "records": [],
    "evidence": [],
    "patterns": [],
    "share": [],
    "app": [],
    "everyday": [],
}

failed = False
for name in sys.argv[1:] or SPEED:
    print(f"\n== {name}", flush=True)
    # A process each, so that none inherits another's memory.
    failed |= bool(subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *SPEED.get(name, [])]).returncode)
sys.exit(failed)
