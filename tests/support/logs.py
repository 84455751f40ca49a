"""One small set of requests, logged in the ways that programs log."""

import json

from batteries.design.battery import Battery

KEY = "hunter2secret"
QUESTIONS = {"late": {"type": "noul", "instructions": "Was the bus late?"}}
NOTES = {"Waited an hour": 0.97, "On the dot, café open": 0.02, "A bit slow {maybe}": 0.45}
_LATE = {"kind": "answer", "question": "late", "measure": "value"}
_ROUTE = {
    "name": "route",
    "outcomes": [{"name": "review"}, {"name": "auto"}],
    "rules": [
        {
            "when": {"kind": "compare", "left": _LATE, "op": ">=", "right": {"kind": "threshold", "name": "cut"}},
            "outcome": "review",
        }
    ],
    "default": "auto",
}
ROUTED = Battery.parse(
    {
        "name": "Buses",
        "fields": ["note"],
        "questions": [{"kind": "noul", "key": "late", "instructions": "Was the bus late?"}],
        "policy": {"thresholds": [{"name": "cut", "value": 0.5}], "decisions": [_ROUTE]},
    }
)
_HEADERS = {"Authorization": f"Bearer {KEY}"}


def request(note, questions=QUESTIONS):
    return {"state": {"note": note}, "model": "jev-latest", "questions": questions}


def response(value):
    return {"model": "jev-1.14.0", "answers": {"late": {"type": "noul", "noul": value}}}


def exchange(note, value, questions=QUESTIONS):
    return {"request": {"headers": _HEADERS, "json": request(note, questions)}, "response": response(value)}


def span(note, value, name=None):
    attributes = {"input.value": json.dumps(request(note)), "output.value": json.dumps(response(value)), "key": KEY}
    return {"context": {"span_id": name or note, "trace_id": "t"}, "parent_id": None, "attributes": attributes}


def lines_of(entries):
    return [json.dumps(entry) + "\n" for entry in entries]


def _otlp(note, value):
    pairs = span(note, value)["attributes"].items()
    return {"spanId": note, "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in pairs]}


def _har(note, value):
    headers = [{"name": "Authorization", "value": KEY}]
    sent, received = {"text": json.dumps(request(note))}, {"text": json.dumps(response(value))}
    return {"request": {"headers": headers, "postData": sent}, "response": {"status": 200, "content": received}}


def _each(make, end="\n", **form):
    return lambda: "".join(json.dumps(make(*item), **form) + end for item in NOTES.items())


def _all(make):
    return [make(*item) for item in NOTES.items()]


SHAPES = {
    "pairs": _each(exchange),
    "flat": _each(lambda note, value: request(note) | response(value) | {"api_key": KEY, "headers": _HEADERS}),
    "bare answers": _each(lambda n, v: {"in": request(n), "out": response(v)["answers"], "model": "jev-1.14.0"}),
    "spans": _each(span, '\n{"context": {"span_id": "other"}, "attributes": {"state": "up"}}\n'),
    "indented spans": _each(span, indent=4),
    "otlp": lambda: json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": _all(_otlp)}]}]}),
    "har": lambda: json.dumps({"log": {"entries": _all(_har)}}, indent=2),
    "array": lambda: "[\n" + ",\n".join(map(json.dumps, _all(exchange))) + "\n]",
    "by key": lambda: json.dumps({note: exchange(note, value) for note, value in NOTES.items()}),
    "among words": lambda: "".join(
        f"[INFO] key={KEY}\n2027-01-04 09:00:00,120 INFO jev {json.dumps(each)} done\n" for each in _all(exchange)
    ),
    "debug log": lambda: "".join(
        f"POST /v1/systemone headers={_HEADERS} body={json.dumps(part, ensure_ascii=False).encode()}\n"
        for note, value in NOTES.items()
        for part in (request(note), response(value))
    ),
    "apart": lambda: "".join(lines_of(part for n, v in NOTES.items() for part in (request(n), response(v)))),
}
