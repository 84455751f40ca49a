"""The Pattern page of a context routing battery: how bundles are matched, and the catalogue."""

from batteries.patterns.context.catalogue import catalogue_of
from ui import page, session
from views.pattern import controls
from views.pattern.context import editor, results


def draw() -> None:
    battery = session.current().battery
    catalogue = catalogue_of(battery)
    if controls.shows_results("Matches", "Catalogue"):
        results.draw(page.need_study())
    else:
        editor.draw(battery, catalogue)
