-- An experiment holds its own copy of answers and labels, so nothing that happens to a run or a set changes it.
CREATE TABLE experiments (
    fingerprint TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    battery TEXT NOT NULL,
    version INTEGER NOT NULL,
    -- The body has text of this set's records, so it goes when the set does.
    record_set TEXT NOT NULL,
    run TEXT NOT NULL,
    body TEXT NOT NULL,
    saved_at TIMESTAMP NOT NULL
);

CREATE TABLE verdicts (experiment TEXT NOT NULL, body TEXT NOT NULL);
