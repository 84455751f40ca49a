"""Small functions that an exported module carries if it uses them, since it depends on nothing of ours.

They mirror `records.lookup`, `records.as_number`, `values.as_text`, `values.as_truth` and the evaluator's measures.
"""

from typing import NamedTuple


class Helper(NamedTuple):
    source: str
    imports: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


HELPERS = {
    "rename_member": Helper(
        '''
def rename_member(member: enum.Enum, name: str) -> None:
    """Give a member a name that `enum` keeps for itself. The name is what the model sees."""
    member._name_ = name
    type(member)._member_map_[name] = member
'''
    ),
    "most_probable": Helper(
        '''
def most_probable(answer: Any) -> Any:
    """The option or rung with the highest probability: the first, on a tie."""
    members: Any = type(answer.value)
    return max(members, key=lambda member: answer.probabilities[member.name])
''',
        ("typing.Any",),
    ),
    "probability_at_least": Helper(
        '''
def probability_at_least(answer: Any, rung: enum.IntEnum) -> float:
    """The probability of this rung or a higher one."""
    total = 0.0
    for member in list(type(rung))[rung:]:  # not sum(), whose rounding depends on the version of Python
        total += answer.probabilities[member.name]
    return total
''',
        ("typing.Any",),
    ),
    "Undecided": Helper(
        '''
class Undecided(ValueError):
    """A field that a decision reads is missing or unreadable, so the record has no outcome."""
'''
    ),
    "is_blank": Helper(
        """
def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
"""
    ),
    "lookup": Helper(
        '''
def lookup(path: str, *sources: Any) -> Any:
    """The first value under a key or dotted path, or None."""
    for value in sources:
        for step in [path] if isinstance(value, dict) and path in value else path.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if not is_blank(value):
            return value
    return None
''',
        ("typing.Any",),
        ("is_blank",),
    ),
    "as_number": Helper(
        """
def as_number(value: Any, name: str) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    raise Undecided(f"The field {name} is missing or is not a number.")
""",
        ("math", "contextlib.suppress", "typing.Any"),
        ("Undecided",),
    ),
    "as_text": Helper(
        """
def as_text(value: object, name: str) -> str:
    if is_blank(value) or (isinstance(value, float) and math.isnan(value)):
        raise Undecided(f"The field {name} is missing.")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
""",
        ("json", "math"),
        ("Undecided", "is_blank"),
    ),
    "as_truth": Helper(
        """
def as_truth(value: object, name: str) -> bool:
    word = str(value).strip().casefold()
    if word in ("true", "t", "yes", "y", "1", "1.0"):
        return True
    if word in ("false", "f", "no", "n", "0", "0.0"):
        return False
    raise Undecided(f"The field {name} is missing or is neither true nor false.")
""",
        needs=("Undecided",),
    ),
    "shown": Helper(
        """
def shown(value: object, spec: str) -> str:
    return format(value, spec if isinstance(value, int | float) else "")
"""
    ),
}
