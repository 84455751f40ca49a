-- The set's revision at which a record's labels or provenance last changed, so that a reader can catch up.
ALTER TABLE records ADD COLUMN revised INTEGER DEFAULT 0;
-- Hashes that a record shares with its duplicates, and with those and the turns of its conversation.
ALTER TABLE records ADD COLUMN twin UBIGINT DEFAULT 0;
ALTER TABLE records ADD COLUMN family UBIGINT DEFAULT 0;

-- The fingerprint of the battery's wording and rules when it was last saved.
ALTER TABLE label_bindings ADD COLUMN design TEXT;

-- Each record as it was before an edit of its labels. One edit may cover several records.
CREATE TABLE label_edits (
    record_set TEXT NOT NULL,
    revision INTEGER NOT NULL,
    row BIGINT NOT NULL,
    expect TEXT NOT NULL,
    provenance TEXT NOT NULL
);
