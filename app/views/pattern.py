"""The editor and the results that are particular to a battery's pattern."""

from importlib import import_module

from batteries.patterns import pattern
from ui import page, session

origin = session.current().battery.pattern
page.start("Pattern", pattern(origin.kind).summary if origin else "")
if origin is None:
    page.empty("This battery was not started from a pattern.", "new", "Start one that is")
import_module(f"panels.patterns.{origin.kind}").draw()
