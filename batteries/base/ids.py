"""Ids, fingerprints and names that must be unique."""

import hashlib
import secrets
from collections import Counter
from collections.abc import Collection, Iterable

import msgspec


def new_id() -> str:
    return secrets.token_hex(6)


def fingerprint(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def unused_name(wanted: str, taken: Collection[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name
