-- How a record was chosen, if it joined its set later: 'random' or 'picked'.
ALTER TABLE records ADD COLUMN added_as TEXT;

-- Records and labels that were added to a set together. The id is also that of the edit of their labels.
CREATE TABLE additions (
    id TEXT PRIMARY KEY,
    record_set TEXT NOT NULL,
    name TEXT NOT NULL,
    -- The set's size before it, which is the row of its first record.
    first_row BIGINT NOT NULL,
    records BIGINT NOT NULL,
    labels BIGINT NOT NULL,
    chosen TEXT NOT NULL,
    -- The batch that it brought back, if any.
    batch TEXT,
    added_at TIMESTAMP NOT NULL
);

-- Records that were handed to somebody to label.
CREATE TABLE batches (
    id TEXT PRIMARY KEY,
    record_set TEXT NOT NULL,
    -- In the order in which they were drawn.
    rows BIGINT[] NOT NULL,
    chosen TEXT NOT NULL,
    -- What the spreadsheet's columns and options stand for, as in `label_bindings`.
    bindings TEXT NOT NULL,
    -- The rows that are marked as passed over because they came back without a label.
    skipped BIGINT[] NOT NULL
);
