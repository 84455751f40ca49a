-- What later attempts need to know of one, so that all share one risk. Those made by 0.2.0 have none of it.
ALTER TABLE attempts ADD COLUMN record_set TEXT;
-- JSON: the attempt's series, size, design, source and kept thresholds.
ALTER TABLE attempts ADD COLUMN look TEXT;
-- Hashes of the texts whose labels were used, eight bytes each.
ALTER TABLE attempts ADD COLUMN texts BLOB;
-- A bit for each label that there was, so that adding others leaves a certificate standing.
ALTER TABLE attempts ADD COLUMN labelled BLOB;
-- JSON: why it failed, and the advice.
ALTER TABLE attempts ADD COLUMN shortfall TEXT;
