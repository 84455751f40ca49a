"""Starting Streamlit's server so that the first page comes soon."""

import gc
import os
from contextlib import suppress
from importlib import import_module
from threading import Thread


def serve(arguments: list[str]) -> None:
    """Run a Streamlit command until the server is stopped."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding them reads every installed package
    gc.disable()  # imports make many objects and no garbage
    from streamlit.web import cli

    _skip_searches()
    preloading = Thread(target=_preload, name="preload")
    preloading.start()
    try:
        cli.main(arguments, prog_name="streamlit", standalone_mode=False)
    finally:
        preloading.join()


def _preload() -> None:
    try:
        import_module("batteries.workflows.preload")
    finally:
        gc.freeze()
        gc.enable()


def _skip_searches() -> None:
    """Spare Streamlit two searches that can find nothing here. A release that moves them only starts slower."""
    with suppress(ImportError):
        from streamlit import delta_generator
        from streamlit.components.v2.component_manager import BidiComponentManager

        # Through every installed package for components, and through every module for signs of an interactive prompt.
        BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]
        delta_generator._use_warning_has_been_displayed = True
