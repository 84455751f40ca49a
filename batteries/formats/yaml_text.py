"""Users' YAML as the JSON value that it stands for."""

import json
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from batteries.base.errors import BadInput
from batteries.formats.text import MAX_DEPTH, parse_json

#: The parser takes some seconds for a megabyte. Aliases may repeat parts up to the larger size.
MAX_BYTES, _MAX_EXPANDED = 2_000_000, 5_000_000
_TAG = "tag:yaml.org,2002:"
#: The names of a Noul's criteria, as YAML 1.1 lets them be spelled.
_TRUTHS = {"true": "true", "yes": "true", "false": "false", "no": "false"}


def parse_yaml(data: bytes) -> Any:
    """Parse one YAML document. A key is the text that was typed, so options called `no` or `1.10` keep their names."""
    if len(data) > MAX_BYTES:
        raise BadInput(f"A YAML file may have up to {MAX_BYTES:,} bytes. Save a larger one as JSON.")
    yaml = YAML(typ="safe", pure=True)
    try:
        root = yaml.compose(data)
        return parse_json(json.dumps(None if root is None else _Reader(yaml).value(root, 0)))
    except MarkedYAMLError as error:
        cause = " ".join(filter(None, [error.context, error.problem]))
        raise BadInput(f"Not valid YAML at line {error.problem_mark.line + 1}: {cause}.") from None
    except (YAMLError, ValueError, AssertionError) as error:
        raise BadInput(f"Not valid YAML: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise BadInput("The YAML is nested too deeply.") from None


class _Reader:
    def __init__(self, yaml: YAML) -> None:
        self._yaml, self._size = yaml, 0

    def value(self, node: Node, depth: int) -> Any:
        self._size += 10 + (len(node.value) if isinstance(node, ScalarNode) else 0)
        if self._size > _MAX_EXPANDED or depth > MAX_DEPTH:
            raise BadInput("The YAML is too large or too deeply nested once its aliases are written out.")
        kind = str(node.tag).removeprefix(_TAG)
        if isinstance(node, MappingNode) and kind == "map":
            return self._mapping(node, depth + 1)
        if isinstance(node, ScalarNode):
            if kind in ("str", "timestamp", "value", "merge"):
                return node.value
            if kind in ("null", "bool", "int", "float"):
                return self._yaml.constructor.construct_object(node)
        elif kind == "seq":
            return [self.value(item, depth + 1) for item in node.value]
        raise BadInput(f"Line {node.start_mark.line + 1} has the tag {node.tag}, which JSON has no value for.")

    def _mapping(self, node: MappingNode, depth: int) -> dict[str, Any]:
        found, typed = dict[str, Any](), set[str]()
        for key, part in node.value:
            line, value = key.start_mark.line + 1, self.value(part, depth)
            if not isinstance(key, ScalarNode):
                raise BadInput(f"Line {line} has a key that is not text. Put text with braces in quotes.")
            self._size += len(key.value)
            if key.tag == f"{_TAG}merge":
                for merged in value if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise BadInput(f"Line {line} merges something that is not a mapping.")
                    found |= {name: each for name, each in merged.items() if name not in found}
            elif key.value in typed:
                raise BadInput(f"The key “{key.value}” appears twice, the second time on line {line}.")
            else:
                typed.add(key.value)
                found[key.value] = value
        if found.get("type") == "noul" and isinstance(criteria := found.get("criteria"), dict):
            named = {_TRUTHS.get(name.lower(), name): each for name, each in criteria.items()}
            found["criteria"] = named if len(named) == len(criteria) else criteria
        return found
