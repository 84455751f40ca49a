"""The field for a battery's model."""

from batteries.data.request import model_for
from batteries.design.battery import Battery
from ui import fields
from ui.text import plain


def draw(battery: Battery, more_help: str = "") -> None:
    fields.text(
        "Model",
        battery.model or "",
        lambda battery, typed: battery.replace(model=typed.strip() or None),
        key="model",
        placeholder=model_for(battery),
        help=plain(
            f"Any name that the endpoint knows. Prefer a version: an alias such as jev-latest moves.{more_help}"
        ),
    )
