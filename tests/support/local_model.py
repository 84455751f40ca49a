"""The real local model, for the tests that have the `local` extra."""

import os

import pytest

from batteries.backends import entailment, hub


def real_model():
    if not hub.installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the local extra is not installed")
    return entailment.load(hub.DEFAULT_MODEL)
