"""Batteries as Python: `read` parses a module without running it, and `write` prints one."""
