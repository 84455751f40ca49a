-- An experiment's life in production. Each table's rows go with the experiment that they name.
CREATE TABLE monitors (
    experiment TEXT PRIMARY KEY,
    -- JSON: the experiment's battery and counts.
    reference TEXT NOT NULL,
    added_at TIMESTAMP NOT NULL,
    -- The verdict and its reason, or NULL if something has changed since.
    state TEXT,
    reason TEXT
);
-- How far each file has been read. A file is known by a hash of its first line.
CREATE TABLE monitor_files (
    experiment TEXT NOT NULL,
    opening TEXT NOT NULL,
    bookmark TEXT NOT NULL
);
-- Two hashes of every line, by which it and its copies are known again.
CREATE TABLE monitor_lines (
    experiment TEXT NOT NULL,
    period TEXT NOT NULL,
    key UBIGINT NOT NULL,
    twin UBIGINT NOT NULL
);
-- A row for each period: JSON of its counts.
CREATE TABLE monitor_periods (
    experiment TEXT NOT NULL,
    period TEXT NOT NULL,
    counts TEXT NOT NULL
);
-- The few records that are kept whole.
CREATE TABLE monitor_records (
    experiment TEXT NOT NULL,
    period TEXT NOT NULL,
    lot UBIGINT NOT NULL,
    twin UBIGINT NOT NULL,
    line TEXT NOT NULL,
    position INTEGER NOT NULL,
    tags TEXT[] NOT NULL,
    sampled BOOLEAN NOT NULL,
    auditable BOOLEAN NOT NULL,
    -- Its place in the audit, from 0, once it has been drawn.
    draw INTEGER
);
-- Every label that was given in the audit. A later one replaces an earlier, and an undone one is ignored.
CREATE TABLE audit_labels (
    experiment TEXT NOT NULL,
    id TEXT NOT NULL,
    number INTEGER NOT NULL,
    draw INTEGER NOT NULL,
    subject TEXT NOT NULL,
    member TEXT,
    undone BOOLEAN NOT NULL
);
