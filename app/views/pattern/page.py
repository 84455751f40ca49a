"""The editor and the results that are particular to a battery's pattern."""

from importlib import import_module

from batteries.base.errors import BadInput
from batteries.engine.pattern import pattern
from ui import page, session
from ui.text import problem


def draw() -> None:
    origin = session.current().battery.pattern
    page.start("Pattern", pattern(origin.kind).summary if origin else "")
    if origin is None:
        page.empty("This battery was not started from a pattern.", "new", "Start one that is")
    try:
        import_module(f"views.pattern.{origin.kind}").draw()
    except BadInput as error:  # an edit elsewhere, or by hand, can leave a battery that its pattern cannot use
        problem(error)


draw()
