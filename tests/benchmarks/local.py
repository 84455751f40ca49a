"""How often the local model agrees with public labels, on seeded samples of ../shared/datasets."""

import argparse
import csv
import json
import random
import time
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from batteries.backends import local
from batteries.backends.runner import ask
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, answer_names

DATASETS = Path(__file__).parents[3] / "shared" / "datasets"


def tasks():
    """A title, a question, and every text with its label."""
    with (DATASETS / "banking77.csv").open(encoding="utf-8", newline="") as stream:
        banking = [(row["text"], row["category"]) for row in csv.DictReader(stream)]
    options = [Option(name=name) for name in sorted({label for _, label in banking})]
    yield "Banking77, 77 options", Choice(key="intent", options=options), banking

    lines = (DATASETS / "sms_spam.tsv").read_text(encoding="utf-8").rstrip("\n").split("\n")
    messages = [(text, str(label == "spam").lower()) for label, text in (line.split("\t", 1) for line in lines)]
    spam = Noul(key="spam", instructions="Is this message spam?", true="An unsolicited advertisement or prize offer.")
    yield "SMS spam, a Noul", spam, messages

    turns = json.loads((DATASETS / "nlupp_banking.json").read_text(encoding="utf-8"))
    transfers = [(t["text"], str("transfer_payment_deposit" in t.get("intents", ())).lower()) for t in turns]
    transfer = Noul(key="transfer", instructions="Is this message about a transfer, a payment or a deposit?")
    yield "NLU++ banking, a Noul", transfer, transfers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=local.DEFAULT_MODEL)
    parser.add_argument("--size", type=int, default=300, help="the most records of each data set")
    options = parser.parse_args()
    backend = local.load(options.model)
    print(backend.place)
    for title, question, rows in tasks():
        sample = random.Random(0).sample(rows, min(options.size, len(rows)))
        records = Records.of(Record(str(number), {"text": text}) for number, (text, _) in enumerate(sample))
        started = time.perf_counter()
        run = ask(Battery(name=title, questions=[question]), records, backend)
        seconds = time.perf_counter() - started
        picks = [answer_names(question)[code] for code in run.columns[question.id].picked]
        pairs = Counter(zip((label for _, label in sample), picks, strict=True))
        right = sum(count for (label, pick), count in pairs.items() if label == pick)
        low, high = binomtest(right, len(sample)).proportion_ci(method="wilson")
        commonest = max(Counter(label for _, label in sample).values())
        found = [f"{right} of {len(sample)} right ({low:.0%} to {high:.0%})", f"commonest label {commonest}"]
        if isinstance(question, Noul):
            hits, missed, false_alarms = pairs["true", "true"], pairs["true", "false"], pairs["false", "true"]
            found.append(f"found {hits} of {hits + missed}, with {false_alarms} false alarms")
        found.append(f"mean top probability {run.columns[question.id].top_probability.mean():.0%}")
        print(f"{title}: {'; '.join(found)}; {len(sample) / seconds:.1f} records a second", flush=True)


if __name__ == "__main__":
    main()
