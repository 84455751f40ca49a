"""A module being written. Whoever wants more in it adds blocks before asking for the text."""

from collections.abc import Iterable, Sequence

from batteries.design.battery import Battery
from batteries.formats.python.write import notes
from batteries.formats.python.write.conditions import Printer
from batteries.formats.python.write.helpers import HELPERS
from batteries.formats.python.write.layout import docstring, literal, wrapped
from batteries.formats.python.write.names import Names


class Module:
    """`remarks` are sentences for its docstring.

    To add a function, name it with `names.take`, print its conditions with a `printer()`, and `add` its lines.
    """

    def __init__(self, battery: Battery, remarks: Sequence[str] = ()) -> None:
        self.battery = battery
        self.names = Names(battery)
        #: Import statements for packages outside the standard library.
        self.packages: list[str] = []
        self._remarks = remarks
        self._imports: set[str] = set()
        self._helpers: set[str] = set()
        self._printers: list[Printer] = []
        self._blocks = [model_constant(battery)]

    def printer(self, subject: str = "t") -> Printer:
        """For one function. The helpers that its expressions call are written at the end of the module."""
        self._printers.append(Printer(self.names, subject))
        return self._printers[-1]

    def add(self, lines: Iterable[str], *imports: str) -> None:
        """A class, a function or some assignments. An import, from the standard library, is `json` or `typing.Any`."""
        self._blocks.append("\n".join(lines).strip("\n"))
        self._imports.update(imports)

    def use(self, helper: str, *, here: bool = False) -> None:
        """`here` is for a helper that runs while the module loads, and so cannot wait for the end."""
        if here and HELPERS[helper].source.strip() not in self._blocks:
            self.add([HELPERS[helper].source], *HELPERS[helper].imports)
        elif not here:
            self._helpers.add(helper)

    def text(self) -> str:
        used = self._helpers.union(*(printer.helpers for printer in self._printers))
        used = used.union(*(HELPERS[name].needs for name in used))
        helpers = [helper for name, helper in HELPERS.items() if name in used]
        paragraphs = [
            [notes.title(self.battery)],
            [row for remark in self._remarks for row in wrapped(remark)],
            notes.about_enums(self.names),
        ]
        rows = [row for paragraph in paragraphs if paragraph for row in ("", *paragraph)][1:]
        standard = _import_lines(self._imports.union(*(helper.imports for helper in helpers)))
        head = "\n\n".join("\n".join(part) for part in (docstring(rows), standard, self.packages) if part)
        first, *rest = [*self._blocks, *(helper.source.strip() for helper in helpers)]
        return "\n\n\n".join([f"{head}\n\n{first}", *rest]) + "\n"


def model_constant(battery: Battery) -> str:
    unpinned = "MODEL: str | None = None  # not pinned: TYPESAFE_DEFAULT_MODEL, or else jev-latest"
    return f"MODEL = {literal(battery.model)}" if battery.model else unpinned


def _import_lines(imports: set[str]) -> list[str]:
    modules: dict[str, list[str]] = {}
    for module, _, name in sorted(path.rpartition(".") for path in imports):
        modules.setdefault(module, []).append(name)
    plain = [f"import {name}" for name in modules.pop("", [])]
    return plain + [f"from {module} import {', '.join(names)}" for module, names in modules.items()]
