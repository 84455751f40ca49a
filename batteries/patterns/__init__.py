"""Starting points for other jobs than triage. Each builds an ordinary battery, and adds only what is its own.

    battery = pattern("dispatch").read(Path("tools.py").read_bytes(), "Tools").battery
    print(pattern_of(battery).module(battery, ""))

Both functions are in `batteries.engine.pattern`. A pattern's package is imported by its own page alone.
"""

KINDS = ("dispatch", "context", "sift", "step")
