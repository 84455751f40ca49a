"""The facts of a module that release 0.2.0 exported, which wrote them as sentences in docstrings and comments."""

import ast
import json
import re

from batteries.base.errors import BadInput
from batteries.formats.python.facts import DecisionFacts, Facts, OutcomeFacts
from batteries.formats.saving import MARK

_NAME = r'(?:[A-Za-z0-9_]+|"(?:[^"\\\n]|\\[^u\n]|\\u[0-9a-fA-F]{4})*")'


def _sentence(template: str) -> re.Pattern[str]:
    """Match whole lines, in which each `{}` is a name, or several with commas between them."""
    return re.compile("^ *" + re.escape(template).replace(r"\{\}", rf"({_NAME}(?:,\s+{_NAME})*)") + " *$", re.MULTILINE)


_TITLE = _sentence(f"The battery {{}}, {MARK}.")
_UNNAMED_ENUMS = _sentence("Enums that are named after their question: {}.")
_RENAMED_ENUM = _sentence("The enum {} stands for {}, a name that cannot be used here.")
_DECISION = _sentence("Decide {}. The first rule that holds gives the outcome.")
_HANDED_OVER = _sentence("{}: handed to a person.")
_AUTOMATIC = _sentence("{}: automatic.")
_ACTS_ON = _sentence("{}: automatic, acting on {}.")
_FIELD = _sentence("{} is the record's field {}.")
#: Words that show a line to be meant as one of those sentences.
_STATES_A_FACT = re.compile(r":\s+(automatic|handed)\b|\bact(s|ing) on\b|is the record's field")
_HEADING = re.compile(r"#\s*Thresholds\b")
_ABOUT_THRESHOLD = re.compile(r"#\s*named\s|#.*\bjudged\b")

#: What to tell a user whose module says nothing about an outcome.
HOW_TO_LIST = (
    "Add a line to its docstring, such as “OUTCOME: handed to a person.” or “OUTCOME: automatic, acting on a, b.”"
)


def facts_in_prose(text: str, tree: ast.Module) -> Facts | None:
    """Read the sentences, if it is such a module. One that was edited into something else raises BadInput."""
    doc = ast.get_docstring(tree) or ""
    functions = {node.name: ast.get_docstring(node) or "" for node in tree.body if isinstance(node, ast.FunctionDef)}
    decided = {name: found[0][0][0] for name, each in functions.items() if (found := _read(_DECISION, each))}
    if not (_TITLE.match(doc) or decided):
        return None
    titles = _read(_TITLE, doc)
    names = {written[0]: name[0] for written, name in _read(_RENAMED_ENUM, doc)} | decided
    comments = _threshold_comments(text, tree)
    references = {}
    for constant, comment in comments.items():
        if named := re.search(r"# named (\w+)", comment):
            names[constant] = named[1]
        if reference := re.search(r"labels are judged at (-?\d+(\.\d+)?(e[+-]\d+)?)\s*$", comment):
            references[constant] = float(reference[1])
        elif "judged" in comment:
            raise BadInput(f"The comment on {constant} cannot be read. End it as in “labels are judged at 0.5”.")
    return Facts(
        name=titles[0][0][0] if titles else "",
        decisions={
            name: _decision(name, each)
            for name, each in functions.items()
            if name in decided or _STATES_A_FACT.search(each)
        },
        thresholds=tuple(comments),
        references=references,
        names=names,
        unnamed_enums=tuple(name for (listed,) in _read(_UNNAMED_ENUMS, doc) for name in listed),
    )


def _names(slot: str) -> list[str]:
    try:
        return [json.loads(name) if name.startswith('"') else name for name in re.findall(_NAME, slot)]
    except ValueError:
        raise BadInput(f"A docstring has the name {slot}, which is not a JSON string.") from None


def _read(sentence: re.Pattern[str], text: str) -> list[list[list[str]]]:
    """Give the names in each slot of every occurrence."""
    return [list(map(_names, match.groups())) for match in sentence.finditer(text)]


def _decision(function: str, doc: str) -> DecisionFacts:
    rest = doc
    for sentence in (_HANDED_OVER, _AUTOMATIC, _ACTS_ON, _FIELD):
        rest = sentence.sub("", rest)
    if unread := next((row.strip() for row in rest.split("\n") if _STATES_A_FACT.search(row)), None):
        raise BadInput(
            f"The docstring of {function}() says “{unread}”, which cannot be read. Give each fact a line of its own: "
            "“OUTCOME: handed to a person.”, “OUTCOME: automatic.”, “OUTCOME: automatic, acting on a, b.” or "
            "“PARAMETER is the record's field NAME.”"
        )
    matches = (match for sentence in (_HANDED_OVER, _AUTOMATIC, _ACTS_ON) for match in sentence.finditer(doc))
    outcomes = {
        _names(match[1])[0]: OutcomeFacts(
            automatic=match.re is not _HANDED_OVER, acts_on=tuple(_names(match[2])) if match.re is _ACTS_ON else ()
        )
        for match in sorted(matches, key=re.Match.start)
    }
    return DecisionFacts(outcomes=outcomes, fields={variable[0]: path[0] for variable, path in _read(_FIELD, doc)})


def _threshold_comments(text: str, tree: ast.Module) -> dict[str, str]:
    """Find the numbers that stand under the thresholds' heading or have such a comment, each with its line."""
    rows, comments = re.split(r"\r\n?|\n", text), {}
    under_heading = False
    for node in tree.body:
        under_heading = bool(_HEADING.match(rows[node.lineno - 2])) or (
            under_heading and isinstance(node, ast.Assign | ast.AnnAssign)
        )
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                under_heading or _ABOUT_THRESHOLD.search(rows[node.lineno - 1])
            ):
                match value:
                    case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                        comments[name] = " ".join(rows[node.lineno - 1].split())
    return comments
