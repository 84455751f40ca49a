"""What a try asks: which backend, about which records, and at what cost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from zlib import crc32

import streamlit as st

from batteries.backends import local
from batteries.base.errors import BatteriesError
from batteries.base.words import counted, dollars
from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.data.request import model_for
from batteries.design.battery import Battery
from batteries.design.questions import Question
from batteries.store.cache import Cache
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.workflows import trying
from batteries.workflows.estimate import Estimate
from batteries.workflows.live import live_backend
from batteries.workflows.rewording import Rewording, obstacle, open_label_rows
from batteries.workflows.trying import Connect, Result, Trials
from ui import backend, data, inputs, memory, page, session
from ui.text import plain

_SAMPLES = (200, 2000)


@dataclass(frozen=True)
class Answerer:
    """The backend that a try asks. Making it reads nothing of the tab, so that another thread can."""

    name: str
    connect: Connect
    #: The endpoint's cache and the spending cap, for a live backend.
    cache: Cache | None = None
    cap: float = 0.0

    def can_afford(self, found: Estimate) -> bool:
        """Tell whether some work fits under the spending cap, and say so if it does not."""
        if found.cost <= self.cap:
            return True
        st.warning(plain(f"About {dollars(found.cost)} is more than the spending cap of {dollars(self.cap)}."))
        page.next_step("run", "Change the cap")
        return False


def answerer() -> Answerer | None:
    """Give the backend that the Run page is set to, or else say what it lacks. For a script that is the local model."""
    now = session.current()
    if backend.chosen_backend_name() != LIVE:
        return Answerer(LOCAL, partial(local.load, backend.local_model()))
    try:
        endpoint = backend.chosen_endpoint()
    except BatteriesError as error:
        st.info(plain(error))
        page.next_step("run", "Give a key, or choose Local")
        return None
    assert now.record_set
    cap, cache = backend.spending_cap(), Cache(session.workspace(), backend.chosen_url())
    make = partial(
        live_backend, endpoint, concurrency=backend.concurrency(), max_cost=cap, record_set=now.record_set.id
    )
    return Answerer(LIVE, lambda _: make(), cache, cap)


def stands_in_for_script() -> bool:
    """Tell whether the local model answers because a script is chosen, which has no answers to new wording."""
    return backend.chosen_backend_name() == SCRIPTED and backend.chosen_script() is not None


def local_words() -> str:
    """Name the local model, to begin a sentence."""
    model = "local model" if local.is_at_hand(backend.local_model()) else "local model, which is downloaded first,"
    return f"A script cannot answer new wording, so the {model}" if stands_in_for_script() else f"The {model}"


@dataclass(frozen=True, eq=False)
class Labelled:
    """The tab's records with their labels, for one question of the battery."""

    saved: Saved
    record_set: RecordSet
    records: Records
    labels: Labels
    question: Question

    @classmethod
    def of(cls, question: Question) -> "Labelled | None":
        """Open the tab's records. None if it has none, or if the question cannot be asked by itself."""
        now = session.current()
        if now.record_set is None or obstacle(now.battery, question.id):
            return None
        return cls(now.saved, now.record_set, *data.loader().labelled(now.saved, now.record_set), question)

    @cached_property
    def size(self) -> int:
        """How many open labels the question has."""
        return len(open_label_rows(self.records, self.labels, self.question.id))

    @property
    def trials(self) -> Trials:
        return trying.trials_of(session.workspace(), self.saved.id, self.record_set.id, self.question.id)

    def is_asked_as_in(self, other: Battery) -> bool:
        """Tell whether another version of the battery has the same wording and model."""
        battery = self.saved.battery
        return (battery.wording_fingerprint, battery.model) == (other.wording_fingerprint, other.model)

    def result(self, draft_id: str) -> Result | None:
        """Give a draft's last result."""
        return self.trials.result(draft_id, self.saved.battery, self.records, self.labels)

    @property
    def sample(self) -> int:
        """How many of the open labelled records this tab tries."""
        return min(int(session.chosen("sample") or _SAMPLES[-1]) or self.size, self.size)

    def choose_sample(self) -> None:
        """Offer to try fewer or more records, if there are many."""
        names = {size: f"On {size:,}" for size in _SAMPLES if size < self.size}
        if names:
            names[0] = f"All {self.size:,}"
            shown = self.sample if self.sample in names else 0
            bound = inputs.bind(f"sample:{self.size}", shown, lambda size: session.choose("sample", str(size)))
            st.selectbox(
                "Records to try", names, format_func=names.__getitem__, label_visibility="collapsed", width=116, **bound
            )

    def rewording(self, sample: int) -> Rewording:
        """Open some of the open labelled records for trying."""
        return _rewording((*self._key, sample), self, sample)

    def estimate(self, wordings: list[Question], cache: Cache) -> Estimate:
        """Foretell what trying some wordings on the tab's sample would send."""
        rewording, key = self.rewording(self.sample), (*self._key, self.sample, [each.fingerprint for each in wordings])
        return remembered_estimate(key, cache, lambda: rewording.estimate(wordings, cache))

    @property
    def _key(self) -> tuple[object, ...]:
        codes = crc32(self.labels.codes[self.question.id].tobytes())  # a binding changes them with no new revision
        return self.saved.id, self.saved.version, self.record_set.id, self.record_set.revision, self.question.id, codes


def quote(who: Answerer, labelled: Labelled, wordings: list[Question]) -> bool:
    """Say what trying some wordings would cost, and tell whether the spending cap allows that."""
    records = counted(labelled.size, "labelled record")
    if labelled.sample < labelled.size:
        records = f"{labelled.sample:,} of {records}"
    if who.cache is None:
        advice = (
            local.advice(backend.local_model(), Battery(name=labelled.saved.battery.name, questions=wordings[:1])) or ""
        )
        instead = "For Jev, choose Live on the Run page." if stands_in_for_script() else ""
        st.caption(plain(f"{local_words()} answers {records}, free. {instead} {advice}"))
        return True
    found = labelled.estimate(wordings, who.cache)
    bill = f"{counted(found.requests, 'request')}, about {dollars(found.cost)}"
    st.caption(plain(f"{model_for(labelled.saved.battery)} answers {records}: {bill}."))
    return who.can_afford(found)


@memory.kept(entries=4)
def _rewording(key: tuple[object, ...], _labelled: Labelled, sample: int) -> Rewording:
    return Rewording.open(_labelled.saved.battery, _labelled.records, _labelled.labels, _labelled.question.id, sample)


def remembered_estimate(subject: object, cache: Cache, compute: Callable[[], Estimate]) -> Estimate:
    """Make an estimate, unless it has been made of the same subject since the endpoint's cache last changed."""
    known = backend.chosen_url(), cache.size(), cache.version_of(model_for(session.current().battery))
    return _estimate((subject, known), compute)


@st.cache_resource(max_entries=16, show_spinner=False)
def _estimate(key: tuple[object, ...], _compute: Callable[[], Estimate]) -> Estimate:
    return _compute()
