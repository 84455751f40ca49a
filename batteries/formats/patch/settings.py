"""The steps for all that is no question or threshold: the model, and what the code does not say."""

import ast
import copy
from collections.abc import Iterator
from functools import partial

from batteries.design.battery import Battery
from batteries.formats.battery_json import to_document
from batteries.formats.patch.literals import update, value_of
from batteries.formats.patch.source import Files
from batteries.formats.patch.steps import Step, Ways
from batteries.formats.patch.wording import by_value
from batteries.formats.python.facts import CONSTANT
from batteries.formats.python.read.reader import LEARNED_FROM
from batteries.formats.text import parse_json

_COMMENT = "# Hashes of the records that Battery Designer chose this wording by. They cannot certify it."


def model(now: Battery, wanted: Battery) -> Iterator[Step]:
    if wanted.model and now.model != wanted.model:
        yield Step(lambda battery: battery.replace(model=wanted.model), partial(by_value, now.model, wanted.model))


def facts(now: Battery, wanted: Battery) -> Iterator[Step]:
    """Record what the wording was learned from and, in one of our exports, which outcomes are automatic."""
    learned = tuple(dict.fromkeys([*wanted.learned_from, *not_among(now, wanted)]))
    yield Step(lambda battery: battery.replace(learned_from=learned), partial(_record, now, wanted, [*learned]))


def not_among(one: Battery, other: Battery) -> list[str]:
    """List the lines of one battery's `learned_from` that have a hash which the other's lacks."""
    known = {line[start : start + 8] for line in other.learned_from for start in range(0, len(line), 8)}
    return [line for line in one.learned_from if any(line[n : n + 8] not in known for n in range(0, len(line), 8))]


def _record(now: Battery, wanted: Battery, learned: list[str], files: Files) -> Ways:
    source = files.sources[""]
    if isinstance(node := files.definition(ast.Name(CONSTANT)), ast.Dict):
        new = copy.deepcopy(old := value_of(node))
        for function, said in new.get("decisions", {}).items():
            name = new.get("names", {}).get(function, function)
            for decision in (each for each in wanted.policy.decisions if each.name == name):
                for outcome in (each for each in decision.outcomes if each.name in said["outcomes"]):
                    given = said["outcomes"][outcome.name]
                    keys = [now.by_id[each].key for each in wanted.acts_on(decision, outcome) if each in now.by_id]
                    given["automatic"] = outcome.automatic
                    given |= {"acts_on": keys} if set(keys) != set(given.get("acts_on", ())) else {}
        update(files, node, old, new | ({"learned_from": learned} if learned else {}))
    elif isinstance(node := files.definition(ast.Name(LEARNED_FROM)), ast.List | ast.Tuple):
        update(files, node, [*now.learned_from], learned)
    elif learned:
        constant = f"{LEARNED_FROM} = {source.written(learned, None, '', len(LEARNED_FROM) + 3)}"
        source.add_rows(source.tree.body[-1].end_lineno or 1, ["", "", _COMMENT, constant])
    yield


def document(now: Battery, wanted: Battery) -> Iterator[Step]:
    """Change a battery's own JSON, which can say everything."""

    def ways(files: Files) -> Ways:
        source = files.sources[""]
        [root] = source.tree.body
        assert isinstance(root, ast.Expr)
        if isinstance((written := parse_json(source.text)).get("format"), int):
            # A file that was written by hand leaves defaults out, and can go on doing so unless they change.
            for old in (to_document(now), written):
                update(files, root.value, old, to_document(wanted))
                yield

    yield Step(lambda _: wanted, ways)
