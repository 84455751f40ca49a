"""Imports what the app's first page needs, which `batteries app` does in a thread while the browser loads.

The app imports this module before any other, and so waits here for that thread. Two threads that import the same
packages at once could each be given a module that is half made.
"""

import pyarrow as pa

import batteries.workflows.accuracy
import batteries.workflows.editing
import batteries.workflows.jobs
import batteries.workflows.progress
import batteries.workflows.samples  # noqa: F401

pa.array([])  # Arrow imports pandas, which Streamlit installs, for its first array
