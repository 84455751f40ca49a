"""What the tests of live runs share."""

from dataclasses import replace

from batteries.backends.cached import Cached
from batteries.backends.endpoint import Endpoint
from batteries.backends.live import Live
from batteries.backends.pacing import PATIENT
from batteries.base.jsontext import to_json
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.formats.battery_json import to_document
from batteries.store.cache import Cache

#: As persistent as a real run, without its pauses.
HASTY = replace(PATIENT, backoff=0.001)

LATE = Noul(key="late", instructions="Is the parcel late?")
TEAM = Choice(key="team", instructions="Who handles this?", options=[Option(name="a"), Option(name="b")])
TONE = Score(key="tone", instructions="How upset?", options=[Option(name=name) for name in ("calm", "cross", "irate")])
BATTERY = Battery(name="Parcels", model="jev-1.14.0", questions=[LATE, TEAM, TONE])


def parcels(size):
    return Records.of(Record(f"p{n}", {"text": f"parcel {n}"}) for n in range(size))


def live(patience=HASTY, **options):
    return Live(Endpoint.at(), patience=patience, **options)


def only_for(text, fault):
    """A stand-in's fault for one record."""
    return lambda body: fault if body["state"]["text"] == text else None


def write_inputs(folder, size, battery=BATTERY):
    """The arguments of `batteries run`, up to the options."""
    (folder / "battery.json").write_text(to_json(to_document(battery)))
    (folder / "records.jsonl").write_text("".join(f"{to_json(record)}\n" for record in parcels(size)))
    return ["run", str(folder / "battery.json"), str(folder / "records.jsonl"), "--out", str(folder / "out.jsonl")]


def cached(backend, workspace, record_set=None, **options):
    return Cached(backend, Cache(workspace, backend.place, record_set), backend.endpoint.source, **options)
