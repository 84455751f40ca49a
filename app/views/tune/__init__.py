"""The parts of the page that tunes and certifies thresholds."""
