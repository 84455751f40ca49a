import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batteries.engine.packed import Packed
from batteries.engine.study import Study
from tests.support import strategies

SIZE, CANDIDATES = 11, 5


@pytest.mark.slow
@settings(max_examples=60)
@given(st.data())
def test_bits_are_routed_as_whole_records_are(data):
    battery = data.draw(strategies.batteries(for_plugin=False))
    study, rows = Study.of(battery, data.draw(strategies.runs(battery, SIZE))), np.arange(1, SIZE)
    random, today = np.random.default_rng(0), battery.policy.values
    values = {name: random.choice([0, 0.25, 0.5, 1, today[name]], CANDIDATES) for name in list(today)[:2]}
    setting = today | {name: each[:, None] for name, each in values.items()}
    for decision in battery.policy.decisions:
        wanted = study.route(setting)[decision.id].rule[..., rows]
        for code, bits in Packed(study.inputs, rows, decision, values).fired(setting):
            assert (np.unpackbits(bits, axis=-1, count=len(rows)) == (wanted == code)).all()
