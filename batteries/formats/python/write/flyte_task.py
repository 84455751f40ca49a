"""A Flyte task file that asks a battery about a file of records, and writes a recording."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from batteries.design.battery import Battery
from batteries.formats.python.write.carrying import SENT_STATE, carried
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import around, lines, literal, wrapped
from batteries.formats.python.write.logs import add_logging, new_entry
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.names import module_name
from batteries.formats.python.write.sdk import add_battery
from batteries.formats.python.write.templating import render
from batteries.formats.saving import MARK

_IMPORTS = ("asyncio", "itertools", "json", "os", "re", "time", "pathlib.Path", "typing.Any")
#: The template's own names, which no part of the battery may have.
_TEMPLATE_NAMES = (
    *("BATCHES_AT_ONCE", "REQUESTS_AT_ONCE", "MAX_ATTEMPTS", "MAX_OUTAGE_SECONDS", "RECORD_PARTS", "KEY_VARIABLE"),
    *("FIELDS", "File", "Path", "asyncio", "flyte", "itertools", "time", "env", "run", "split", "stored", "ask_batch"),
    *("retry_policy", "is_passing", "stops_the_run", "cause_of"),
)


def task_file_name(battery: Battery) -> str:
    return f"{module_name(battery)}_task.py"


def secret_name(endpoint: str | None) -> str:
    """Name the secret that holds a server's key. Each host has its own, so that no key goes to another's server."""
    if not endpoint:
        return "TYPESAFE_API_KEY"
    host = (urlsplit(endpoint).hostname or "").encode("idna").decode()
    return "API_KEY_FOR_" + re.sub(r"[^A-Z0-9]", "_", host.upper().replace("-", "__"))


def write_task(
    battery: Battery,
    remarks: Sequence[str] = (),
    endpoint: str | None = None,
    under: Mapping[str, object] | None = None,
) -> str:
    sent = carried(SENT_STATE)
    module = Module(battery, remarks, endpoint, under, [*_TEMPLATE_NAMES, *sent.definitions, *sent.imports])
    secret, needs_key = secret_name(endpoint), not endpoint or endpoint.startswith("https:")
    module.heading = [
        *wrapped(f"A Flyte task that asks {literal(battery.name)} about a file of records, {MARK}."),
        "",
        *([f"    flyte create secret {secret}"] if needs_key else []),
        f"    flyte run {task_file_name(battery)} run --records records.jsonl",
        "",
        "`batteries records` writes the input, and `batteries report` reads the recording that comes out.",
        "With --no-text, the recording leaves out the records' text.",
    ]
    module.packages += ["import flyte", "from flyte.io import File"]
    if battery.fields:
        module.add(lines(around("FIELDS = ", literal(list(battery.fields)))))
    add_battery(module)
    add_logging(module, "LogEntry", "brief_cause")
    tasks = render(
        __package__,
        "flyte_task.py.jinja",
        name=module_name(battery)[:40],
        endpoint=endpoint,
        secret=secret,
        needs_key=needs_key,
        fields=battery.fields,
        text_state=battery.text_state,
        send=module.sender(asynchronous=True),
        entry=new_entry(module, "meta"),
        decides=bool(battery.policy.decisions),
        reads_fields=reads_fields(battery.policy),
    )
    module.add([tasks], *_IMPORTS)
    if battery.fields or battery.text_state:
        module.carry(SENT_STATE, "fields_to_send" if battery.fields else "text_to_send")
    return module.text()
