"""The evaluator, studies and their levels, and the protocol that a pattern implements."""
