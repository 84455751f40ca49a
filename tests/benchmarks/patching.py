"""CPU seconds to patch an exported module: python -m tests.benchmarks.patching"""

import time

from batteries.base.paths import shipped
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.examples import set_examples
from batteries.design.questions import Choice, Noul, Option
from batteries.formats.load import load_battery
from batteries.formats.original import Original
from batteries.formats.patch import make_patch
from batteries.formats.python.write import write_module


def reworded(battery, word):
    return battery.replace(questions=[q.replace(instructions=word(q)) for q in battery.questions])


def main():
    sample = load_battery(shipped("sample_data") / "support" / "battery.json")
    options = [Option(name=f"OPTION_{n}", description=f"Topic {n}") for n in range(255)]
    intent = Choice(key="intent", instructions="Which topic?", options=options)
    nouls = [Noul(key=f"signal_{n}", instructions=f"Is it of kind {n}?") for n in range(200)]
    large = Battery(name="Large", questions=[intent, *nouls])
    examples = {option.id: [f"Example {n} of {option.name}" for n in range(5)] for option in options}
    cases = {
        "sample, one question reworded": (sample, edits.change_question(sample, "intent", instructions="Why?")),
        "sample, six thresholds": (sample, edits.set_thresholds(sample, dict.fromkeys(sample.policy.values, 0.33))),
        "large, 1,275 examples": (large, edits.with_question(large, set_examples(intent, examples))),
        "large, 201 questions reworded": (large, reworded(large, lambda q: f"Well? {q.instructions}")),
        "large, 201 that the plugin cannot send": (large, reworded(large, lambda q: {"ask": q.instructions})),
    }
    for name, (before, after) in cases.items():
        original, start = Original("module.py", write_module(before)), time.process_time()
        patch = make_patch(original, after)
        print(f"{name}: {time.process_time() - start:.2f} s, {len(patch.left)} changes left")


if __name__ == "__main__":
    main()
