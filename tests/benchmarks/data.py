"""Seeded, made-up recordings of any size, for the benchmarks to share.

`python -m tests.benchmarks.data FOLDER RECORDS [1|8]` writes one.
"""

import sys
from pathlib import Path

import numpy as np

from batteries.base.jsontext import pretty_json
from batteries.data.answers import SCRIPTED, Column, Run, Source
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score, answer_names
from batteries.formats.battery_json import to_document
from batteries.formats.recording import write_recording
from tests.support.builders import answer, compare, decision, policy

#: No such model exists. Some peers insist on a name of this form.
MODEL = "jev-0.0.0"
_BATCH = 50_000
_WORDS = (
    "my the a order invoice card parcel account password app export refund charged twice late missing broken locked "
    "cannot still since Monday yesterday please help thanks urgent again why when is was not never arrived failed "
    "update plan café £40 team customer page error slow login address"
)


def _options(names):
    return [Option(name=name, description=f"The message is best described as {name}.") for name in names.split()]


QUESTIONS = (
    Choice(key="queue", instructions="Which team?", options=_options("billing bugs shipping account other unknown")),
    Noul(key="hostile", instructions="Is the sender hostile?"),
    Score(key="severity", instructions="How severe is it?", options=_options("none low high critical")),
    Noul(key="refund", instructions="Does the sender ask for money back?"),
    Choice(key="language", instructions="Which language?", options=_options("english french german other")),
    Noul(key="legal", instructions="Does the sender threaten legal action?"),
    Score(key="effort", instructions="How much work is the fix?", options=_options("minutes hours days")),
    Noul(key="repeat", instructions="Has the sender written about this before?"),
)


def battery(questions=8):
    """Eight questions have a policy of four thresholds, and one question a policy of one."""
    unsure = compare(answer("queue", "confidence"), "<", "queue_confidence"), "review"
    if questions == 1:
        rules = policy(decision("route", [unsure], "auto"), queue_confidence=0.8)
    else:
        guards = [
            (compare(answer("hostile"), ">=", "hostile"), "escalate"),
            (compare(answer("severity", "at_least", "critical"), ">=", "critical"), "escalate"),
            (compare(answer("refund"), ">=", "refund"), "review"),
        ]
        route = decision("route", [*guards, unsure], "auto")
        rules = policy(route, hostile=0.7, critical=0.5, refund=0.6, queue_confidence=0.8)
    return Battery(name="Benchmark", fields=("text",), questions=QUESTIONS[:questions], policy=rules)


def _answers(question, size, random):
    """A column and its labels. Many answers are certain and the rest spread out; the model is a little too sure."""
    options = len(answer_names(question))
    rows, share = np.arange(size), [0.9, 0.1] if isinstance(question, Noul) else None
    logits = random.normal(0, 1.5, (size, options))
    logits[rows, random.choice(options, size, p=share)] += random.gamma(4, 1.8, size)
    labels = (logits * 0.8 + random.gumbel(size=logits.shape)).argmax(axis=1)
    exact = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    if isinstance(question, Noul):
        value = exact[:, 1].round(2)
        matrix = np.column_stack([value, abs(2 * value - 1)])
    else:
        value = exact.argmax(axis=1) if isinstance(question, Choice) else exact @ np.arange(options)
        matrix = np.column_stack([value, (exact.max(axis=1) * options - 1) / (options - 1), exact]).round(2)
    names = (False, True) if isinstance(question, Noul) else question.names
    return Column(question, matrix, np.zeros(size, bool)), [names[label] for label in labels.tolist()]


def run(size, questions=8, seed=0, start=0):
    """A labelled run in memory. Every state is different, of 8 to 40 words."""
    asked, random = battery(questions), np.random.default_rng([seed, start])
    columns, labels = zip(*(_answers(question, size, random) for question in asked.questions), strict=True)
    words = random.choice(np.array(_WORDS.split(), object), size + 40).tolist()
    lengths, channels = random.integers(8, 41, size).tolist(), random.choice(["email", "chat", "web"], size).tolist()
    records = Records.of(
        Record(
            f"t-{start + row:07}",
            {"text": f"{' '.join(words[row : row + lengths[row]])} (ref {start + row})"},
            dict(zip(asked.by_key, expected, strict=True)),
            {"channel": channels[row]},
        )
        for row, expected in enumerate(zip(*labels, strict=True))
    )
    by_id = {column.question.id: column for column in columns}
    return Run(asked, records, by_id, (Source(SCRIPTED, MODEL),), np.zeros(size, np.int16), {})


def write(folder, size, questions=8, seed=0):
    """Returns the paths of the battery and the recording."""
    folder.mkdir(parents=True, exist_ok=True)
    battery_path, recording = folder / "battery.json", folder / "recording.jsonl"
    battery_path.write_text(pretty_json(to_document(battery(questions))), encoding="utf-8")
    with recording.open("w", encoding="utf-8") as stream:
        for start in range(0, size, _BATCH):
            stream.writelines(write_recording(run(min(_BATCH, size - start), questions, seed, start)))
    return battery_path, recording


if __name__ == "__main__":
    print(*write(Path(sys.argv[1]), *map(int, sys.argv[2:])))
