"""The Pattern page of a dispatch battery: its calls, and its tools."""

from batteries.patterns.dispatch.tools import tools_of
from ui import page, session
from views.pattern import controls
from views.pattern.dispatch import calls, editor, place


def draw() -> None:
    now = session.current()
    tools = tools_of(now.battery)
    if controls.shows_results(place.CALLS, place.TOOLS):
        calls.draw(page.need_study())
    else:
        editor.draw(now.battery, tools, now.study)
