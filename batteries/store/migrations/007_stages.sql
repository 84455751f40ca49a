-- A record's further requests and their answers, as in a recording. They hold its text, and go with the run.
ALTER TABLE replies ADD COLUMN stages TEXT;
