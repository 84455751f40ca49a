"""Design, measure and ship batteries of typed questions. These names are the Python API, loaded on first use."""

from importlib import import_module

TYPE_CHECKING = False  # type checkers take this as true; importing typing would slow every command's start

__all__ = [
    "BadInput",
    "BatteriesError",
    "check",
    "export",
    "improve",
    "load_battery",
    "load_records",
    "load_run",
    "plan",
    "report",
    "run",
    "save_battery",
    "save_run",
    "tune",
]

if TYPE_CHECKING:
    from batteries.api import check, export, improve, load_records, plan, report, run, save_battery, save_run, tune
    from batteries.base.errors import BadInput, BatteriesError
    from batteries.formats.load import load_battery
    from batteries.workflows.study import load_run
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'batteries' has no attribute '{name}'")
        homes = (
            import_module(f"batteries.{home}") for home in ("base.errors", "workflows.study", "formats.load", "api")
        )
        return next(getattr(home, name) for home in homes if hasattr(home, name))
