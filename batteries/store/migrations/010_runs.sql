-- Paid answers that cannot be cached. They serve only to resume or retry their run.
CREATE TABLE journal (
    -- The set whose run paid for them. Null for the command line and the API.
    record_set TEXT,
    place TEXT NOT NULL,
    -- A hash of the whole request.
    key UBIGINT NOT NULL,
    backend TEXT NOT NULL,
    model TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    answers DOUBLE[][] NOT NULL,
    truncation TEXT,
    expires_at TIMESTAMP NOT NULL
);

-- The wording that a recording without fingerprints is taken to answer.
CREATE TABLE recording_ties (
    -- A short hash for each of its first lines, or "file:" and the hash by which release 0.2.0 knew the file.
    known_by TEXT PRIMARY KEY,
    -- A fingerprint for each question key, as JSON.
    ties TEXT NOT NULL,
    saved_at TIMESTAMP NOT NULL
);

-- What became of the record: 0 answered, 1 partly answered, 2 stale, 3 unanswered, 4 failed.
ALTER TABLE replies ADD COLUMN result TINYINT DEFAULT 0;

UPDATE replies SET result = 3 WHERE NOT answered;

UPDATE replies SET result = CASE WHEN short.stale THEN 2 ELSE 1 END
FROM (
    SELECT run, row, bool_or(numbers IS NULL) AS stale
    FROM answers JOIN (
        SELECT runs.id AS run, json_array_length(body, '$.questions') AS questions
        FROM runs JOIN battery_versions USING (battery, version)
    ) USING (run)
    GROUP BY run, row, questions HAVING count(numbers) < questions
) AS short
WHERE short.run = replies.run AND short.row = replies.row AND (short.stale OR replies.stages IS NULL);

UPDATE replies SET result = 4 WHERE error NOT NULL;
