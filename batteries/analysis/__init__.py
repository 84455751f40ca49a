"""Measuring a run: right and wrong, metrics, comparison and tuning."""
