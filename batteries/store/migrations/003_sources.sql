-- The Python module that a battery was imported from, so that tuned thresholds can go back as a diff.
CREATE TABLE battery_sources (battery TEXT PRIMARY KEY, file_name TEXT NOT NULL, text TEXT NOT NULL);
