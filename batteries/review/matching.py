"""Whether a battery still sends and decides as an experiment's does."""

from batteries.analysis.differences import BEHAVIOUR, differences
from batteries.design.battery import Battery
from batteries.review.experiment import Experiment


def departures(experiment: Experiment, battery: Battery) -> list[str]:
    """Say in a sentence each how a battery's requests or outcomes differ from the experiment's.

    What only scoring or readers need does not count, since a module may say it in comments or not at all.
    """
    frozen = experiment.battery
    # Shipped code may ask for the frozen model, or pin the version that answered.
    model = battery.model if battery.model == frozen.model else experiment.model
    # A module that was written by hand does not declare its state.
    fields = frozen.fields if frozen.fields and battery.fields else battery.fields
    found = differences(frozen.replace(model=model, fields=fields).canonical, battery.canonical)
    return list(dict.fromkeys(each.sentence for each in found if each.kind in BEHAVIOUR))
