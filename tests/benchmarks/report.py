"""`batteries report` beside jev-eval, jevassert and jevkit-calibrate, from file to result on the same answers.

PEERS names a virtual environment that holds the three. `--million` adds the run of 1,000,000 records by 8 questions.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from batteries.base.ids import fingerprint
from batteries.base.jsontext import to_json
from tests.benchmarks import data

# These commands work offline. If one did make a request, it would stay on this machine.
_LOOPBACK = {"TYPESAFE_BASE_URL": "http://127.0.0.1:9", "TYPESAFE_AI_BASE_URL": "http://127.0.0.1:9/v1"}
_BATTERIES = Path(sys.executable).with_name("batteries")
_COMPILED = Path(sys.prefix) / "benchmark-pycache"
# A child's peak memory starts at its parent's size, so a small process stands in between.
_METER = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
if done.returncode:
    sys.exit(done.stderr.decode())
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def measure(command, repeats=1):
    """CPU seconds and peak megabytes, of the fastest of some runs."""
    metered = [sys.executable, "-c", _METER, *map(str, command)]
    # Every program may keep its compiled modules, as an installed one does. The first run pays for them.
    environment = os.environ | _LOOPBACK | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(_COMPILED)}
    outputs = (subprocess.check_output(metered, env=environment) for _ in range(repeats))
    return min(tuple(map(float, output.split())) for output in outputs)


def peer_commands(folder, recording, programs):
    """Write the recording in each peer's own format, with the fields that the peer itself would record."""
    question, pack = data.QUESTIONS[0], folder / "pack"
    pack.mkdir()
    described = {"type": "choice", "instructions": question.instructions, "options": question.body["criteria"]}
    about = {
        "spec": 0,
        "id": "pack",
        "version": "1.0.0",
        "license": "CC0-1.0",
        "tested": data.MODEL,
        "description": "Queues",
    }
    contract = {"state": {"description": "A ticket", "fields": ["text"]}, "questions": {"queue": described}}
    (pack / "pack.yaml").write_text(json.dumps(about | contract))
    cache, predictions, log = folder / "cache.jsonl", folder / "predictions.jsonl", folder / "log.jevl"
    with ExitStack() as stack:
        paths = cache, pack / "cases.jsonl", predictions, log
        streams = [stack.enter_context(path.open("w", encoding="utf-8")) for path in paths]
        for row, text in enumerate(stack.enter_context(recording.open(encoding="utf-8"))):
            for stream, line in zip(streams, _peer_lines(row, json.loads(text), question), strict=True):
                stream.write(to_json(line) + "\n")
    return {
        "jev-eval": [programs / "jev-eval", "report", "--cache", cache],
        "jevassert": [programs / "jevassert", "check", pack, "-p", predictions, "--bootstrap", "0"],
        "jevkit-calibrate": [programs / "jevkit-calibrate", log, "--use-confidence", "--target-accuracy", ".95"],
    }


def _peer_lines(row, line, question):
    state, model, answers = line["state"], line["model"], line["answers"]
    usage = {"input_tokens": 300 + len(state["text"]) // 4, "output_tokens": 15}
    yield {
        "model": model,
        "row": row,
        "state_hash": fingerprint(state),
        "id": "queue",
        "type": "choice",
        "question_hash": question.fingerprint,
        "question": question.body,
        "answer": answers["queue"],
        "gold": line["expect"]["queue"],
        "meta": line["meta"],
        "state_chars": len(state["text"]),
        "call": fingerprint(row),
        "input_tokens": usage["input_tokens"],
    }
    yield {"id": line["id"], "state": state, "expect": line["expect"]}
    yield {
        "case_id": line["id"],
        "model": model,
        "latency_ms": 90 + row % 400 / 10,
        "usage": usage,
        "answers": answers,
        "error": None,
    }
    yield {
        "v": 1,
        "id": line["id"],
        "ts": "2026-01-01T00:00:00Z",
        "model": model,
        "request": {"state": state, "questions": {"queue": question.body}},
        "answers": answers,
        "label": line["expect"],
    }


def beside_peers(folder, size, repeats):
    battery, recording = data.write(folder, size, questions=1)
    peers = peer_commands(folder, recording, Path(os.environ["PEERS"]) / "bin") if "PEERS" in os.environ else {}
    print(f"{size:,} records, 1 question" + ("" if peers else " (PEERS is not set, so no peer is run)"))
    commands = {"batteries report": [_BATTERIES, "report", battery, recording], **peers}
    used = {name: measure(command, repeats) for name, command in commands.items()}
    for name, (seconds, megabytes) in used.items():
        print(f"  {name:18} {seconds:6.2f} CPU s {megabytes:7.0f} MB")
    seconds, megabytes = used.pop("batteries report")
    if used:
        fastest = min(used, key=used.get)
        print(f"  {used[fastest][0] / seconds:.1f} times the speed of {fastest} (target at 100,000: 5),", end=" ")
        print(f"in {megabytes / used[fastest][1]:.0%} of its memory (target: 50%)")


def at_scale(folder):
    used = []
    for size in (100_000, 1_000_000):
        used.append(measure([_BATTERIES, "report", *data.write(folder, size)]))
        print(f"{size:,} records, 8 questions: {used[-1][0]:.2f} CPU s, {used[-1][1]:.0f} MB (target: under 2,000)")
    print(f"  {used[1][0] / used[0][0]:.1f} times as long for 10 times the records (target: at most 12)")


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--million", action="store_true")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for size in options.records:
            beside_peers(Path(folder) / str(size), size, options.repeats)
        if options.million:
            at_scale(Path(folder) / "scale")


if __name__ == "__main__":
    main(sys.argv[1:])
