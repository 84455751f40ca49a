"""What `batteries capture` costs a program: time added to a request, and the official SDK's rate at 100 ms."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles

from tests.benchmarks.live import BATTERY, IN_FLIGHT, LATENCY, in_own_process
from tests.support.capturing import started
from tests.support.standin import StandIn

ROUNDS = 3


def added_time(server, url, characters, size):
    """Ask directly and through the capture by turns, so that both meet the same load."""
    questions = {question.key: question.body for question in BATTERY.questions}
    content = json.dumps({"model": BATTERY.model, "state": "word " * (characters // 5), "questions": questions})
    connections = [HTTPConnection(each.removeprefix("http://")) for each in (server.url, url)]

    def timed(connection):
        start = time.perf_counter()
        connection.request("POST", "/v1/systemone", content.encode(), {"Authorization": f"Bearer {server.key}"})
        response = connection.getresponse()
        assert response.status == 200 and response.read()
        return (time.perf_counter() - start) * 1000

    added = [through - direct for direct, through in (map(timed, connections) for _ in range(size))]
    usual, slow = median(added), quantiles(added, n=20)[-1]
    print(f"State of {characters:,} characters: adds {usual:.2f} ms, 95th percentile {slow:.2f} (target: under 2)")


def rate(server, url, size):
    times = []
    server.latency, server.fault = LATENCY, lambda body: times.append(time.monotonic())
    settings = {"TYPESAFE_BASE_URL": url, "TYPESAFE_API_KEY": server.key}
    subprocess.run(in_own_process("bare_sdk")(None, size), env=os.environ | settings, check=True)
    return size / (times[-1] - times[0] + LATENCY)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1500)
    size = parser.parse_args().requests
    with StandIn() as server, tempfile.TemporaryDirectory() as folder:
        out, start = Path(folder) / "capture.jsonl", time.perf_counter()
        with started("--out", out, env=os.environ | {"TYPESAFE_BASE_URL": server.url}) as (_, url):
            print(f"Ready in {time.perf_counter() - start:.2f} s")
            for characters in (500, 20_000):
                added_time(server, url, characters, size)
            rounds = [[rate(server, each, size) for each in (server.url, url)] for _ in range(ROUNDS)]
        assert out.read_bytes().count(b"\n") == size * (2 + ROUNDS)
    direct, through = map(median, zip(*rounds, strict=True))
    print(f"{IN_FLIGHT} in flight: {through:.0f} a second, {through / direct:.1%} of {direct:.0f} direct (target: 95%)")


if __name__ == "__main__":
    main()
