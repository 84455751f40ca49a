"""Searching a decision's thresholds together, and certifying the result. See docs/statistics.md."""
