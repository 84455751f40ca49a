"""Records: one as a value, and a set of them as columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from sys import intern
from typing import Any

import msgspec
import numpy as np

from batteries.base.arrays import Floats, Rows
from batteries.base.jsontext import to_json
from batteries.base.memo import Memoized, derived
from batteries.data.field_values import is_blank, lookup, loose_key

#: The scope of what is derived from ids, states and meta, which no change of labels affects.
CONTENT = "content"


class Record(msgspec.Struct, omit_defaults=True):
    """One thing to be judged, with its labels."""

    id: str
    #: Text, an object or an array. It alone reaches the model.
    state: Any
    #: Labels as typed, under a question's key or a decision's name.
    expect: dict[str, Any] = {}
    meta: dict[str, Any] = {}
    #: How the labels were chosen, and whether they have been seen.
    provenance: dict[str, Any] = {}


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values, and for each row an index into them, or -1 where it has none."""

    values: list[Any]
    codes: Rows

    def numbers(self, convert: Callable[[Any], float | None]) -> Floats:
        """Convert each distinct value once. NaN stands for None and for missing values."""
        return np.array([*map(convert, self.values), None], dtype=np.float64)[self.codes]

    def at(self, rows: Rows | Sequence[int]) -> list[Any]:
        """Give the values of some rows, with None where there is none."""
        return [self.values[code] if code >= 0 else None for code in self.codes[np.asarray(rows, np.intp)].tolist()]

    @property
    def holds_lists(self) -> bool:
        return any(isinstance(value, list) for value in self.values)


def encode(texts: Sequence[str]) -> tuple[list[str], Rows]:
    """Give the distinct texts in order of appearance, and each text's index into them."""
    distinct = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    return list(distinct), np.fromiter(map(distinct.__getitem__, texts), np.intp, len(texts))


@dataclass(frozen=True, eq=False)
class Records(Memoized):
    """A set of records as columns. All but `ids` hold compact JSON, a tenth the size of the objects it stands for."""

    ids: list[str] = field(default_factory=list)
    #: It may make each state only when that is read, so avoid listing it whole.
    states: Sequence[str] = field(default_factory=list)
    expect: list[str] = field(default_factory=list)
    meta: list[str] = field(default_factory=list)
    provenance: list[str] = field(default_factory=list)
    #: The keys that occur in the states, in order of appearance. A subset keeps those of its set.
    fields: tuple[str, ...] = ()

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Records":
        built, states = cls(), []
        fields: dict[str, Any] = {}
        for record in records:
            built.ids.append(record.id)
            states.append(to_json(record.state))
            built.expect.append(intern(to_json(record.expect)) if record.expect else "{}")
            built.meta.append(to_json(record.meta) if record.meta else "{}")
            built.provenance.append(intern(to_json(record.provenance)) if record.provenance else "{}")
            if isinstance(record.state, dict):
                fields.update(record.state)
        return replace(built, states=states, fields=tuple(fields))

    @property
    def _json_columns(self) -> tuple[Sequence[str], ...]:
        return self.states, self.expect, self.meta, self.provenance

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Record:
        return Record(self.ids[row], *(msgspec.json.decode(column[row]) for column in self._json_columns))

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(len(self)))

    def lines(self) -> Iterator[str]:
        """Write each record as a line of JSON."""
        for name, state, *rest in zip(self.ids, *self._json_columns, strict=True):
            parts = zip(("expect", "meta", "provenance"), rest, strict=True)
            more = "".join([f',"{key}":{part}' for key, part in parts if part != "{}"])
            yield f'{{"id":{to_json(name)},"state":{state}{more}}}\n'

    def take(self, rows: Rows | Sequence[int]) -> "Records":
        chosen = np.asarray(rows, np.intp).tolist()
        ids, states, expect, meta, provenance = ([c[row] for row in chosen] for c in (self.ids, *self._json_columns))
        return Records(ids, states, expect, meta, provenance, self.fields)

    def followed_by(self, more: "Records") -> "Records":
        """Put other records after these."""
        columns = zip((self.ids, *self._json_columns), (more.ids, *more._json_columns), strict=True)
        ids, states, expect, meta, provenance = ([*first, *second] for first, second in columns)
        return Records(ids, states, expect, meta, provenance, tuple(dict.fromkeys(self.fields + more.fields)))

    def with_labels(self, expect: list[str], provenance: list[str]) -> "Records":
        """Give the same records other labels, keeping the columns that were decoded from their states and meta."""
        return replace(self, expect=expect, provenance=provenance).sharing(self, CONTENT)

    @derived(CONTENT)
    def shared_fields(self) -> tuple[str, ...]:
        """The fields that a battery can declare: `fields` if every state has them all, and otherwise none."""
        size = len(self.fields)
        states = map(msgspec.json.decode, self.states)
        return self.fields if all(isinstance(state, dict) and len(state) == size for state in states) else ()

    @cached_property
    def labels(self) -> dict[str, Coded]:
        """Each label column, as typed."""
        return _columns(self.expect)

    @derived(CONTENT)
    def meta_columns(self) -> Mapping[str, Coded]:
        return _LazyColumns(self.meta)

    @derived(CONTENT)
    def _paths(self) -> dict[str, Coded]:
        return {}

    def search(self, text: str) -> Rows:
        """Find the records whose id or state holds some text, whatever its case."""
        wanted = text.strip().casefold()

        def scan() -> Rows:
            pairs, escaped = zip(self.ids, self.states, strict=True), to_json(wanted)[1:-1]  # states are JSON
            return np.flatnonzero([wanted in name.casefold() or escaped in state.casefold() for name, state in pairs])

        return self.memo(CONTENT).latest("search", scan, wanted) if wanted else np.arange(len(self))

    def column(self, path: str) -> Coded:
        """Read a field of each record's meta or else its state. Dots lead into nested objects."""
        if path not in self._paths:
            wanted = {loose_key(path), loose_key(path.partition(".")[0])}
            in_state = any(loose_key(name) in wanted for name in self.fields)
            in_meta = [name for name in self.meta_columns if loose_key(name) in wanted]
            if not in_state and not in_meta:
                return Coded([], np.full(len(self), -1, np.intp))
            if not in_state and len(in_meta) == 1 and "." not in path:
                return self.meta_columns[in_meta[0]]
            states = self.states if in_state else ["{}"] * len(self)
            self._paths[path] = _coded(
                lookup(path, msgspec.json.decode(meta), msgspec.json.decode(state))
                for meta, state in zip(self.meta, states, strict=True)
            )
        return self._paths[path]


def _coded(values: Iterable[Any]) -> Coded:
    # Keyed by JSON, because 1, 1.0 and True are one dictionary key but three spellings.
    seen: dict[bytes, int] = {}
    codes = [-1 if is_blank(v) else seen.setdefault(msgspec.json.encode(v), len(seen)) for v in values]
    return Coded([msgspec.json.decode(text) for text in seen], np.array(codes, np.intp))


def _columns(texts: Sequence[str]) -> dict[str, Coded]:
    distinct, rows = encode(texts)
    objects = [msgspec.json.decode(text) for text in distinct]
    names = dict.fromkeys(name for found in objects for name in found)
    columns = {name: _coded(found.get(name) for found in objects) for name in names}
    return {name: Coded(column.values, column.codes[rows]) for name, column in columns.items()}


class _LazyColumns(Mapping[str, Coded]):
    """Codes a column when it is asked for. Meta may hold much that nothing reads, different in every record."""

    _cells = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

    def __init__(self, texts: Sequence[str]) -> None:
        self._distinct, self._rows = encode(texts)
        self._found: dict[str, Coded | None] = dict.fromkeys(chain.from_iterable(map(self._cells, self._distinct)))

    def __getitem__(self, name: str) -> Coded:
        if (found := self._found[name]) is None:
            column = _coded(msgspec.json.decode(self._cells(text).get(name, b"null")) for text in self._distinct)
            found = self._found[name] = Coded(column.values, column.codes[self._rows])
        return found

    def __contains__(self, name: object) -> bool:
        return name in self._found

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)
