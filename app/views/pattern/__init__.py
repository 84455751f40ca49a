"""The Pattern page. Each pattern has a package of its name here, with a `draw()` for the page."""

from importlib import import_module

from batteries.engine.study import Study


def draw_chained_record(study: Study, row: int) -> None:
    """Show a record that takes several requests, as its pattern does."""
    assert study.battery.pattern
    import_module(f"{__name__}.{study.battery.pattern.kind}").draw_record(study, row)
