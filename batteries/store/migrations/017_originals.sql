-- What it takes to follow a battery's file: its name in the code, the files beside it, where it lies if that is known,
-- and the battery that it last gave, from which the edits on either side are told.
ALTER TABLE battery_sources ADD COLUMN identifier TEXT;
ALTER TABLE battery_sources ADD COLUMN beside TEXT;
ALTER TABLE battery_sources ADD COLUMN path TEXT;
ALTER TABLE battery_sources ADD COLUMN common TEXT;
