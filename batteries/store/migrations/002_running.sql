-- The endpoint or script that answers a run, the job that may write to it, and why it stopped short.
ALTER TABLE runs ADD COLUMN place TEXT;
ALTER TABLE runs ADD COLUMN job TEXT;
ALTER TABLE runs ADD COLUMN stopped TEXT;

-- Script lines hold records' text, so they are deleted with the set that they were loaded for.
ALTER TABLE script_lines ADD COLUMN record_set TEXT;

CREATE TABLE cache (
    -- The set whose run paid for the answer. Null for the command line, whose records are not in the workspace.
    record_set TEXT,
    place TEXT NOT NULL,
    -- The version that answered, never an alias.
    model TEXT NOT NULL,
    -- A hash of the state and the question. There is no index: a run looks up all its keys in one scan.
    key UBIGINT NOT NULL,
    numbers DOUBLE[] NOT NULL
);

-- The version that each model name last stood for.
CREATE TABLE model_versions (place TEXT NOT NULL, name TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY (place, name));
