-- The level of an experiment that is about one level of its battery, such as Items. Empty for any other.
ALTER TABLE experiments ADD COLUMN level TEXT DEFAULT '';
UPDATE experiments SET level = coalesce(json_extract_string(body, '$.battery.pattern.spec.level'), '');

-- The address of the server behind each of its sources, which the body leaves out since it may be private.
ALTER TABLE experiments ADD COLUMN endpoints TEXT[] DEFAULT [];
