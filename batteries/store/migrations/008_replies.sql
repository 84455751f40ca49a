-- The server that gave a reply. Empty for TypeSafe's own, and where none is known.
ALTER TABLE replies ADD COLUMN endpoint TEXT DEFAULT '';
-- A sentence on what the model left unread. A local reply had it in its body, as numbers.
ALTER TABLE replies ADD COLUMN truncation TEXT;

UPDATE replies SET endpoint = runs.place FROM runs
WHERE runs.id = replies.run AND replies.backend = 'live' AND runs.backend = 'live'
    AND runs.place <> 'https://api.typesafe.ai';

UPDATE replies SET truncation = 'The model read only ' || concat_ws(
    ', and ',
    CASE WHEN (body ->> '$.cut.read')::BIGINT < (body ->> '$.cut.characters')::BIGINT THEN format(
        'the first {:,} of {:,} characters', (body ->> '$.cut.read')::BIGINT, (body ->> '$.cut.characters')::BIGINT
    ) END,
    'the start of the wording of ' || nullif(array_to_string(body ->> '$.cut.wording[*]', ', '), '')
) || '.'
WHERE backend = 'local' AND body NOT NULL;
