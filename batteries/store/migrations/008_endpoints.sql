-- The server that gave a reply. Empty for TypeSafe's own, and where none is known.
ALTER TABLE replies ADD COLUMN endpoint TEXT DEFAULT '';

UPDATE replies SET endpoint = runs.place FROM runs
WHERE runs.id = replies.run AND replies.backend = 'live' AND runs.backend = 'live'
    AND runs.place <> 'https://api.typesafe.ai';
