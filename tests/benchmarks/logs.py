"""CPU seconds to read each kind of log: python -m tests.benchmarks.logs [LINES]"""

import json
import random
import sys
import time

from batteries.formats.battery_json import from_document
from batteries.formats.recording import read_recording
from tests.support.logs import QUESTIONS, exchange, request, response, span

KINDS = {
    "recording": lambda note, value: {"id": note, "state": {"note": note}, **response(value)},
    "capture": lambda note, value: {
        "id": note,
        "state": {"note": note},
        "questions": QUESTIONS,
        **response(value),
        "format": 1,
        "time": "2027-01-04T09:00:00Z",
    },
    "by id": lambda note, value: {"case_id": note, **response(value), "error": None},
    "pairs": exchange,
    "spans": span,
}


def main(size):
    battery, chance = from_document(request("any")), random.Random(0)
    for name, make in KINDS.items():
        lines = [json.dumps(make(f"note {n}", round(chance.random(), 2))).encode() + b"\n" for n in range(size)]
        start = time.process_time()
        assert len(read_recording(battery, lines)) == size
        print(f"{name:10} {time.process_time() - start:6.2f} s for {size:,} lines")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
