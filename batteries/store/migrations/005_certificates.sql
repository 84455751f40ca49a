-- Every attempt at a certificate that tested labels, failed ones included.
CREATE TABLE attempts (
    -- Empty for an attempt made on the command line.
    battery TEXT NOT NULL,
    decision TEXT NOT NULL,
    decision_name TEXT NOT NULL,
    -- Fingerprints: of the records, and of all that decides the result, so that a mere repeat counts once.
    records TEXT NOT NULL,
    test TEXT NOT NULL,
    limits TEXT NOT NULL,
    certificate TEXT,
    made_at TIMESTAMP NOT NULL
);
