"""Experiments, and what people see of them outside the app: the reviewer's page, a summary and a check."""
