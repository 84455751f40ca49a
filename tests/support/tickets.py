"""A small battery and its records, for tests that save them in many ways."""

from batteries.base.jsontext import to_json
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.formats.battery_json import to_document


def options(*names):
    return [Option(name=name) for name in names]


BATTERY = Battery(
    name="Tickets",
    questions=[
        Choice(key="queue", options=options("BILLING", "SHIPPING", "TECH_SUPPORT")),
        Noul(key="urgent", instructions="Is it urgent?"),
        Noul(key="wants_refund", instructions="Do they want money back?"),
        Score(key="severity", options=options("LOW", "MEDIUM", "HIGH")),
    ],
)
HEADER = ["id", "text", "queue", "urgent"]
ROWS = [
    ["t1", "Hello, the café charged me €5 twice; why?", "billing", "yes"],
    ["t2", 'My parcel says "delivered", but it isn’t here', "shipping", "no"],
    ["t3", "It crashes at login.\nEvery time, since Monday", "tech support", "yes"],
    ["007", "NA", "billing", "no"],
]


def write_battery(path, battery):
    path.write_text(to_json(to_document(battery)))
    return path
