"""A module being written. Whoever wants more in it adds blocks before asking for the text."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import msgspec

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.formats.python.write import carrying
from batteries.formats.python.write.carrying import SDK_IMPORT, Carried, carried, merged, without_async
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.layout import docstring, literal, wrapped
from batteries.formats.python.write.names import Names, reserved_names
from batteries.formats.saving import MARK

#: No token is shorter than a byte, so TypeSafe takes questions of this size beside any state that it takes at all.
_NEVER_SPLIT_BYTES = 32_000


class Module:
    """The blocks of an exported module, and the imports and helpers that they need.

    `remarks` are sentences for its docstring, and `endpoint` is the server that it asks, if not TypeSafe's own.
    `under` has the experiment and certificates that its log names. No part of the battery is given one of
    `fixed_names`, which are for fixed code.

    To add a function, name it with `names.take`, print its conditions with a `printer()`, and `add` its lines.
    """

    def __init__(
        self,
        battery: Battery,
        remarks: Sequence[str] = (),
        endpoint: str | None = None,
        under: Mapping[str, object] | None = None,
        fixed_names: Collection[str] = (),
    ) -> None:
        self.battery = battery
        self.endpoint = endpoint
        self.under = under or {}
        self.names = Names(battery, fixed_names)
        #: The first rows of the docstring.
        self.heading = wrapped(f"The battery {literal(battery.name)}, {MARK}.")
        #: Import statements for packages outside the standard library.
        self.packages: list[str] = []
        self._remarks = remarks
        self._imports: set[str] = set()
        self._helpers: list[Carried] = []
        self._printers: list[Printer] = []
        self._blocks = ["\n".join(self._settings())]
        self._claimed = {*reserved_names(), *fixed_names}
        self._asynchronous = True

    def _settings(self) -> list[str]:
        unpinned = "MODEL: str | None = None  # not pinned: TYPESAFE_DEFAULT_MODEL, or else jev-latest"
        rows = [f"MODEL = {literal(self.battery.model)}" if self.battery.model else unpinned]
        if self.endpoint:
            rows.append(f"ENDPOINT = {literal(self.endpoint)}  # the server that was measured")
        return rows

    def printer(self, subject: str = "t") -> Printer:
        """Make the printer of one function. The helpers that its expressions call are carried."""
        self._printers.append(Printer(self.names, subject))
        return self._printers[-1]

    def add(self, lines: Iterable[str], *imports: str) -> None:
        """Add classes, functions or assignments. An import, from the standard library, is `json` or `typing.Any`."""
        self._blocks.append("\n".join(lines).strip("\n"))
        self._imports.update(imports)

    def reserve(self, names: Iterable[str]) -> None:
        """Claim names for fixed code, which keeps them since users call it by them."""
        for name in (name for name in names if name not in self._claimed):
            if name in self.names.taken:
                raise BadInput(
                    f"The exported code needs the name “{name}”. Rename the part of the battery that has it."
                )
            self.names.taken.add(name)
            self._claimed.add(name)

    def carry(self, file: str, *names: str, here: bool = False) -> None:
        """Copy definitions from one of our files, with all that they refer to, to the end of the module.

        `here` is for one that is needed while the module loads, and so cannot wait for the end.
        """
        wanted = carried(file, *names)
        self.reserve([*wanted.definitions, *wanted.imports])
        if here:
            self._blocks += [each.source for each in wanted.definitions.values() if each.source not in self._blocks]
            wanted = Carried(imports=wanted.imports)
        self._helpers.append(wanted)

    def use(self, helper: str, *, here: bool = False) -> None:
        """Carry `lookup`, or one of the helpers for enums and decisions."""
        self.carry(carrying.FIELD_VALUES if helper == "lookup" else carrying.RULES, helper, here=here)

    def sender(self, *, asynchronous: bool, any_size: bool = False) -> str:
        """Carry `open_client()`, and name the function that sends `(state, questions, client)` as the app does.

        It can split a request only if that may be needed: for large questions, at a server whose limits are not known,
        or with `any_size`, which is for questions that are made as the module runs.
        """
        bodies = [question.body for question in self.battery.questions]
        is_large = len(msgspec.json.encode(bodies)) > _NEVER_SPLIT_BYTES
        may_split = any_size or (len(bodies) > 1 and (is_large or self.endpoint))
        name = "send_in_parts" if may_split else "send_checked"
        self._asynchronous = asynchronous
        if self.endpoint:
            self.carry(carrying.ENDPOINT_CLIENT)
        else:
            self.carry(carrying.GATEWAY_CLIENT if is_gateway_name(self.battery.model) else carrying.DEFAULT_CLIENT)
        self.carry(carrying.SENDING, name)
        return name

    def text(self) -> str:
        for helper in sorted({helper for printer in self._printers for helper in printer.helpers}):
            self.use(helper)
        helpers = merged(self._helpers)
        sources = [each.source for each in helpers.definitions.values()]
        if not self._asynchronous:
            sources = list(map(without_async, sources))
        remarks = [row for remark in self._remarks for row in wrapped(remark)]
        standard = _import_lines((self._imports | set(helpers.imports.values())) - {"typesafe_sdk"})
        packages = {*self.packages, SDK_IMPORT} if "ts" in helpers.imports else set(self.packages)
        parts = (
            docstring([*self.heading, "", *remarks] if remarks else self.heading),
            standard,
            sorted(packages, key=lambda statement: (statement.startswith("from"), statement)),
        )
        head = "\n\n".join("\n".join(part) for part in parts if part)
        return f"{head}\n\n{_spaced([*self._blocks, *sources])}\n"


def is_gateway_name(model: str | None) -> bool:
    """Tell whether a model is named as gateways name them, such as `typesafe/jev-1.14`. TypeSafe knows no such name."""
    return "/" in (model or "")


def _spaced(blocks: Sequence[str]) -> str:
    """Join blocks with two blank lines, but keep carried constants of one line together."""
    text = blocks[0]
    for before, block in pairwise(blocks):
        text += ("\n\n\n" if "\n" in before or "\n" in block or before is blocks[0] else "\n") + block
    return text


def _import_lines(imports: set[str]) -> list[str]:
    modules: dict[str, list[str]] = {}
    for module, _, name in sorted(path.rpartition(".") for path in imports):
        modules.setdefault(module, []).append(name)
    plain = [f"import {name}" for name in modules.pop("", [])]
    return plain + [f"from {module} import {', '.join(names)}" for module, names in modules.items()]
