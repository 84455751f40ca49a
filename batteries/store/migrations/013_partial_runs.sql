ALTER TABLE runs ADD COLUMN name TEXT;

-- For a run of only some of its set: how they were chosen, in words, and their rows.
ALTER TABLE runs ADD COLUMN scope TEXT;
ALTER TABLE runs ADD COLUMN scope_rows INTEGER[];
