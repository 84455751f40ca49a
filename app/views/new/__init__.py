"""The ways to start a battery."""
