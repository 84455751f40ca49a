"""What an exported module's code does not say about its battery. The module keeps it as data, under `CONSTANT`."""

from collections.abc import Mapping

from batteries.base.values import Value

CONSTANT = "BATTERY_FACTS"


class OutcomeFacts(Value):
    automatic: bool
    #: The keys of the questions whose answers must be right for the outcome to be right.
    acts_on: tuple[str, ...] = ()


class DecisionFacts(Value):
    #: In order, with any that no rule gives.
    outcomes: Mapping[str, OutcomeFacts]
    #: The record's field that a parameter stands for, where the two names differ.
    fields: Mapping[str, str] = {}


class Facts(Value):
    """Constants, functions and enums go by their names in Python."""

    name: str
    decisions: Mapping[str, DecisionFacts] = {}
    thresholds: tuple[str, ...] = ()
    #: The value of a threshold at which labels are judged, where that is not its own.
    references: Mapping[str, float] = {}
    #: The battery's own names, where Python cannot use them. A threshold's is otherwise its constant's in lower case.
    names: Mapping[str, str] = {}
    #: Enums that are named after their question.
    unnamed_enums: tuple[str, ...] = ()
    #: As in `Battery`.
    learned_from: tuple[str, ...] = ()
