"""A battery as Python that runs without this project."""

from collections.abc import Sequence

from batteries.design.battery import Battery
from batteries.formats.python.write.plugin import plugin_module


def write_module(battery: Battery, remarks: Sequence[str] = ()) -> str:
    """The module for the Flyte plugin. A question that the plugin cannot send raises BadInput."""
    return plugin_module(battery, remarks).text()
