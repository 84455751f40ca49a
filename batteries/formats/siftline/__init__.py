"""Siftline's recipes, rules, records, fixtures and decision lines, in and out.

battery, notes = read_recipe(recipe, rules)
files = write_siftline(battery, run).files      # {"recipe.json": "...", "rules.json": "...", ...}
"""

from batteries.formats.siftline.accuracy import accuracies, lowest_words
from batteries.formats.siftline.decisions import Joined, read_decisions
from batteries.formats.siftline.export import SiftlineExport, write_siftline
from batteries.formats.siftline.recipe import is_recipe, read_recipe

__all__ = [
    "Joined",
    "SiftlineExport",
    "accuracies",
    "is_recipe",
    "lowest_words",
    "read_decisions",
    "read_recipe",
    "write_siftline",
]
