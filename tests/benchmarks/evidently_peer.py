"""Evidently's side of the monitor benchmark. The peers' interpreter runs this file, so it imports nothing of ours."""

import json
import os
import sys
import warnings

import numpy as np


def drifted(frozen, periods):
    """For each draw and period, whether the default test finds drift in the picks, and in the confidence."""
    import pandas as pd
    from evidently import DataDefinition, Dataset, Report
    from evidently.metrics import ValueDrift

    def dataset(draw):
        frame = pd.DataFrame({"pick": [f"team{pick:.0f}" for pick in draw[0]], "confidence": draw[1]})
        return Dataset.from_pandas(
            frame, DataDefinition(categorical_columns=["pick"], numerical_columns=["confidence"])
        )

    def test(current, reference):
        report = Report([ValueDrift(column="pick"), ValueDrift(column="confidence")], include_tests=True)
        return [each["status"] == "FAIL" for each in report.run(dataset(current), reference).dict()["tests"]]

    return [
        [test(each, reference) for each in own] for reference, own in zip(map(dataset, frozen), periods, strict=True)
    ]


if __name__ == "__main__":
    os.environ["DO_NOT_TRACK"] = os.environ["EVIDENTLY_DISABLE_TELEMETRY"] = "1"
    warnings.simplefilter("ignore")
    print(json.dumps(drifted(**np.load(sys.argv[2]))))
