"""The next step, where it depends on how far the battery has come."""

from batteries.store import contents
from batteries.workflows import progress
from ui import data, page, session


def work() -> progress.Work:
    now = session.current()
    return progress.Work(data.loader(), now.saved, now.record_set, now.run_info)


def onward(view: str, label: str) -> None:
    """Link to a page that needs answers and rules, or else to the first thing that it lacks."""
    page.next_step(*(work().lacking() or (view, label)))


def to_mistakes() -> None:
    """Link to the mistakes, or to labelling while there is no label to show one."""
    record_set = session.current().record_set
    if record_set and contents.labelled_records(session.workspace(), record_set.id):
        page.next_step("mistakes", "See where it is wrong")
    else:
        page.next_step("labels", "Label some records")


def reworded_since(version: int) -> bool:
    """Tell whether the tab's wording is newer than a run's."""
    return progress.reworded_since(session.workspace(), session.current().saved, version)
