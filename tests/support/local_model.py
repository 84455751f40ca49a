"""The real entailment model, for the tests that have the `local` extra."""

import pytest

from batteries.backends.local import entailment

ENTAILMENT_MODEL = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"


def real_model():
    if not entailment.installed():
        pytest.skip("the local extra is not installed")
    return entailment.load(ENTAILMENT_MODEL)
