"""The calls that ask: the plugin's `ask`, the SDK's `system_one`, LangChain's `invoke`, and a payload sent by hand."""

import ast
from dataclasses import dataclass
from typing import Any

from batteries.formats.python.read.effects import Effects
from batteries.formats.python.read.expressions import Evaluator
from batteries.formats.python.read.library import CLASSIFIER, ENCODED
from batteries.formats.python.read.objects import PLUGIN, External, Made, Scope, is_payload
from batteries.formats.python.read.source import last_word

ASK, ASK_WITH_INFO = External(f"{PLUGIN}.ask"), External(f"{PLUGIN}.ask_with_info")
SYSTEM_ONE = "system_one"
SENDERS = ("invoke", "ainvoke", "post", "request", "urlopen")


@dataclass(frozen=True, eq=False)
class Asking:
    """A request, as far as the code spells it out."""

    node: ast.expr | ast.stmt
    #: By keyword. The client is under `client`, and the plugin's askable under `questions`.
    arguments: dict[str, Any]
    by_plugin: bool = False
    #: The name of the function that makes it, if any.
    within: str = ""
    #: Whether it is made by a helper that is handed the questions, and so may ask others too.
    for_caller: bool = False
    #: Whether all that shows is that something unknown is handed the questions, and gives a result.
    is_assumed: bool = False


def asking_of(node: ast.Call, scope: Scope, reader: Evaluator, effects: Effects) -> Asking | None:
    """Read a call as a request, if it is one."""
    word, owner = last_word(node.func), getattr(node.func, "value", None)
    if word == SYSTEM_ONE and owner:
        order, given = ("state", "questions"), {"client": owner}
    elif effects.peek(node.func, scope) in (ASK, ASK_WITH_INFO):
        order, given = ("questions", "state"), {}
    else:
        return _sent(node, scope, reader, owner and reader.attempt(owner, scope)) if word in SENDERS else None
    by_plugin = not given
    given |= dict(zip(order, node.args, strict=False))
    given |= {"questions" if k.arg == "askable" else k.arg or "**": k.value for k in node.keywords}
    arguments = {name: reader.attempt(value, scope) for name, value in given.items()}
    if isinstance(spread := arguments.get("**"), dict):
        arguments = {name: value for name, value in arguments.items() if name != "**"} | _parts(spread, reader)
    return Asking(node, arguments, by_plugin)


def _sent(node: ast.Call, scope: Scope, reader: Evaluator, sender: Any) -> Asking | None:
    values = [reader.attempt(each, scope) for each in (*node.args, *(keyword.value for keyword in node.keywords))]
    client = {"client": sender} if "invoke" in last_word(node.func) else {}
    for value in values:
        if is_payload(payload := value.keywords if isinstance(value, Made) and value.maker == ENCODED else value):
            return Asking(node, _parts(payload, reader) | client)
    if values and isinstance(sender, Made) and sender.maker == CLASSIFIER and "questions" in sender.keywords:
        return Asking(node, {"state": values[0], "questions": sender.keywords["questions"]} | client)
    return None


def _parts(payload: dict[Any, Any], reader: Evaluator) -> dict[str, Any]:
    doubt = reader.heap.doubt(payload)
    return {name: doubt or payload[name] for name in ("state", "questions", "model") if name in payload}
