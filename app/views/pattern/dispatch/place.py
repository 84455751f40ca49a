"""Which half of the page, and which tool, this tab is on. Each battery has its own."""

from ui import session
from views.pattern import controls

CALLS, TOOLS = "Calls", "Tools"
#: What `session.choose` calls the open tool.
TOOL = "dispatch:tool"


def open_tool(tool_id: str) -> None:
    session.choose(controls.VIEW, TOOLS)
    session.choose(TOOL, tool_id)
