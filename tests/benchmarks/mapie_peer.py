"""MAPIE's side of the tuning benchmarks. The peers' interpreter runs this file, so it imports nothing of ours."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np


def ask(job, script=__file__, **arrays):
    """Run one of the jobs below, or of another such `script`, in the environment that PEERS names."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "job.npz"
        np.savez(path, **arrays)
        # -P keeps this folder, whose modules have common names, off the peer's path.
        command = [Path(os.environ["PEERS"]) / "bin/python", "-P", script, job, path]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _controller(predict, candidates, limit):
    from mapie.risk_control import BinaryClassificationController

    return BinaryClassificationController(predict, "precision", 1 - float(limit), 0.95, list_predict_params=candidates)


def choose(automated, right, draws, limit):
    """For each draw of rows: of the candidates that MAPIE passes, the one that automates most; or None."""
    # Two columns make MAPIE hand a candidate to the function, instead of cutting a score by it.
    candidates = np.column_stack([np.arange(len(automated)), np.zeros(len(automated))])
    chosen = []
    for rows in draws:
        drawn = automated[:, rows].astype(int)
        controller = _controller(lambda _, number, __, drawn=drawn: drawn[int(number)], candidates, limit)
        valid = controller.calibrate(rows[:, None], right[rows].astype(int)).valid_predict_params
        chosen.append(max((int(number) for number, _ in valid), key=lambda number: drawn[number].sum(), default=None))
    return chosen


def clock(measures, right, candidates, limit):
    """CPU seconds of `calibrate` for the policy of `populations.four_gates`."""

    def predict(x, hostile, refund, team, product):
        return (x[:, 0] < hostile) & (x[:, 1] < refund) & (x[:, 2] >= team) & (x[:, 3] >= product)

    controller, measures = _controller(predict, candidates, limit), np.asfortranarray(measures)
    start = time.process_time()
    controller.calibrate(measures, right.astype(int))
    return time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # it warns each time that nothing passes
    print(json.dumps({"choose": choose, "clock": clock}[sys.argv[1]](**np.load(sys.argv[2]))))
