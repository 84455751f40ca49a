"""Results that are worth keeping for as long as a study is."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from batteries.data.labels import Labels
from batteries.engine.evaluate import Inputs
from batteries.engine.study import Study

T = TypeVar("T")

_MOST = 48
# A study keeps both its inputs and its labels when only a threshold moves.
_kept: WeakKeyDictionary[Inputs, WeakKeyDictionary[Labels, dict[Hashable, Any]]] = WeakKeyDictionary()


def memo(study: Study, key: Hashable, compute: Callable[[], T]) -> T:
    """`key` must hold any threshold values that the result depends on."""
    kept = _kept.setdefault(study.inputs, WeakKeyDictionary()).setdefault(study.labels, {})
    result: T = kept.pop(key) if key in kept else compute()
    kept[key] = result
    for oldest in list(kept)[:-_MOST]:
        kept.pop(oldest, None)
    return result
