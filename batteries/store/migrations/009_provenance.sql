-- Whether a record's labels are hidden. Null if it has none, or nothing says.
ALTER TABLE records ADD COLUMN sealed BOOLEAN;
-- The fingerprint of the wording and rules under which they were first in view, or 'earlier'. Null if they never were.
ALTER TABLE records ADD COLUMN seen TEXT;
-- How each label was chosen. Null if all came with the record.
ALTER TABLE records ADD COLUMN chosen MAP(TEXT, TEXT);
-- Whether the random queue left the record out, and the column within whose slice its labels were drawn.
ALTER TABLE records ADD COLUMN passed_over BOOLEAN DEFAULT false;
ALTER TABLE records ADD COLUMN drawn_within TEXT;

-- An edit was kept as the whole record before it. What it changed shows against the next edit's, or the record itself.
CREATE TEMPORARY TABLE steps AS
SELECT record_set, e.revision, row,
    (e.provenance -> '$.sealed')::BOOLEAN AS sealed,
    e.expect::JSON AS labels,
    coalesce(lead(e.expect) OVER in_order, r.expect)::JSON AS next_labels,
    (e.provenance -> '$.chosen')::MAP(TEXT, TEXT) AS chosen,
    (coalesce(lead(e.provenance) OVER in_order, r.provenance) -> '$.chosen')::MAP(TEXT, TEXT) AS next_chosen
FROM label_edits e JOIN records r USING (record_set, row)
WINDOW in_order AS (PARTITION BY record_set, row ORDER BY e.revision);

DROP TABLE label_edits;

-- Each label as it was before an edit. One edit may cover several labels.
CREATE TABLE label_edits (
    record_set TEXT NOT NULL,
    -- An edit is made once, however often it is asked for.
    edit TEXT NOT NULL,
    revision INTEGER NOT NULL,
    undone BOOLEAN NOT NULL,
    row BIGINT NOT NULL,
    -- The key in `expect`, and for the label of one item, the key within that.
    name TEXT NOT NULL,
    item TEXT,
    -- As JSON. Null if there was none.
    label TEXT,
    chosen TEXT,
    sealed BOOLEAN
);

INSERT INTO label_edits
SELECT record_set, revision::TEXT, revision, false, row, name, NULL, labels -> pointer, chosen[name], sealed
FROM (
    SELECT *, '/' || replace(replace(name, '~', '~0'), '/', '~1') AS pointer
    FROM steps, unnest(list_distinct(json_keys(labels) || json_keys(next_labels))) AS names(name)
)
WHERE (labels -> pointer) IS DISTINCT FROM (next_labels -> pointer) OR chosen[name] IS DISTINCT FROM next_chosen[name];

DROP TABLE steps;

UPDATE records SET chosen = (provenance -> '$.chosen')::MAP(TEXT, TEXT)
WHERE len(json_keys(provenance, '$.chosen')) > 0;

-- The column `provenance` keeps the keys that are the user's own.
UPDATE records SET
    sealed = (provenance -> '$.sealed')::BOOLEAN,
    seen = provenance ->> '$.seen',
    provenance = json_merge_patch(provenance, '{"sealed": null, "seen": null, "chosen": null}')
WHERE provenance != '{}';

-- Open labels count as seen once a battery uses their set. Where a key of the user's own was mistaken for `seen` or
-- `sealed`, that was not noted, and the wording may have been fitted to them since.
UPDATE records SET sealed = false, seen = 'earlier'
WHERE provenance != '{}' AND expect != '{}' AND sealed IS NOT TRUE AND seen IS NULL
    AND record_set IN (SELECT record_set FROM label_bindings);
