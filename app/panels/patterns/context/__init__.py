"""The Pattern page of a context routing battery: how bundles are matched, and the catalogue."""

from batteries.errors import BadInput
from batteries.patterns.context.catalogue import catalogue_of
from panels.patterns import controls
from panels.patterns.context import editor, results
from ui import page, session
from ui.text import problem


def draw() -> None:
    battery = session.current().battery
    try:
        catalogue = catalogue_of(battery)
    except BadInput as error:
        problem(error)
        return
    if controls.shows_results("Matches", "Catalogue"):
        results.draw(page.need_study(), catalogue)
    else:
        editor.draw(battery, catalogue)
