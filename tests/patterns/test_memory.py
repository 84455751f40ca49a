"""What the Pattern pages keep in a study's memo goes with the study."""

import gc
import weakref

import pytest

from batteries.engine.study import EVIDENCE
from batteries.patterns.context.overview import Overview
from batteries.patterns.sift.figures import Figures
from tests.support.patterned import sample_study


@pytest.mark.parametrize(("kind", "compute"), [("context", Overview.of), ("sift", Figures)])
def test_a_study_is_freed_without_a_garbage_collection(kind, compute):
    study = sample_study(kind)
    gc.disable()
    try:
        kept = study.memo(EVIDENCE).latest("page", lambda study=study: compute(study))
        references = [weakref.ref(each) for each in (study, study.run, kept, getattr(kept, "read", kept))]
        del study, kept
        assert [reference() for reference in references] == [None] * 4
    finally:
        gc.enable()
