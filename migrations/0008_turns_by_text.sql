-- Finds the stored copies of a history that an app resends. Only a query on the digest proves the
-- second condition, so the planner uses this index for nothing else.
CREATE INDEX turns_by_text ON items (project_id, user_id, md5(text), seq)
    WHERE kind = 'turn' AND md5(text) IS NOT NULL;
