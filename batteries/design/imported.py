"""A battery as it was read from a user's file, with what the reader has to say about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from batteries.design.battery import Battery


@dataclass(frozen=True)
class Imported:
    battery: Battery
    #: What was left out or guessed, as sentences for the user.
    notes: list[str] = field(default_factory=list)
    #: The text of the Python module that it was read from, and its name there.
    source: str | None = None
    identifier: str = ""
    #: By name, a sentence on each other battery of the module that cannot be read.
    unread: Mapping[str, str] = field(default_factory=dict)
    #: Whether it is a Siftline recipe, whose rules are a second file.
    takes_rules: bool = False
    #: For a battery from a log: a line that tells its wording from the log's others.
    wording: str = ""
