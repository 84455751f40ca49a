"""Batteries as Python: `read.read_module(text)` imports one, and `write.write_module(battery)` exports one."""
