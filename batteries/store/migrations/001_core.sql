-- Large tables have no keys: an index would multiply their size and the time to fill them.

CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE battery_versions (
    battery TEXT NOT NULL,
    version INTEGER NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    change TEXT NOT NULL,
    saved_at TIMESTAMP NOT NULL,
    PRIMARY KEY (battery, version)
);

CREATE TABLE threshold_settings (
    battery TEXT NOT NULL,
    name TEXT NOT NULL,
    thresholds TEXT NOT NULL,
    saved_at TIMESTAMP NOT NULL,
    PRIMARY KEY (battery, name)
);

CREATE TABLE record_sets (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    size BIGINT NOT NULL,
    fields TEXT[] NOT NULL,
    -- Each label column's distinct values, so that labels can be bound without reading the records.
    label_values TEXT NOT NULL,
    -- Goes up whenever labels or their provenance change.
    revision INTEGER NOT NULL,
    saved_at TIMESTAMP NOT NULL
);

CREATE TABLE records (
    record_set TEXT NOT NULL,
    row BIGINT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    expect TEXT NOT NULL,
    meta TEXT NOT NULL,
    provenance TEXT NOT NULL
);

CREATE TABLE label_bindings (
    battery TEXT NOT NULL,
    record_set TEXT NOT NULL,
    bindings TEXT NOT NULL,
    PRIMARY KEY (battery, record_set)
);

CREATE TABLE scripts (
    id TEXT PRIMARY KEY,
    battery TEXT NOT NULL,
    name TEXT NOT NULL,
    stamps TEXT NOT NULL,
    saved_at TIMESTAMP NOT NULL
);

CREATE TABLE script_lines (script TEXT NOT NULL, row BIGINT NOT NULL, line TEXT NOT NULL);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    battery TEXT NOT NULL,
    version INTEGER NOT NULL,
    record_set TEXT NOT NULL,
    backend TEXT NOT NULL,
    -- Goes up whenever replies are added.
    revision INTEGER NOT NULL,
    started_at TIMESTAMP NOT NULL
);

CREATE TABLE replies (
    run TEXT NOT NULL,
    row BIGINT NOT NULL,
    backend TEXT NOT NULL,
    model TEXT NOT NULL,
    answered BOOLEAN NOT NULL,
    error TEXT,
    input_tokens BIGINT,
    output_tokens BIGINT,
    seconds DOUBLE,
    request_id TEXT,
    body TEXT
);

CREATE TABLE answers (
    run TEXT NOT NULL,
    row BIGINT NOT NULL,
    question TEXT NOT NULL,
    -- The value, the confidence, then each option's probability. Null marks an answer to other wording.
    numbers DOUBLE[]
);
