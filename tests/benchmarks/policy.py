"""One pass of a four-threshold policy over 10,000 records, beside decision-circuits on the same answers.

PEERS names a virtual environment that holds decision-circuits.
"""

import json
import os
import subprocess
import tempfile
import timeit
from pathlib import Path

from batteries.engine.evaluate import Inputs
from tests.benchmarks import data

_PEER = """
import json, sys, time
from decision_circuits import Circuit, G, Q, argmax

battery, circuit = json.load(open(sys.argv[1])), Circuit()
for question in battery["questions"]:
    options = {option["name"]: option["description"] for option in question.get("options", ())}
    if question["kind"] == "noul":
        circuit.noul(question["key"], question["instructions"])
    elif question["kind"] == "choice":
        circuit.choice(question["key"], question["instructions"], options)
    else:
        circuit.score(question["key"], question["instructions"], list(options.values()))
circuit.gate("is_hostile", Q("hostile") >= 0.7, band=0)
circuit.gate("is_critical", Q("severity")[3] >= 0.5, band=0)
circuit.gate("is_refund", Q("refund") >= 0.6, band=0)
circuit.gate("team", argmax("queue", min_confidence=0.8))
rules = [("escalate", G("is_hostile")), ("escalate", G("is_critical")), ("review", G("is_refund"))]
circuit.route("route", rules, otherwise="auto")
answers = [json.loads(line)["answers"] for line in open(sys.argv[2])]
start = time.process_time()
gates = [circuit.evaluate(each) for each in answers]
seconds = time.process_time() - start
routes = [g["route"]["value"] for g in gates]
unsure = [g["team"]["outcome"] != "decided" for g in gates]
print(json.dumps([seconds, ["review" if r == "auto" and u else r for r, u in zip(routes, unsure)]]))
"""


def main(size=10_000):
    run = data.run(size)
    [route] = run.battery.policy.decisions

    def one_pass():
        return Inputs(run.battery, run.records, run.columns).route()[route.id].outcome

    ours = min(timeit.repeat(one_pass, number=1, repeat=20))
    print(f"{size:,} records, 4 thresholds: {ours * 1000:.2f} ms")
    if "PEERS" not in os.environ:
        print("PEERS is not set, so decision-circuits is not run.")
        return
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(os.environ["PEERS"]) / "bin/python", "-c", _PEER, *data.write(Path(folder), size)]
        theirs, outcomes = min(json.loads(subprocess.check_output(command)) for _ in range(3))
    same = sum(route.names[code] == outcome for code, outcome in zip(one_pass(), outcomes, strict=True))
    print(f"  decision-circuits {theirs:.2f} s, {theirs / ours:,.0f} times as long (target: 1,000)")
    print(f"  {same:,} outcomes agree")


if __name__ == "__main__":
    main()
