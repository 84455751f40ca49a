"""Jinja templates of exported code, in which a value is written as a literal unless it is marked as code.

{{ name }}                    "any text", quoted and escaped
{{ class_name | code }}       as it is: for names from `Names` and expressions from a `Printer`
{{ statement | lines(1) }}    code laid out at that depth
"""

from functools import cache
from typing import TYPE_CHECKING

from batteries.formats.python.write.layout import Code, lines, literal

if TYPE_CHECKING:
    from jinja2 import Environment


class _Verbatim(str):
    """Code, which must not be quoted."""


def _laid_out(code: Code, depth: int = 0) -> _Verbatim:
    return _Verbatim("\n".join(lines(code, depth)).lstrip())


@cache
def _environment(package: str) -> "Environment":
    import jinja2  # the plain modules need no template

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, _Verbatim) else literal(value),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"code": _Verbatim, "lines": _laid_out}
    return environment


def render(package: str, template: str, **values: object) -> str:
    """Fill in a file of a package's `templates` folder."""
    return _environment(package).get_template(template).render(values)
