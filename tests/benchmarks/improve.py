"""Improve on ../shared/datasets with the default local model, against random examples and gepa. See docs/improve.md."""

import argparse
import json
import random
import time
from statistics import mean
from types import SimpleNamespace

from batteries.backends import local
from batteries.backends.runner import ask
from batteries.data.answers import LOCAL, Reply, Source
from batteries.data.examples import example_rows
from batteries.data.records import Record, Records
from batteries.data.wire import noul_numbers
from batteries.design.battery import Battery
from batteries.design.examples import add_example, set_examples
from batteries.design.subjects import member_ids
from batteries.workflows import improve
from tests.benchmarks.local import tasks

MAX_SCORED = 2580
GEPA_BATCHES = (25, 100, 200)


def battery_of(question):
    return Battery(name="Benchmark", fields=["text"], questions=[question])


def records_of(question, rows):
    return Records.of(Record(str(n), {"text": text}, {question.key: label}) for n, (text, label) in enumerate(rows))


def rights(question, rows, backend):
    picked = ask(battery_of(question), records_of(question, rows), backend).columns[question.id].picked
    members = member_ids(question)
    return [members[pick] == label for pick, (_, label) in zip(picked.tolist(), rows, strict=True)]


def improved(question, rows, backend):
    """Gives the outcome, and the answers that it asked for."""
    [rewording] = improve.rewordings_of(battery_of(question), records_of(question, rows))
    asked = []
    outcome = improve.improve([improve.propose(rewording)], backend, lambda done, _: asked.append(done))
    return outcome, asked[-1]


def with_random_examples(question, rows):
    """The rows are already shuffled."""
    texts = {member: [text for text, label in rows if label == member] for member in member_ids(question)}
    return set_examples(question, {member: found[: improve.MAX_EXAMPLES] for member, found in texts.items()})


def with_gepa(question, rows, backend, answers, batch, seed):
    """gepa with as many answers as Improve asked for. With no generative model, its proposer adds the mistakes."""
    import gepa

    def worded(candidate):
        return set_examples(question, json.loads(candidate["examples"]))

    class Adapter:
        def evaluate(self, rows, candidate, capture_traces=False):
            scores = list(map(float, rights(worded(candidate), rows, backend)))
            return gepa.EvaluationBatch(scores, scores, rows if capture_traces else None)

        def make_reflective_dataset(self, candidate, evaluated, components):
            scored = zip(evaluated.trajectories, evaluated.scores, strict=True)
            return {"examples": [{"text": text, "label": label} for (text, label), score in scored if not score]}

        def propose_new_texts(self, candidate, mistakes, components):
            examples = json.loads(candidate["examples"])
            for text, label in (mistake.values() for mistake in mistakes["examples"]):
                examples[label] = list(dict.fromkeys([*examples.get(label, []), text]))[-improve.MAX_EXAMPLES :]
            return {"examples": json.dumps(examples)}

    held, log = len(rows) // 5, []
    result = gepa.optimize(
        {"examples": "{}"},
        rows[held:],
        rows[:held],
        Adapter(),
        reflection_minibatch_size=max(batch * len(rows) // 500, 3),
        max_metric_calls=answers,
        logger=SimpleNamespace(log=log.append),
        seed=seed,
    )
    assert not any("Exception" in line for line in log), log  # gepa goes on after one, and would seem to lose
    return worded(result.best_candidate)


def accuracy(seeds, backend):
    for title, question, every in tasks():
        found, claimed, proposed, tokens, budgets = {}, [], 0, [], []
        labels = min(500, len(every) * 3 // 5)
        for seed in range(seeds):
            rows = random.Random(seed).sample(every, len(every))
            learned, seen = rows[:labels], {"".join(text.casefold().split()) for text, _ in rows[:labels]}
            others = [row for row in rows[labels:] if "".join(row[0].casefold().split()) not in seen][:MAX_SCORED]
            outcome, answers = improved(question, learned, backend)
            result = outcome.questions[question.key]
            wordings = {
                "as it was": question,
                "Improve": outcome.battery.questions[0],
                "its examples, proposed or not": result.question,
                "random examples": with_random_examples(question, learned),
                **{f"gepa, batch {b}": with_gepa(question, learned, backend, answers, b, seed) for b in GEPA_BATCHES},
            }
            for name, wording in wordings.items():
                found.setdefault(name, []).append(mean(rights(wording, others, backend)))
            proposed += outcome.improved
            claimed.append(result.tried.gain)
            tokens.append(result.tried.extra_tokens)
            budgets.append(answers)
        print(f"{title}: {labels} labels, about {len(others):,} other records, {seeds} seeds")
        for name, shares in found.items():
            ahead = sum(ours > theirs for ours, theirs in zip(found["Improve"], shares, strict=True))
            print(f"  {name}: {mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%}); Improve ahead in {ahead}")
        gains = [new - old for new, old in zip(found["its examples, proposed or not"], found["as it was"], strict=True)]
        covered = sum(each.interval[0] <= gain <= each.interval[1] for each, gain in zip(claimed, gains, strict=True))
        print(
            f"  proposed in {proposed}; stated gain {100 * mean(each.gain for each in claimed):+.1f} points against "
            f"{100 * mean(gains):+.1f} found, inside the interval in {covered}; "
            f"{mean(tokens):,.0f} more tokens; {mean(budgets):,.0f} answers asked",
            flush=True,
        )


class Indifferent:
    """Right four times in five whatever the wording, with other mistakes for each wording."""

    name, place = LOCAL, "indifferent"

    def __init__(self, rows, seed):
        self._labels, self._seed = dict(rows), seed

    def answer(self, requests, stop):
        yield [Reply(r, Source(LOCAL, self.place), {q.id: self._numbers(r, q) for q in r.questions}) for r in requests]

    def _numbers(self, request, question):
        is_right = random.Random(f"{self._seed} {request.state} {question.fingerprint}").random() < 0.8
        return noul_numbers(float((self._labels[json.loads(request.state)["text"]] == "true") == is_right))


def false_gains(runs, backend):
    _, question, messages = list(tasks())[1]
    messages = list(dict(messages[:1000]).items())

    def by_coin(draw, size):
        return [(text, draw.choice(["true", "false"])) for text, _ in draw.sample(messages, size)]

    cases = {
        "labels by the toss of a coin": lambda draw, seed: (by_coin(draw, 200), backend),
        "the same, each record logged five times": lambda draw, seed: (by_coin(draw, 60) * 5, backend),
        "true labels, and a backend that wording does not help": lambda draw, seed: (
            draw.sample(messages, 200),
            Indifferent(messages, seed),
        ),
    }
    for title, case in cases.items():
        claims = sum(improved(question, *case(random.Random(seed), seed))[0].improved for seed in range(runs))
        print(f"Nothing to gain, {title}: a gain claimed in {claims} of {runs} runs", flush=True)


def speed(backend):
    _, question, every = next(tasks())
    rows = random.Random(0).sample(every, 700)
    [rewording] = improve.rewordings_of(battery_of(question), records_of(question, rows[:200]))
    for draft in (add_example(question, rows[0][1], text) for text in ("A first draft.", "A second.")):
        started = time.perf_counter()
        rewording.try_draft(draft, backend)
        print(f"Try on 200 records: {time.perf_counter() - started:.2f} s")
    started = time.perf_counter()
    outcome, _ = improved(question, rows[200:], backend)
    print(f"Improve on 500 labels: {time.perf_counter() - started:.2f} s")

    many = Records.of(Record(str(n), {"text": f"{every[n % len(every)][0]} {n}"}) for n in range(1_000_000))
    reworded = outcome.battery.replace(questions=[add_example(question, rows[0][1], "Another.")])
    for title, battery in {"no examples": battery_of(question), "first": outcome.battery, "later": reworded}.items():
        started = time.process_time()
        example_rows(battery, many)
        print(f"Finding examples among a million records, {title}: {time.process_time() - started:.3f} s of CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "accuracy", "false-gains"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=200, help="of each case with nothing to gain")
    options, backend = parser.parse_args(), local.load("")
    if "speed" in options.parts:  # first, while the model remembers no record
        speed(backend)
    if "accuracy" in options.parts:
        accuracy(options.seeds, backend)
    if "false-gains" in options.parts:
        false_gains(options.runs, backend)


if __name__ == "__main__":
    main()
