"""Batteries and their rules, read from Python that is never run.

    [found] = read_module(text).batteries

`module` follows the statements with the evaluator of `expressions`, `discovery` finds the batteries, and `questions`
reads them as the plugin would. `routing` then turns functions into decisions, through `flow` and `symbolic`.
"""

from batteries.formats.python.read.reader import read_module
from batteries.formats.python.read.siblings import Beside, among, in_folder
from batteries.formats.python.read.source import decode

__all__ = ["Beside", "among", "decode", "in_folder", "read_module"]
