"""What each part of a battery is called in Python."""

import builtins
import keyword
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable

from batteries.base.ids import unused_name
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Score
from batteries.formats.python.facts import CONSTANT
from batteries.formats.python.write.carrying import helpers
from batteries.formats.python.write.layout import literal

#: Those that the generated code uses. `l`, `I` and `O` are names that linters refuse.
_GENERATED = (
    *("Annotated", "Any", "Choice", "Generic", "Noul", "Score", "TypeVar", "C", "S", "Member", "t", "l", "I", "O"),
    *("ask", "client", "dataclass", "enum", "field", "fields", "suppress", "pytest", "partial", "SimpleNamespace"),
    *("ENDPOINT", "KEYS", "MODEL", "QUESTIONS", "answers", "decide", "meta", "outcomes", "questions", "state"),
    *("response", "read_answers", "checking", "log_to", "LOG_ORIGIN", "RULE_FIELDS", "RULE_TEXTS", CONSTANT),
)
#: As a dataclass's field, each of these would hide something that the class body or the plugin looks up.
_NOT_FIELDS = frozenset(("Choice", "Noul", "Score", "field", "mro", "model_fields", "l", "I", "O"))
_NOT_MEMBERS = frozenset(("name", "value", "mro", "l", "I", "O"))
_NOT_MODULES = sys.stdlib_module_names | {"batteries", "conftest", "flyte", "flyteplugins", "pytest", "test", "tests"}


def reserved_names() -> set[str]:
    """List the names that no part of a battery may have at the top of a module."""
    return {*dir(builtins), *_GENERATED, *helpers().definitions, *helpers().imports}


def is_plain(name: str) -> bool:
    """Tell whether Python keeps a name as written: it normalises some letters, and mangles or hides `_names`."""
    usable = name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")
    return usable and unicodedata.is_normalized("NFKC", name)


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())


def identifier(text: str, fallback: str, taken: Collection[str] = ()) -> str:
    """Make a free identifier of any text. `fallback` is the word that is added where the text will not do."""
    name = text if is_plain(text) else "_".join(_words(text))
    if not name or name[0].isdigit():
        name = f"{fallback}_{name}".rstrip("_")
    if keyword.iskeyword(name) or name in taken:
        name = f"{name}_{fallback}"
    return unused_name(name, taken)


def class_name(text: str, fallback: str, taken: Collection[str] = ()) -> str:
    name = "".join(word[0].upper() + word[1:] for word in _words(text))
    if not name or name[0].isdigit():
        name = fallback + name
    return unused_name(name + fallback if keyword.iskeyword(name) or name in taken else name, taken)


def module_name(battery: Battery) -> str:
    """Make the stem of exported files, which never hides a module that the export imports."""
    return identifier("_".join(_words(battery.name)).lower()[:80], "battery", _NOT_MODULES)


def is_reserved(enum: str, member: str) -> bool:
    """Tell whether `enum` refuses a member's name, or passes it over."""
    return bool(re.fullmatch(rf"mro|_.*_|_{re.escape(enum)}__.*", member, re.DOTALL))


def is_attribute(question: Choice | Score, name: str) -> bool:
    """Tell whether a member can be written as `NAME = value`, and read as `Enum.NAME`."""
    return is_plain(name) and name not in _NOT_MEMBERS and not (isinstance(question, Score) and hasattr(int, name))


def has_class_form(question: Choice | Score) -> bool:
    """Tell whether an enum is a class. A few odd names go in through `vars()`, but many read better as a dict."""
    others = [name for name in question.names if not is_attribute(question, name)]
    fit = "vars" not in question.names and not any(name == "mro" or name.startswith("_") for name in others)
    return not others or (fit and 2 * len(others) <= len(question.names))


def _claim(texts: Iterable[str], fallback: str, taken: set[str]) -> dict[str, str]:
    """Give each text a free identifier. Those that need no change go first, so that no mapped one displaces them."""
    names = {}
    for text in sorted(texts, key=lambda text: not is_plain(text) or text in taken):
        names[text] = identifier(text, fallback, taken)
        taken.add(names[text])
    return names


class Names:
    """The Python name of each part of a battery: by id, but by name for thresholds and the state's fields."""

    def __init__(self, battery: Battery, fixed_names: Iterable[str] = ()) -> None:
        self.battery = battery
        policy = battery.policy
        fields = _claim(battery.by_key, "answer", set(_NOT_FIELDS))
        self.attributes = {question.id: fields[question.key] for question in battery.questions}

        self.taken = {*reserved_names(), *fixed_names}
        constants = _claim((name.upper() for name in policy.values), "THRESHOLD", self.taken)
        self.thresholds = {name: constants[name.upper()] for name in policy.values}

        # Inside the dataclass a field would hide an enum of its name, and on import it would clash with a decision.
        fields_only = set(fields.values()) - self.taken
        self.taken |= fields_only
        functions = _claim((decision.name for decision in policy.decisions), "decision", self.taken)
        self.functions = {decision.id: functions[decision.name] for decision in policy.decisions}
        self.enums = self._enums()
        self.dataclass = self.take(class_name(battery.name, "Battery", self.taken))
        self.ask = self.take(f"ask_{module_name(battery)}")
        self.taken -= fields_only
        self.state = _claim(battery.fields, "field", set(self.taken))

    def take(self, wanted: str) -> str:
        """Claim a free name for something new at the top of the module."""
        name = unused_name(wanted, self.taken)
        self.taken.add(name)
        return name

    def _enums(self) -> dict[str, str]:
        """Name each question's enum. Questions that name the same one, and agree on its members, share it."""
        names: dict[str, str] = {}
        shared: dict[str, str] = {}
        for question in sorted(
            (q for q in self.battery.questions if not isinstance(q, Noul)), key=lambda q: not q.enum
        ):
            members = [(option.name, option.value, option.description) for option in question.options]
            same = repr((question.enum or [question.id], question.kind, members))
            if same not in shared:
                free = is_plain(question.enum) and question.enum not in self.taken
                made = question.enum if free else class_name(question.enum or question.key, "Option", self.taken)
                shared[same] = self.take(made)
            names[question.id] = shared[same]
        return names

    def member(self, question: Choice | Score, option_id: str) -> str:
        """Write an option as a member of its enum."""
        enum, name = self.enums[question.id], question.option(option_id).name
        is_bare = is_attribute(question, name) and has_class_form(question)
        return f"{enum}.{name}" if is_bare else f"{enum}[{literal(name)}]"
