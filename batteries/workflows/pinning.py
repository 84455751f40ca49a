"""What a run shows about the model to ship: the version to pin, or why there is none."""

from collections.abc import Collection

from batteries.data.answers import LIVE, Source, measured_model, models_of
from batteries.data.request import model_for
from batteries.design.battery import Battery
from batteries.design.models import is_alias


def version_to_pin(battery: Battery, sources: Collection[Source]) -> str | None:
    """Name the version that gave all the answers and can be asked for, unless the battery names it already."""
    model = measured_model(battery, sources)
    return None if model == battery.model else model


def model_warning(battery: Battery, sources: Collection[Source]) -> str | None:
    """Say why a battery, as it stands, may not ship the model that gave these answers."""
    models, asked = sorted(models_of(sources)), model_for(battery)
    if len(models) > 1:
        return f"More than one model answered ({', '.join(models)}), so these answers should not be measured together."
    if not any(source.backend == LIVE and source.model for source in sources):
        return None
    if version := version_to_pin(battery, sources):
        return f"Name {version} as the battery's model to keep shipping what you measured."
    if is_alias(models[0]):
        return (
            f"The server answered as {models[0]}, an alias: it names no version, so the model behind it can change "
            "without notice. Its answers are not reused once a run is finished."
        )
    if is_alias(asked):
        return (
            f"{asked} is an alias, and can move. The server answered as {models[0]}; "
            "if it can be asked for that name, make it the battery's model."
        )
    return None
