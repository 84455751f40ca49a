"""The Labels page. It chooses a queue, and hands its rows to `ui.labeller`."""
