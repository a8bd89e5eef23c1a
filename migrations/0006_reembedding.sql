-- With its prefixes, a model's record is all that a service needs to load it.
ALTER TABLE embedding_models ADD query_prefix text, ADD document_prefix text;

-- A re-embedding finds the users of every project who are on another model.
CREATE INDEX users_by_model ON users (model_id, project_id);
CREATE POLICY system ON users FOR SELECT TO keepsake_system USING (true);
GRANT SELECT (project_id, user_id, model_id) ON users TO keepsake_system;
