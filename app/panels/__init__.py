"""The parts of the larger views."""
