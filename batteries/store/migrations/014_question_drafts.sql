CREATE TABLE question_drafts (
    id TEXT PRIMARY KEY,
    battery TEXT NOT NULL,
    question TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Two questions, as JSON: the battery's wording that the draft's changes were made to, and the result.
    base TEXT NOT NULL,
    body TEXT NOT NULL,
    note TEXT NOT NULL,
    started_at TIMESTAMP NOT NULL
);
