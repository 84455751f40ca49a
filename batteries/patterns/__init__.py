"""Starting points for other jobs than triage. Each builds an ordinary battery, and adds only what is its own."""

KINDS = ("dispatch", "context", "sift", "step")
