-- The user's memories up to this seq have been searched for duplicates.
ALTER TABLE users ADD COLUMN deduplicated_seq bigint NOT NULL DEFAULT 0;

-- A job to summarise the session has been queued.
ALTER TABLE sessions ADD COLUMN summarised boolean NOT NULL DEFAULT false;
CREATE INDEX sessions_to_summarise ON sessions (project_id, written_at) WHERE NOT summarised;
