"""The next step, where it depends on how far the battery has come."""

from batteries.store import versions
from ui import page, session


def onward(view: str, label: str) -> None:
    """Link to a page that needs answers and rules, or else to the first thing that it lacks."""
    now = session.current()
    if now.record_set is None:
        page.next_step("records", "Add records")
    elif now.run_info is None:
        page.next_step("run", "Run the battery")
    elif reworded_since(now.run_info.version):
        page.next_step("run", "Ask the present wording")
    elif not now.battery.policy.decisions:
        page.next_step("rules", "Write the rules that act on the answers")
    else:
        page.next_step(view, label)


def reworded_since(version: int) -> bool:
    """Tell whether the wording is newer than a run. It reads versions alone, and so is quick after each edit."""
    saved = session.current().saved
    if version == saved.version:
        return False
    then = versions.load(session.workspace(), saved.id, version).battery
    return then.wording_fingerprint != saved.battery.wording_fingerprint
