"""The workspace: one DuckDB file that holds batteries, records, runs and experiments."""
