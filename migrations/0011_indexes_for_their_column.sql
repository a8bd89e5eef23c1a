-- The planner expects a few rows of a user, so it would look up a primary key in any smaller index
-- that starts with the user, by reading all of that user's. Each condition here always holds, but
-- only a query on the index's own column proves it.
DROP INDEX provenance_by_source, documents_by_revision, large_keywords_by_time;
CREATE INDEX provenance_by_source ON provenance (project_id, user_id, source_id)
    WHERE source_id IS NOT NULL;
CREATE INDEX documents_by_revision ON documents (project_id, user_id, revision)
    WHERE revision IS NOT NULL;
CREATE INDEX large_keywords_by_time ON large_keywords (project_id, user_id, said_at)
    WHERE said_at IS NOT NULL;
