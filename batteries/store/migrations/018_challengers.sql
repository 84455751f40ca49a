-- The model that a run asks for, if not the one that its battery version names.
ALTER TABLE runs ADD COLUMN asked_model TEXT;

-- A challenger is no run of the battery's until it is promoted.
ALTER TABLE runs ADD COLUMN is_challenger BOOLEAN DEFAULT false;
