"""Repeating: asking a sample of a run again, to see how much of a difference is noise.

comparison = summarise(repeat_sample(study, live_backend(max_cost=1, cache=False), 50).pairing)
"""

from dataclasses import dataclass

from batteries.analysis import noise
from batteries.analysis.pairing import Pairing
from batteries.backends.base import Backend, RunStopped
from batteries.backends.progress import Progress
from batteries.backends.runner import fill
from batteries.base.errors import BadInput
from batteries.data.answers import Run, RunBuilder
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.pattern import levels_of
from batteries.engine.study import Study


@dataclass(frozen=True)
class Repeated:
    """A sample of a run, paired with its new answers."""

    pairing: Pairing
    shuffled: bool
    #: Why some of the sample was not asked, if so.
    stopped: str | None


def repeat_sample(study: Study, backend: Backend, size: int, *, shuffle: bool = False) -> Repeated:
    """Ask a random sample again, through a backend with no cache. What was answered before a stop is still compared."""
    if levels_of(study.battery)[0].detached:
        raise BadInput("This battery makes several requests for a record. Run it with --no-cache, and compare the two.")
    stops: list[RunStopped] = []

    def ask(battery: Battery, records: Records) -> Run:
        builder = RunBuilder(battery)
        try:
            for _ in fill(builder, battery, records, backend, Progress(len(records))):
                pass
        except RunStopped as stop:
            stops.append(stop)
        run = builder.build(records)
        if stops and not run.sources:
            raise stops[0]
        return run

    pairing = noise.ask_again(study, ask, size, shuffle=shuffle)
    return Repeated(pairing, shuffle, str(stops[0]) if stops else None)
