"""The Pattern page of a dispatch battery: its calls, and its tools."""

from batteries.patterns.dispatch.tools import tools_of
from panels.patterns import controls
from panels.patterns.dispatch import calls, editor, place
from ui import page, session


def draw() -> None:
    now = session.current()
    tools = tools_of(now.battery)
    if controls.shows_results(place.CALLS, place.TOOLS):
        calls.draw(page.need_study())
    else:
        editor.draw(now.battery, tools, now.study)
