-- A collection too large for a gateway's memory is mirrored into the tables here, which carry the
-- HNSW and GIN indexes. Other collections have no rows in them, so their writes pay for neither.

ALTER TABLE users
    -- The vectors of the user's model.
    ADD passages integer NOT NULL DEFAULT 0,
    -- Writes are mirrored unless it is small, and searches use the mirror only when it is large.
    ADD tier text NOT NULL DEFAULT 'small' CHECK (tier IN ('small', 'growing', 'large', 'shrinking')),
    -- While growing: the last item that was mirrored.
    ADD mirrored_to uuid;

CREATE FUNCTION count_passages() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE users u SET passages = passages + CASE TG_OP WHEN 'INSERT' THEN c.count ELSE -c.count END
    FROM (SELECT project_id, user_id, model_id, count(*) FROM changed GROUP BY 1, 2, 3) c
    WHERE (u.project_id, u.user_id, u.model_id) = (c.project_id, c.user_id, c.model_id);
    RETURN NULL;
END $$;
CREATE TRIGGER passages_added AFTER INSERT ON vectors REFERENCING NEW TABLE changed
    EXECUTE FUNCTION count_passages();
CREATE TRIGGER passages_removed AFTER DELETE ON vectors REFERENCING OLD TABLE changed
    EXECUTE FUNCTION count_passages();

CREATE FUNCTION recount_passages() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    SELECT count(*) INTO NEW.passages FROM vectors
    WHERE (project_id, user_id, model_id) = (NEW.project_id, NEW.user_id, NEW.model_id);
    RETURN NEW;
END $$;
CREATE TRIGGER model_changed BEFORE UPDATE OF model_id ON users FOR EACH ROW
    EXECUTE FUNCTION recount_passages();
UPDATE users SET model_id = model_id;

CREATE TABLE large_vectors (
    project_id uuid NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    item_id uuid NOT NULL,
    model_id smallint NOT NULL,
    start_byte integer NOT NULL,
    -- The first 4,000 dimensions, which is all that HNSW takes.
    embedding halfvec STORAGE MAIN NOT NULL,
    PRIMARY KEY (project_id, user_id, item_id, model_id, start_byte),
    FOREIGN KEY (project_id, user_id, item_id, model_id, start_byte) REFERENCES vectors ON DELETE CASCADE
);

-- One index for each model, whatever the number of tenants. It runs as the schema's owner, since
-- the services may not make indexes.
CREATE FUNCTION index_model() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format(
        'CREATE INDEX IF NOT EXISTS large_vectors_of_model_%1$s ON %3$I.large_vectors
         USING hnsw ((embedding::%4$s.halfvec(%2$s)) %4$s.halfvec_ip_ops) WHERE model_id = %1$s',
        NEW.id, least(NEW.dimensions, 4000), TG_TABLE_SCHEMA,
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'));
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION index_model FROM PUBLIC;
CREATE TRIGGER model_added AFTER INSERT OR UPDATE OF dimensions ON embedding_models FOR EACH ROW
    EXECUTE FUNCTION index_model();
UPDATE embedding_models SET dimensions = dimensions;

-- A row for each passage of an item that is in sight.
CREATE TABLE large_keywords (
    project_id uuid NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    item_id uuid NOT NULL,
    start_byte integer NOT NULL,
    -- Lexemes, repeats included.
    length integer NOT NULL,
    said_at timestamptz NOT NULL,
    -- Each starts with a tag of its collection, so that no search reads another's postings.
    lexemes tsvector NOT NULL,
    PRIMARY KEY (project_id, user_id, item_id, start_byte),
    FOREIGN KEY (project_id, user_id, item_id) REFERENCES items ON DELETE CASCADE
);
-- Every search reads all of the pending list.
CREATE INDEX large_keywords_by_lexeme ON large_keywords USING gin (lexemes)
    WITH (gin_pending_list_limit = 128);
CREATE INDEX large_keywords_by_time ON large_keywords (project_id, user_id, said_at);

-- @@ is not leakproof, so under row-level security it cannot use an index. This view runs as the
-- table's owner and keeps to the project itself, in a form that leaves GIN as the only way in.
CREATE VIEW searchable_keywords AS
    SELECT * FROM large_keywords WHERE project_id IS NOT DISTINCT FROM (SELECT current_project());
GRANT SELECT ON searchable_keywords TO keepsake_tenant;

-- How many passages hold each lexeme. The empty lexeme counts them all.
CREATE TABLE large_lexemes (
    project_id uuid NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    lexeme text COLLATE "C" NOT NULL,
    passages integer NOT NULL,
    -- The sum of those passages' lengths.
    length bigint NOT NULL,
    PRIMARY KEY (project_id, user_id, lexeme)
) WITH (fillfactor = 70);

CREATE FUNCTION count_lexemes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
    unused tid[];
BEGIN
    WITH counted AS (
        INSERT INTO large_lexemes AS l
        SELECT project_id, user_id, lexeme, sign * count(*), sign * sum(length)
        FROM changed, unnest(tsvector_to_array(lexemes) || ''::text) lexeme GROUP BY 1, 2, 3
        ON CONFLICT (project_id, user_id, lexeme) DO UPDATE
            SET passages = l.passages + excluded.passages, length = l.length + excluded.length
        RETURNING ctid AS place, passages)
    SELECT array_agg(place) INTO unused FROM counted WHERE passages <= 0;
    IF unused IS NOT NULL THEN
        DELETE FROM large_lexemes WHERE ctid = ANY(unused);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER lexemes_added AFTER INSERT ON large_keywords REFERENCING NEW TABLE changed
    EXECUTE FUNCTION count_lexemes();
CREATE TRIGGER lexemes_removed AFTER DELETE ON large_keywords REFERENCING OLD TABLE changed
    EXECUTE FUNCTION count_lexemes();

CREATE INDEX memories_standing ON items (project_id, user_id) WHERE standing;

CALL isolate('large_vectors');
CALL isolate('large_keywords');
CALL isolate('large_lexemes');
