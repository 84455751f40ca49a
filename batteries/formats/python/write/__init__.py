"""A battery as Python that runs without this project.

    text = write_module(battery)                # for the Flyte plugin

    module = sdk_module(battery)                # for the SDK alone, and open to more code
    test = module.printer("item").condition(condition)
    module.add([f"def {module.names.take('keep')}(item: Any) -> bool:", *bare("return ", test, depth=1)], "typing.Any")
    text = module.text()

`names` says what each part is called, and users' text enters code only through `layout`. Fixed code is in `carried`
and `templates`.
"""

from collections.abc import Sequence

from batteries.design.battery import Battery
from batteries.formats.python.write.plugin import plugin_module


def write_module(battery: Battery, remarks: Sequence[str] = ()) -> str:
    """Write the module for the Flyte plugin. A question that the plugin cannot send raises BadInput."""
    return plugin_module(battery, remarks).text()
