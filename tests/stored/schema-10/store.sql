--
-- PostgreSQL database dump
--

\restrict yOSOnOAEGKyOqQZ3zfeUyFQ3dfMg94qtFJ4eoeG3Lhj3pzvBjHcAb2jWtjHRvWz

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: vector; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;


--
-- Name: EXTENSION vector; Type: COMMENT; Schema: -; Owner: -
--

COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';


--
-- Name: count_lexemes(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.count_lexemes() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: count_passages(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.count_passages() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE users u SET passages = passages + CASE TG_OP WHEN 'INSERT' THEN c.count ELSE -c.count END
    FROM (SELECT project_id, user_id, model_id, count(*) FROM changed GROUP BY 1, 2, 3) c
    WHERE (u.project_id, u.user_id, u.model_id) = (c.project_id, c.user_id, c.model_id);
    RETURN NULL;
END $$;


--
-- Name: current_project(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.current_project() RETURNS uuid
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (NULLIF(current_setting('keepsake.project'::text, true), ''::text))::uuid;


--
-- Name: heads(uuid, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.heads(project uuid, owner text) RETURNS TABLE(user_id text, version bigint, epoch bigint, model_id smallint, lineage bigint, large boolean, passages integer, time_zone text, unextracted uuid[])
    LANGUAGE plpgsql STABLE
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
BEGIN
    PERFORM set_config('role', 'keepsake_tenant', true),
        set_config('keepsake.project', project::text, true);
    RETURN QUERY
    SELECT u.user_id COLLATE "default", u.version, u.epoch, u.model_id, lineage(),
        u.tier = 'large', u.passages, u.time_zone, ARRAY(
        SELECT unnest(item_ids[cardinality(item_ids) - 19:]) FROM (
            SELECT j.item_ids FROM jobs j
            WHERE j.project_id = project AND j.user_id = u.user_id AND j.kind = 'extract'
                AND j.state IN ('queued', 'running')
            ORDER BY j.id DESC LIMIT 4) newest)
    FROM users u WHERE u.project_id = project AND u.user_id IN (owner, '')
        AND (u.user_id = owner OR u.last_active_at IS NOT NULL);
END $$;


--
-- Name: index_model(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.index_model() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
BEGIN
    EXECUTE format(
        'CREATE INDEX IF NOT EXISTS large_vectors_of_model_%1$s ON %3$I.large_vectors
         USING hnsw ((embedding::%4$s.halfvec(%2$s)) %4$s.halfvec_ip_ops) WHERE model_id = %1$s',
        NEW.id, least(NEW.dimensions, 4000), TG_TABLE_SCHEMA,
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'));
    RETURN NULL;
END $_$;


--
-- Name: isolate(regclass); Type: PROCEDURE; Schema: public; Owner: -
--

CREATE PROCEDURE public.isolate(IN relation regclass)
    LANGUAGE plpgsql
    AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', relation);
    EXECUTE format(
        'CREATE POLICY tenant ON %s TO keepsake_tenant USING (project_id = current_project())',
        relation);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO keepsake_tenant', relation);
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: users; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.users (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    version bigint DEFAULT 1 NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    model_id smallint NOT NULL,
    time_zone text,
    last_active_at timestamp with time zone,
    passages integer DEFAULT 0 NOT NULL,
    tier text DEFAULT 'small'::text NOT NULL,
    mirrored_to uuid,
    deduplicated_seq bigint DEFAULT 0 NOT NULL,
    CONSTRAINT users_tier_check CHECK ((tier = ANY (ARRAY['small'::text, 'growing'::text, 'large'::text, 'shrinking'::text])))
);


--
-- Name: lineage(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.lineage() RETURNS bigint
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (((EXTRACT(epoch FROM pg_postmaster_start_time()) * '1000000'::numeric))::bigint + (('public.users'::regclass)::oid)::bigint);


--
-- Name: log_memory_change(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.log_memory_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    memory record := CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
BEGIN
    INSERT INTO changes (project_id, user_id, kind, agent_id, memory_id)
    VALUES (memory.project_id, memory.user_id, TG_ARGV[0],
        CASE WHEN memory.private THEN coalesce(memory.agent_id, '') ELSE '' END, memory.id);
    RETURN NULL;
END $$;


--
-- Name: recount_passages(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.recount_passages() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    SELECT count(*) INTO NEW.passages FROM vectors
    WHERE (project_id, user_id, model_id) = (NEW.project_id, NEW.user_id, NEW.model_id);
    RETURN NEW;
END $$;


--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: api_keys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.api_keys (
    project_id uuid NOT NULL,
    id uuid NOT NULL,
    hash bytea NOT NULL,
    name text NOT NULL,
    access text NOT NULL,
    bound_user_id text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    CONSTRAINT api_keys_access_check CHECK ((access = ANY (ARRAY['read'::text, 'write'::text, 'admin'::text]))),
    CONSTRAINT api_keys_check CHECK (((bound_user_id IS NULL) OR (access <> 'admin'::text)))
);


--
-- Name: changes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.changes (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    kind text NOT NULL,
    agent_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    memory_id uuid,
    key text COLLATE pg_catalog."C",
    version bigint,
    changed_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT changes_kind_check CHECK ((kind = ANY (ARRAY['memory_added'::text, 'memory_changed'::text, 'memory_erased'::text, 'state_set'::text, 'state_deleted'::text, 'state_expired'::text, 'user_erased'::text, 'gap'::text])))
);


--
-- Name: changes_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.changes ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.changes_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: documents; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.documents (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    document_id text NOT NULL COLLATE pg_catalog."C",
    revision uuid NOT NULL,
    title text NOT NULL,
    text text NOT NULL,
    chunking jsonb NOT NULL,
    add_context boolean NOT NULL,
    agent_id text,
    private boolean NOT NULL,
    tags text[] NOT NULL,
    metadata jsonb NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.documents ALTER COLUMN text SET STORAGE EXTERNAL;


--
-- Name: embedding_models; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.embedding_models (
    id smallint NOT NULL,
    name text NOT NULL,
    dimensions integer NOT NULL,
    calibration jsonb NOT NULL,
    query_prefix text,
    document_prefix text
);


--
-- Name: embedding_models_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.embedding_models ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.embedding_models_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: erasures; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.erasures (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    scope text NOT NULL,
    key_id uuid,
    counts jsonb NOT NULL,
    erased_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: installation; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.installation (
    single boolean DEFAULT true NOT NULL,
    writer_token text DEFAULT ((gen_random_uuid())::text || (gen_random_uuid())::text) NOT NULL,
    model_id smallint,
    extracting boolean DEFAULT true NOT NULL,
    maintained_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT installation_single_check CHECK (single)
);


--
-- Name: items; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.items (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    seq bigint NOT NULL,
    version bigint NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    said_at timestamp with time zone NOT NULL,
    recorded_at timestamp with time zone DEFAULT now() NOT NULL,
    agent_id text,
    private boolean DEFAULT false NOT NULL,
    tags text[] DEFAULT '{}'::text[] NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    hidden text,
    hidden_at timestamp with time zone,
    superseded_at timestamp with time zone,
    session_id text COLLATE pg_catalog."C",
    role text,
    speaker text,
    external_id text,
    memory_type text,
    origin text,
    importance real,
    category text,
    standing boolean,
    pinned boolean,
    key text,
    wording bytea,
    affirmed_at timestamp with time zone,
    occurred_on date,
    expires_at timestamp with time zone,
    superseded_by uuid,
    conflicts_with uuid,
    uses integer,
    document_id text COLLATE pg_catalog."C",
    title text,
    headings text[],
    context text,
    ordinal integer,
    section_start integer,
    section_end integer,
    CONSTRAINT items_check CHECK (((kind <> 'turn'::text) OR (num_nulls(session_id, role, speaker) = 0))),
    CONSTRAINT items_check1 CHECK (((kind <> 'memory'::text) OR (num_nulls(memory_type, origin, importance, category, standing, pinned, wording, affirmed_at, uses) = 0))),
    CONSTRAINT items_check2 CHECK (((kind <> 'passage'::text) OR (num_nulls(document_id, title, headings, context) = 0))),
    CONSTRAINT items_hidden_check CHECK ((hidden = ANY (ARRAY['archived'::text, 'withdrawn'::text]))),
    CONSTRAINT items_kind_check CHECK ((kind = ANY (ARRAY['turn'::text, 'memory'::text, 'passage'::text]))),
    CONSTRAINT items_memory_type_check CHECK ((memory_type = ANY (ARRAY['semantic'::text, 'episodic'::text, 'procedural'::text]))),
    CONSTRAINT items_origin_check CHECK ((origin = ANY (ARRAY['backend'::text, 'user'::text, 'assistant'::text, 'tool'::text, 'summary'::text]))),
    CONSTRAINT items_role_check CHECK ((role = ANY (ARRAY['user'::text, 'assistant'::text, 'tool'::text])))
);


--
-- Name: items_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.items ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.items_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    task jsonb NOT NULL,
    kind text GENERATED ALWAYS AS ((task ->> 'kind'::text)) STORED,
    lane text NOT NULL,
    item_ids uuid[] NOT NULL,
    state text NOT NULL,
    run_at timestamp with time zone NOT NULL,
    lease uuid,
    attempts integer DEFAULT 0 NOT NULL,
    strikes integer DEFAULT 0 NOT NULL,
    error text,
    report jsonb DEFAULT '{}'::jsonb NOT NULL,
    traceparent text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT jobs_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'done'::text, 'held'::text, 'dead'::text])))
)
WITH (autovacuum_vacuum_scale_factor='0.02');


--
-- Name: large_keywords; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.large_keywords (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    item_id uuid NOT NULL,
    start_byte integer NOT NULL,
    length integer NOT NULL,
    said_at timestamp with time zone NOT NULL,
    lexemes tsvector NOT NULL
);


--
-- Name: large_lexemes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.large_lexemes (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    lexeme text NOT NULL COLLATE pg_catalog."C",
    passages integer NOT NULL,
    length bigint NOT NULL
)
WITH (fillfactor='70');


--
-- Name: large_vectors; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.large_vectors (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    item_id uuid NOT NULL,
    model_id smallint NOT NULL,
    start_byte integer NOT NULL,
    embedding public.halfvec NOT NULL
);
ALTER TABLE ONLY public.large_vectors ALTER COLUMN embedding SET STORAGE MAIN;


--
-- Name: memory_uses; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.memory_uses (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    item_id uuid NOT NULL,
    count integer NOT NULL,
    last_used_at timestamp with time zone NOT NULL
)
WITH (fillfactor='70');


--
-- Name: projects; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.projects (
    project_id uuid NOT NULL,
    name text NOT NULL,
    settings jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: provenance; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.provenance (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    item_id uuid NOT NULL,
    source_id uuid NOT NULL,
    relation text NOT NULL,
    start_byte integer DEFAULT 0 NOT NULL,
    end_byte integer DEFAULT 0 NOT NULL,
    CONSTRAINT provenance_relation_check CHECK ((relation = ANY (ARRAY['support'::text, 'mention'::text, 'input'::text])))
);


--
-- Name: receipts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.receipts (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    request_hash bytea NOT NULL,
    fingerprint bytea,
    item_ids uuid[] NOT NULL,
    job_ids uuid[] NOT NULL
);


--
-- Name: searchable_keywords; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.searchable_keywords AS
 SELECT project_id,
    user_id,
    item_id,
    start_byte,
    length,
    said_at,
    lexemes
   FROM public.large_keywords
  WHERE (NOT (project_id IS DISTINCT FROM ( SELECT public.current_project() AS current_project)));


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    session_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    last_turn_at timestamp with time zone NOT NULL,
    written_at timestamp with time zone DEFAULT now() NOT NULL,
    summarised boolean DEFAULT false NOT NULL
);


--
-- Name: state; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.state (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    agent_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    latest boolean NOT NULL,
    value text,
    written_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);


--
-- Name: token_usage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.token_usage (
    project_id uuid NOT NULL,
    day date NOT NULL,
    purpose text NOT NULL,
    calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL
);


--
-- Name: vectors; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.vectors (
    project_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    item_id uuid NOT NULL,
    model_id smallint NOT NULL,
    start_byte integer NOT NULL,
    end_byte integer NOT NULL,
    version bigint NOT NULL,
    embedding public.halfvec NOT NULL
);
ALTER TABLE ONLY public.vectors ALTER COLUMN embedding SET STORAGE MAIN;


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	core	2027-01-04 14:15:51.801677+00	t	\\x1e6c0e41c26668d51c1284696ab95042655897dd9b03237f1bd20e4b7f831d5b5620823889cae40b488e841489290b7d	26288689
2	documents	2027-01-04 14:15:51.828379+00	t	\\x92fa2ebd19b1880be14c74976c6ee94fc160051108754fa8fa1bc4a886388e749c759315abe141cab0e3f30597a8fab0	1924699
3	large collections	2027-01-04 14:15:51.830404+00	t	\\x36c3e355ae2548f213a173eb28637d5f9a2a2381032abd004700e3c35659a8755cf719aef42d531df4eb371c6a7a997e	4556332
4	consolidation	2027-01-04 14:15:51.835087+00	t	\\x5d56add8ce136b63459174c5849cc57e5b52d5dab9d5f0c86a5d60a257d78d1f598154e07592212416086d0f2c896224	664851
5	state	2027-01-04 14:15:51.835828+00	t	\\x719452159bd5723ff2d5a987649453c352c3a93e192da2d67c4b5d0658bb73907798c4f3a4ce7feadd0804fcc9606782	2924640
6	reembedding	2027-01-04 14:15:51.838855+00	t	\\xeee45d230f8ae75b38978e5ace92e8661e3b5141b7a133b1e25652097cba42f911a17a783f61240b1704daf5e82b16a7	551592
7	heads	2027-01-04 14:15:51.839491+00	t	\\xff9546504eb27cea28a544f4769e6b6bba4d2e1b1ba4f675df1e2cfd7faf6240827e45960a1e9315179e206ba3a426a5	292256
8	turns by text	2027-01-04 14:15:51.839831+00	t	\\x5da1a47fbb4d7db83d4c024d6ac8263578653620c2faba8fc765fd05dc61e0c877c4284f27c849170bdccedac4a4f673	487177
10	queue history	2027-01-04 14:15:51.840374+00	t	\\x6703474e41791b02ff1fe80fa3a547f30932a3c978cc8d6a8b62338db5fd4f5261b6df5ec9288c6b4a07ee6d10f2572e	469971
\.


--
-- Data for Name: api_keys; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.api_keys (project_id, id, hash, name, access, bound_user_id, created_at, revoked_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	01a2e10e-7b5d-72f7-8282-45f7ab22659e	\\x3bfa77e5b53431a87c242550789f435523519c1e6b86913023114f0aad2c5aac	initial	admin	\N	2027-01-04 14:15:52.41267+00	\N
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.changes (project_id, user_id, seq, kind, agent_id, memory_id, key, version, changed_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887		1	memory_added		01a2e10e-7c81-75cc-a2f7-e5ecb0a13fd8	\N	\N	2027-01-04 14:15:52.707187+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	2	memory_added		01a2e10e-7cdd-75f6-ad99-981f2338f864	\N	\N	2027-01-04 14:15:52.798536+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	3	memory_added		01a2e10e-7ce0-70cf-882c-ea1208928f25	\N	\N	2027-01-04 14:15:52.800826+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	4	memory_changed		01a2e10e-7ce0-70cf-882c-ea1208928f25	\N	\N	2027-01-04 14:15:52.894549+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5	memory_added		01a2e10e-7d5a-71f8-abb8-858426eb5ef4	\N	\N	2027-01-04 14:15:52.923597+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	6	memory_added		01a2e10e-7d78-75f4-8662-5769bdaa05df	\N	\N	2027-01-04 14:15:52.953484+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	7	memory_changed		01a2e10e-7d5a-71f8-abb8-858426eb5ef4	\N	\N	2027-01-04 14:15:52.961364+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	8	memory_added		01a2e10e-7da1-76bd-90f3-5611e8f520a6	\N	\N	2027-01-04 14:15:52.994707+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	9	memory_added	critic	01a2e10e-7dc2-776a-8eda-bf178e1b5c17	\N	\N	2027-01-04 14:15:53.02857+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	10	memory_added		01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	\N	\N	2027-01-04 14:15:53.052682+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	11	memory_added		01a2e10e-7df5-7665-8859-03af9df2a7d8	\N	\N	2027-01-04 14:15:53.077661+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	12	memory_changed		01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	\N	\N	2027-01-04 14:15:53.07874+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	13	memory_changed		01a2e10e-7df5-7665-8859-03af9df2a7d8	\N	\N	2027-01-04 14:15:53.080607+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	14	memory_added		01a2e10e-7e12-77a3-a6b3-95de74a2a7f7	\N	\N	2027-01-04 14:15:53.106814+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	15	memory_changed		01a2e10e-7e12-77a3-a6b3-95de74a2a7f7	\N	\N	2027-01-04 14:15:53.128151+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	16	memory_changed		01a2e10e-7cdd-75f6-ad99-981f2338f864	\N	\N	2027-01-04 14:15:53.162687+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	17	state_set		\N	step	29	2027-01-04 14:15:53.218823+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	18	state_set		\N	step	30	2027-01-04 14:15:53.228621+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	19	state_set		\N	gone	31	2027-01-04 14:15:53.232741+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	20	state_deleted		\N	gone	32	2027-01-04 14:15:53.237024+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	21	memory_added		01a2e10e-7ebf-7244-953b-a1022ed34e02	\N	\N	2027-01-04 14:15:53.279435+00
\.


--
-- Data for Name: documents; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.documents (project_id, user_id, document_id, revision, title, text, chunking, add_context, agent_id, private, tags, metadata, created_at, updated_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	guide	01a2e10e-7e54-754d-b8fc-652d27e0c48f	Care	# Coop\n\nClean it on Sundays.\n\n# Café\n\nOats and grit.	{"size": 1000, "format": "markdown", "overlap": 0, "language": "", "strategy": "structure"}	f	\N	f	{}	{}	2027-01-04 14:15:53.17158+00	2027-01-04 14:15:53.17158+00
\.


--
-- Data for Name: embedding_models; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.embedding_models (id, name, dimensions, calibration, query_prefix, document_prefix) FROM stdin;
1	openai:fake-embedder	64	{"related": 0.15904842, "unrelated": 0.11533307}	\N	\N
\.


--
-- Data for Name: erasures; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.erasures (project_id, user_id, id, scope, key_id, counts, erased_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7ed0-747e-9e4d-a748f4904048	session	01a2e10e-7b5d-72f7-8282-45f7ab22659e	{"turns": 0, "memories": 0, "sessions": 0, "documents": 0, "state_keys": 0, "redacted_turns": 0}	2027-01-04 14:15:53.293113+00
\.


--
-- Data for Name: installation; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.installation (single, writer_token, model_id, extracting, maintained_at) FROM stdin;
t	a9f13eaa-f436-45a6-baba-f17fcaf251adab43d449-57bf-428e-81f5-39336eeac1da	1	t	2027-01-04 14:15:51.801677+00
\.


--
-- Data for Name: items; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.items (project_id, user_id, id, seq, version, kind, text, said_at, recorded_at, agent_id, private, tags, metadata, hidden, hidden_at, superseded_at, session_id, role, speaker, external_id, memory_type, origin, importance, category, standing, pinned, key, wording, affirmed_at, occurred_on, expires_at, superseded_by, conflicts_with, uses, document_id, title, headings, context, ordinal, section_start, section_end) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887		01a2e10e-7c81-75cc-a2f7-e5ecb0a13fd8	1	1	memory	Refunds take five days	2027-01-04 14:15:52.704541+00	2027-01-04 14:15:52.702722+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	semantic	backend	0.5		f	f	\N	\\x6396d84b81ecf7c1239a7866fad236cd37f44822483d705dbce1b9eb52140733	2027-01-04 14:15:52.704541+00	\N	\N	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a6727281bd16	2	1	turn	J'ai déménagé à Liège 🏠	2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.753073+00	\N	f	{}	{}	\N	\N	\N	z	user		\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a67451efb521	4	1	turn	Two\n"lines"	2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.753073+00	\N	f	{}	{}	\N	\N	\N	z	user		\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a675e0f8e89e	5	1	turn		2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.753073+00	\N	f	{}	{}	\N	\N	\N	z	user		\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ce0-70cf-882c-ea1208928f25	7	8	memory	Sees Dr Halm	2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.791391+00	\N	f	{}	{}	withdrawn	2027-01-04 14:15:52.885743+00	\N	\N	\N	\N	\N	semantic	user	0.5	other	f	f	\N	\\x379cd10ff05eaee1699a0615d5c66e7b7dab7a8379dedbec5a6a861a94a13c41	2027-01-04 14:15:52.754286+00	\N	\N	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a67350b8e19b	3	8	turn	I see Dr Halm	2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.753073+00	\N	f	{}	{}	withdrawn	\N	\N	z	user		\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d07-715d-893d-557058694ce7	8	8	turn	Forget about Dr Halm	2027-01-04 14:15:52.838955+00	2027-01-04 14:15:52.83769+00	\N	f	{}	{}	withdrawn	\N	\N	m	user		\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d78-75f4-8662-5769bdaa05df	10	12	memory	Is on Pro	2027-01-04 14:15:52.951154+00	2027-01-04 14:15:52.95076+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	semantic	backend	0.7		t	f	plan	\\xa7b8cb82b1d369200d785b22a50dbcd56b1673cb27365680bcc971f2e445d4bf	2027-01-04 14:15:52.951154+00	\N	\N	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d5a-71f8-abb8-858426eb5ef4	9	12	memory	Is on Free	1890-01-01 00:00:00+00	2027-01-04 14:15:52.916891+00	\N	f	{}	{}	\N	\N	2027-01-04 14:15:52.951154+00	\N	\N	\N	\N	semantic	backend	0.5		f	f	plan	\\x115a8bc6e2529c2305f106235c34d84e7db8a7c28276e605aedce11a73fedf47	1890-01-01 00:00:00+00	\N	\N	01a2e10e-7d78-75f4-8662-5769bdaa05df	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7da1-76bd-90f3-5611e8f520a6	11	14	memory	Has a cold	2027-01-04 14:15:52.992827+00	2027-01-04 14:15:52.992377+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	semantic	backend	0.5		f	f	\N	\\x7d721c220fd29e5c3cbbf8819817f232a92f582f6e03d05d09b8196b46e6deca	2027-01-04 14:15:52.992827+00	\N	2020-01-01 00:00:00+00	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7dc2-776a-8eda-bf178e1b5c17	12	16	memory	Doubts the plan	2027-01-04 14:15:53.024851+00	2027-01-04 14:15:53.023543+00	critic	t	{y,x}	{"b": "1", "c": "3", "aa": "2"}	\N	\N	\N	\N	\N	\N	\N	semantic	backend	0.5		f	f	\N	\\x93f30a523f65629ef7ed574636ec67691d4520f9c302c18691e6a58dbc749d68	2027-01-04 14:15:53.024851+00	\N	\N	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7df5-7665-8859-03af9df2a7d8	14	20	memory	Keeps hens	2027-01-04 14:15:53.051921+00	2027-01-04 14:15:53.075191+00	\N	f	{}	{}	\N	\N	2027-01-04 14:15:53.075684+00	\N	\N	\N	\N	semantic	backend	0		f	f	\N	\\xcf8db615802d2dd9f988f1f6ee7475f786eef0f2e54460e93df06e8698dd9d40	2027-01-04 14:15:53.051921+00	\N	\N	01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	13	20	memory	Keeps six hens	2027-01-04 14:15:53.075684+00	2027-01-04 14:15:53.051534+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	semantic	backend	0		f	f	\N	\\xe4ec347a925f8777a50b97dd20a348d2e775f8f776d0eb8b055d010eaada65f6	2027-01-04 14:15:53.075684+00	\N	\N	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e12-77a3-a6b3-95de74a2a7f7	15	24	memory	Played oboe	2027-01-04 14:15:53.105998+00	2027-01-04 14:15:53.105514+00	\N	f	{}	{}	archived	2027-01-04 14:15:53.12577+00	\N	\N	\N	\N	\N	semantic	backend	0.5		f	f	\N	\\x27391a479c63d7886d57a2f9e46f67174abc2b6cbf32f1da8d2a16ba18301759	2027-01-04 14:15:53.105998+00	\N	\N	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cdd-75f6-ad99-981f2338f864	6	3	memory	Lives in Liège	2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.791391+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	semantic	user	0.5	other	f	f	\N	\\x35715d2afb2df8489f097bb9c9b88b9abbce5208bdc13dd898ea7c9ac4098a88	2027-01-04 14:15:52.754286+00	\N	\N	\N	01a2e10e-7d78-75f4-8662-5769bdaa05df	0	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae3c2e0765f	16	25	passage	# Coop\n\nClean it on Sundays.	2027-01-04 14:15:53.17158+00	2027-01-04 14:15:53.171175+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	guide	Care	{Coop}		0	0	28
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae4b2759217	17	25	passage	# Café\n\nOats and grit.	2027-01-04 14:15:53.17158+00	2027-01-04 14:15:53.171175+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	guide	Care	{Café}		1	30	52
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e6e-7372-8cd1-bdeb927c9d45	18	27	turn	Ticket 812 is open	2027-01-04 14:15:53.198555+00	2027-01-04 14:15:53.198076+00	\N	f	{}	{}	\N	\N	\N	a	tool	crm	t-1	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7e98-73ef-a596-fd4e43c56189	19	1	turn	Is it too cold to open a hive?	2027-01-04 14:15:53.239712+00	2027-01-04 14:15:53.239236+00	\N	f	{}	{}	\N	\N	\N	first	user		\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7eb3-71df-b980-89eb933d91e3	20	3	turn	Thanks for telling me.	2027-01-04 14:15:53.266854+00	2027-01-04 14:15:53.266427+00	\N	f	{}	{}	\N	\N	\N	first	assistant		\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7ebf-7244-953b-a1022ed34e02	21	4	memory	Keeps bees	2027-01-04 14:15:53.275517+00	2027-01-04 14:15:53.275143+00	\N	f	{}	{}	\N	\N	\N	\N	\N	\N	\N	semantic	backend	0.5		f	f	\N	\\x52ba85b5ba0d3c9a6dc002223312ae879d1781e00cbda0cfb927200ef8900635	2027-01-04 14:15:53.275517+00	\N	\N	\N	\N	0	\N	\N	\N	\N	\N	\N	\N
\.


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.jobs (project_id, user_id, id, task, lane, item_ids, state, run_at, lease, attempts, strikes, error, report, traceparent, created_at, finished_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d40-744d-976a-f7de05233e7b	{"kind": "purge", "epoch": 0}	quick	{}	done	2027-01-04 14:15:52.91506+00	\N	1	0	\N	{}	00-90054be697b29eee39717efa72d39b9b-1e780748a45320e3-01	2027-01-04 14:15:52.885743+00	2027-01-04 14:15:52.91506+00
a23afe39-dc4b-47e9-917a-77c7b6c80887		01a2e10e-7c83-7350-ae56-cd3fd6eb769e	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:52.744027+00	\N	1	0	\N	{"passages": 1}	00-a7a7427ed19042147356fb30cc7ee806-78885c272bc0ff18-01	2027-01-04 14:15:52.702722+00	2027-01-04 14:15:52.744027+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d22-77cb-99ee-7d237ac36357	{"kind": "resize"}	upkeep	{}	done	2027-01-04 14:15:52.915201+00	\N	1	0	\N	{"steps": 1}	\N	2027-01-04 14:15:52.85821+00	2027-01-04 14:15:52.915201+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb4-7110-8755-092680ddc412	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:52.791604+00	\N	1	0	\N	{"passages": 3}	00-c54cade3fbcf9b3b0a6166afd84cf3dc-03c58f08df61098c-01	2027-01-04 14:15:52.753073+00	2027-01-04 14:15:52.791604+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb5-7011-89a7-fe0e03521121	{"kind": "extract", "session": "z"}	model	{}	done	2027-01-04 14:15:52.802618+00	\N	1	0	\N	{"added": 2}	00-c54cade3fbcf9b3b0a6166afd84cf3dc-03c58f08df61098c-01	2027-01-04 14:15:52.753073+00	2027-01-04 14:15:52.802618+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ce1-7541-af44-4dfd4d21754e	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:52.820039+00	\N	1	0	\N	{"passages": 2}	00-c54cade3fbcf9b3b0a6166afd84cf3dc-7144a4d190a29e46-01	2027-01-04 14:15:52.791391+00	2027-01-04 14:15:52.820039+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d08-75c2-9c34-b6b8520b7020	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:52.866973+00	\N	1	0	\N	{"passages": 1}	00-90054be697b29eee39717efa72d39b9b-541d7d518fb19297-01	2027-01-04 14:15:52.83769+00	2027-01-04 14:15:52.866973+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d5b-74f5-84f5-d7216b622ca4	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:52.946273+00	\N	1	0	\N	{"passages": 1}	00-1c9b5d39fd359017601e39e686386a61-effc8e44c85edc16-01	2027-01-04 14:15:52.916891+00	2027-01-04 14:15:52.946273+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d09-7603-8331-80750e92aed8	{"kind": "extract", "session": "m"}	model	{}	done	2027-01-04 14:15:52.901784+00	\N	1	0	\N	{"withdrawn": 1}	00-90054be697b29eee39717efa72d39b9b-541d7d518fb19297-01	2027-01-04 14:15:52.83769+00	2027-01-04 14:15:52.901784+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e6f-76d1-93a9-34bcaca5eae8	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.211655+00	\N	1	0	\N	{"passages": 1}	00-c3f2b7f389c71cac832329f013f54a3f-0738d024a39bf7d0-01	2027-01-04 14:15:53.198076+00	2027-01-04 14:15:53.211655+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d85-76fe-ae82-3b602629808d	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:52.987765+00	\N	1	0	\N	{"passages": 1}	00-97e5a9f6a5193c119c5b51c32e2722ca-ceaf1ee784908dfa-01	2027-01-04 14:15:52.95076+00	2027-01-04 14:15:52.987765+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7dfd-71e7-8d62-3063a682f1fc	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.100817+00	\N	1	0	\N	{"passages": 2}	00-6c8071be7d77fd773c8fc69ff9ace15f-b13c8e33e3d7ad42-01	2027-01-04 14:15:53.075191+00	2027-01-04 14:15:53.100817+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7da2-759e-8c4b-8247aeffa0ad	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.015017+00	\N	1	0	\N	{"passages": 1}	00-8cc4151d9009c7874d54c8a1c11cd6c2-7992cd71a2f034be-01	2027-01-04 14:15:52.992377+00	2027-01-04 14:15:53.015017+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7dc4-70a0-a664-94dd61b4684a	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.046584+00	\N	1	0	\N	{"passages": 1}	00-01cf2ebde064bdcd79f6936eb1d4dd27-cfea166b117a2a44-01	2027-01-04 14:15:53.023543+00	2027-01-04 14:15:53.046584+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ddc-76e7-9af9-9b6b446bbd21	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.069182+00	\N	1	0	\N	{"passages": 1}	00-403bb3906b9bfbe0eb3b40a95ce88dca-80e2ed8d506f13de-01	2027-01-04 14:15:53.051534+00	2027-01-04 14:15:53.069182+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e12-77a3-a6b3-95df8514c0dd	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.120682+00	\N	1	0	\N	{"passages": 1}	00-e5088844babb1050388a3571b3737f31-ba5d1a9c82228b5a-01	2027-01-04 14:15:53.105514+00	2027-01-04 14:15:53.120682+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e57-764c-b6d0-3713877676fa	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.190447+00	\N	1	0	\N	{"passages": 2}	00-5746cb8e7a9435698fc42cf42e0498c5-3d7d10af12d03749-01	2027-01-04 14:15:53.171175+00	2027-01-04 14:15:53.190447+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e6f-76d1-93a9-34bdc12bcdde	{"kind": "extract", "session": "a"}	model	{01a2e10e-7e6e-7372-8cd1-bdeb927c9d45}	held	2027-01-04 14:15:53.198555+00	\N	0	0	\N	{}	00-c3f2b7f389c71cac832329f013f54a3f-0738d024a39bf7d0-01	2027-01-04 14:15:53.198076+00	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7ecf-7267-8d8c-65cc6f3a6038	{"kind": "purge", "epoch": 0}	quick	{}	done	2027-01-04 14:15:53.302181+00	\N	1	0	\N	{}	00-c463fc0999ebbb954223f4fbcfea6b22-7fba5c7ca1927dc6-01	2027-01-04 14:15:53.293113+00	2027-01-04 14:15:53.302181+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7eb4-72ba-8c04-c3fb1760cd93	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.286481+00	\N	1	0	\N	{"passages": 1}	00-66e47ee749cbd3c6a16ce9e3d19d59c7-d77000669f97f1ad-01	2027-01-04 14:15:53.266427+00	2027-01-04 14:15:53.286481+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7e99-767e-83bb-7376055aeb81	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.258084+00	\N	1	0	\N	{"passages": 1}	00-66e47ee749cbd3c6a16ce9e3d19d59c7-88c0387147b174a2-01	2027-01-04 14:15:53.239236+00	2027-01-04 14:15:53.258084+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7e9a-735f-8cf9-5ecc0b2e87f0	{"kind": "extract", "session": "first"}	model	{01a2e10e-7e98-73ef-a596-fd4e43c56189,01a2e10e-7eb3-71df-b980-89eb933d91e3}	queued	2027-01-04 15:15:53.266854+00	\N	0	0	\N	{}	00-66e47ee749cbd3c6a16ce9e3d19d59c7-88c0387147b174a2-01	2027-01-04 14:15:53.239236+00	\N
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7ebf-7244-953b-a103c84a5f43	{"kind": "embed"}	quick	{}	done	2027-01-04 14:15:53.289775+00	\N	1	0	\N	{"passages": 1}	00-aacf9dbdac84521282b453ae0c9349cf-caba85b8ad7ab932-01	2027-01-04 14:15:53.275143+00	2027-01-04 14:15:53.289775+00
\.


--
-- Data for Name: large_keywords; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.large_keywords (project_id, user_id, item_id, start_byte, length, said_at, lexemes) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a6727281bd16	0	7	2027-01-04 14:15:52.754286+00	'5e75d0a' '5e75d0ai' '5e75d0demenag' '5e75d0j' '5e75d0jai' '5e75d0lieg' '5e75d0🏠'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a67451efb521	0	2	2027-01-04 14:15:52.754286+00	'5e75d0line' '5e75d0two'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cdd-75f6-ad99-981f2338f864	0	2	2027-01-04 14:15:52.754286+00	'5e75d0lieg' '5e75d0live'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d5a-71f8-abb8-858426eb5ef4	0	1	1890-01-01 00:00:00+00	'5e75d0free'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d78-75f4-8662-5769bdaa05df	0	1	2027-01-04 14:15:52.951154+00	'5e75d0pro'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7da1-76bd-90f3-5611e8f520a6	0	1	2027-01-04 14:15:52.992827+00	'5e75d0cold'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7dc2-776a-8eda-bf178e1b5c17	0	2	2027-01-04 14:15:53.024851+00	'5e75d0doubt' '5e75d0plan'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	0	3	2027-01-04 14:15:53.075684+00	'5e75d0hen' '5e75d0keep' '5e75d0six'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7df5-7665-8859-03af9df2a7d8	0	2	2027-01-04 14:15:53.051921+00	'5e75d0hen' '5e75d0keep'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae3c2e0765f	0	5	2027-01-04 14:15:53.17158+00	'5e75d0care' '5e75d0clean' '5e75d0coop' '5e75d0sunday'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae4b2759217	0	5	2027-01-04 14:15:53.17158+00	'5e75d0cafe' '5e75d0care' '5e75d0grit' '5e75d0oat'
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e6e-7372-8cd1-bdeb927c9d45	0	3	2027-01-04 14:15:53.198555+00	'5e75d0812' '5e75d0open' '5e75d0ticket'
\.


--
-- Data for Name: large_lexemes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.large_lexemes (project_id, user_id, lexeme, passages, length) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0two	1	2
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0a	1	7
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0demenag	1	7
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0🏠	1	7
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0jai	1	7
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0j	1	7
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0line	1	2
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0lieg	2	9
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0live	1	2
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0ai	1	7
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0pro	1	1
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0free	1	1
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0cold	1	1
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0doubt	1	2
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0plan	1	2
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0six	1	3
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0hen	2	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0keep	2	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0oat	1	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0grit	1	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0sunday	1	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0clean	1	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0care	2	10
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0cafe	1	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0coop	1	5
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0open	1	3
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada		12	34
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0ticket	1	3
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	5e75d0812	1	3
\.


--
-- Data for Name: large_vectors; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.large_vectors (project_id, user_id, item_id, model_id, start_byte, embedding) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a6727281bd16	1	0	[0,0,0.44726562,0,0,0,0.44726562,0,0,0,0,0,0.44726562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.44726562,0,0,0,0,0.44726562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.00044727325]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a67350b8e19b	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0.5,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005002022]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a67451efb521	1	0	[0,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0.0007071495]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cdd-75f6-ad99-981f2338f864	1	0	[0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ce0-70cf-882c-ea1208928f25	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d07-715d-893d-557058694ce7	1	0	[0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0.5,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005002022]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d5a-71f8-abb8-858426eb5ef4	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d78-75f4-8662-5769bdaa05df	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0.57714844,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7da1-76bd-90f3-5611e8f520a6	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.44726562,0,0,0,0,0,0,0,0,0,0,0,0,0.89453125,0,0,0,0,0,0,0,0,0,0,0,0.00044727325]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7dc2-776a-8eda-bf178e1b5c17	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0.57714844,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7df5-7665-8859-03af9df2a7d8	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70703125,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0007071495]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e12-77a3-a6b3-95de74a2a7f7	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70703125,0,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0007071495]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae3c2e0765f	1	0	[0,0,0,0.33325195,0,0,0,0,0,0,0,0,0,0,0.33325195,0,0,0,0,0,0,0,0,0,0.33325195,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.6665039,0,0,0,0,0,0,0,0,0,0,0,0,0,0.33325195,0,0,0,0,0,0,0.33325195,0,0,0.00033330917]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae4b2759217	1	0	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.35351562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.35351562,0.35351562,0,0,0,0,0.35351562,0,0,0,0,0,0,0,0,0,0.70751953]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e6e-7372-8cd1-bdeb927c9d45	1	0	[0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0.5,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005002022]
\.


--
-- Data for Name: memory_uses; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.memory_uses (project_id, user_id, item_id, count, last_used_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	7	2027-01-04 14:15:53.160076+00
\.


--
-- Data for Name: projects; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.projects (project_id, name, settings, created_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	default	{"categories": ["other", "pets"], "daily_token_cap": 0, "turn_retention_days": 0, "extraction_instructions": ""}	2027-01-04 14:15:52.41267+00
\.


--
-- Data for Name: provenance; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.provenance (project_id, user_id, item_id, source_id, relation, start_byte, end_byte) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cdd-75f6-ad99-981f2338f864	01a2e10e-7cb2-7326-9ebd-a6727281bd16	support	17	26
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ce0-70cf-882c-ea1208928f25	01a2e10e-7cb2-7326-9ebd-a67350b8e19b	support	0	13
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ce0-70cf-882c-ea1208928f25	01a2e10e-7d07-715d-893d-557058694ce7	mention	0	20
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ce0-70cf-882c-ea1208928f25	01a2e10e-7cb2-7326-9ebd-a67350b8e19b	mention	0	13
\.


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.receipts (project_id, user_id, request_hash, fingerprint, item_ids, job_ids) FROM stdin;
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sessions (project_id, user_id, session_id, version, started_at, last_turn_at, written_at, summarised) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	z	1	2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.754286+00	2027-01-04 14:15:52.753073+00	f
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	m	5	2027-01-04 14:15:52.838955+00	2027-01-04 14:15:52.838955+00	2027-01-04 14:15:52.83769+00	f
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	a	27	2027-01-04 14:15:53.198555+00	2027-01-04 14:15:53.198555+00	2027-01-04 14:15:53.198076+00	f
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	first	3	2027-01-04 14:15:53.239712+00	2027-01-04 14:15:53.266854+00	2027-01-04 14:15:53.266427+00	f
\.


--
-- Data for Name: state; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.state (project_id, user_id, agent_id, key, version, latest, value, written_at, expires_at) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada		step	29	f	1	2027-01-04 14:15:53.217067+00	2200-01-01 00:00:00+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada		step	30	t		2027-01-04 14:15:53.226644+00	2200-01-01 00:00:00+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada		gone	31	f	x	2027-01-04 14:15:53.231121+00	2200-01-01 00:00:00+00
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada		gone	32	t	\N	2027-01-04 14:15:53.235327+00	2200-01-01 00:00:00+00
\.


--
-- Data for Name: token_usage; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.token_usage (project_id, day, purpose, calls, input_tokens, output_tokens) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	2027-01-04	extract	2	2208	14
a23afe39-dc4b-47e9-917a-77c7b6c80887	2027-01-04	chat	1	15	4
\.


--
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.users (project_id, user_id, version, epoch, model_id, time_zone, last_active_at, passages, tier, mirrored_to, deduplicated_seq) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	32	1	1	Europe/Brussels	2027-01-04 14:15:53.230741+00	16	large	\N	0
a23afe39-dc4b-47e9-917a-77c7b6c80887		2	0	1	\N	2027-01-04 14:15:52.702722+00	1	small	\N	0
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	7	1	1	\N	2027-01-04 14:15:53.275143+00	3	small	\N	0
\.


--
-- Data for Name: vectors; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.vectors (project_id, user_id, item_id, model_id, start_byte, end_byte, version, embedding) FROM stdin;
a23afe39-dc4b-47e9-917a-77c7b6c80887		01a2e10e-7c81-75cc-a2f7-e5ecb0a13fd8	1	0	22	2	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0.0005002022]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a6727281bd16	1	0	31	2	[0,0,0.44726562,0,0,0,0.44726562,0,0,0,0,0,0.44726562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.44726562,0,0,0,0,0.44726562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.00044727325]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a67350b8e19b	1	0	13	2	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0.5,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005002022]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cb2-7326-9ebd-a67451efb521	1	0	11	2	[0,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0.0007071495]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7cdd-75f6-ad99-981f2338f864	1	0	15	4	[0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ce0-70cf-882c-ea1208928f25	1	0	12	4	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d07-715d-893d-557058694ce7	1	0	20	6	[0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0.5,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005002022]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d5a-71f8-abb8-858426eb5ef4	1	0	10	11	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7d78-75f4-8662-5769bdaa05df	1	0	9	13	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0.57714844,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7da1-76bd-90f3-5611e8f520a6	1	0	10	15	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.44726562,0,0,0,0,0,0,0,0,0,0,0,0,0.89453125,0,0,0,0,0,0,0,0,0,0,0,0.00044727325]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7dc2-776a-8eda-bf178e1b5c17	1	0	15	17	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7ddc-76e7-9af9-9b6aae5b69ae	1	0	14	21	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57714844,0.57714844,0,0,0,0,0,0,0,0.57714844,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005774498]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7df5-7665-8859-03af9df2a7d8	1	0	10	21	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70703125,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0007071495]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e12-77a3-a6b3-95de74a2a7f7	1	0	11	23	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70703125,0,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0007071495]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae3c2e0765f	1	0	28	26	[0,0,0,0.33325195,0,0,0,0,0,0,0,0,0,0,0.33325195,0,0,0,0,0,0,0,0,0,0.33325195,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.6665039,0,0,0,0,0,0,0,0,0,0,0,0,0,0.33325195,0,0,0,0,0,0,0.33325195,0,0,0.00033330917]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e56-75a1-bd04-eae4b2759217	1	0	23	26	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.35351562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.35351562,0.35351562,0,0,0,0,0.35351562,0,0,0,0,0,0,0,0,0,0.70751953]
a23afe39-dc4b-47e9-917a-77c7b6c80887	ada	01a2e10e-7e6e-7372-8cd1-bdeb927c9d45	1	0	18	28	[0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0.5,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0005002022]
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7e98-73ef-a596-fd4e43c56189	1	0	30	2	[0,0,0,0,0.35351562,0,0,0,0,0.35351562,0,0.35351562,0,0,0.35351562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.35351562,0,0,0,0,0,0.35351562,0,0.35351562,0,0,0,0,0,0,0,0,0,0,0,0,0.35351562,0,0,0,0,0,0,0,0,0,0,0,0.00035357475]
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7eb3-71df-b980-89eb933d91e3	1	0	22	5	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.40820312,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.81640625,0,0,0,0,0.40820312,0,0,0,0,0,0,0.0004081726]
a23afe39-dc4b-47e9-917a-77c7b6c80887	bo	01a2e10e-7ebf-7244-953b-a1022ed34e02	1	0	10	6	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.70703125,0.70703125,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.0007071495]
\.


--
-- Name: changes_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.changes_seq_seq', 21, true);


--
-- Name: embedding_models_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.embedding_models_id_seq', 1, true);


--
-- Name: items_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.items_seq_seq', 21, true);


--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: api_keys api_keys_hash_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_hash_key UNIQUE (hash);


--
-- Name: api_keys api_keys_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (project_id, id);


--
-- Name: changes changes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (project_id, user_id, seq);


--
-- Name: documents documents_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (project_id, user_id, document_id);


--
-- Name: embedding_models embedding_models_name_dimensions_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.embedding_models
    ADD CONSTRAINT embedding_models_name_dimensions_key UNIQUE (name, dimensions);


--
-- Name: embedding_models embedding_models_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.embedding_models
    ADD CONSTRAINT embedding_models_pkey PRIMARY KEY (id);


--
-- Name: erasures erasures_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (project_id, user_id, id);


--
-- Name: installation installation_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (single);


--
-- Name: items items_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (project_id, user_id, id);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (project_id, user_id, id);


--
-- Name: large_keywords large_keywords_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.large_keywords
    ADD CONSTRAINT large_keywords_pkey PRIMARY KEY (project_id, user_id, item_id, start_byte);


--
-- Name: large_lexemes large_lexemes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.large_lexemes
    ADD CONSTRAINT large_lexemes_pkey PRIMARY KEY (project_id, user_id, lexeme);


--
-- Name: large_vectors large_vectors_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.large_vectors
    ADD CONSTRAINT large_vectors_pkey PRIMARY KEY (project_id, user_id, item_id, model_id, start_byte);


--
-- Name: memory_uses memory_uses_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.memory_uses
    ADD CONSTRAINT memory_uses_pkey PRIMARY KEY (project_id, user_id, item_id);


--
-- Name: projects projects_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_name_key UNIQUE (name);


--
-- Name: projects projects_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (project_id);


--
-- Name: provenance provenance_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.provenance
    ADD CONSTRAINT provenance_pkey PRIMARY KEY (project_id, user_id, item_id, source_id, relation, start_byte);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (project_id, user_id, request_hash);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (project_id, user_id, session_id);


--
-- Name: state state_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (project_id, user_id, agent_id, key, version);


--
-- Name: token_usage token_usage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token_usage
    ADD CONSTRAINT token_usage_pkey PRIMARY KEY (project_id, day, purpose);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (project_id, user_id);


--
-- Name: vectors vectors_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vectors
    ADD CONSTRAINT vectors_pkey PRIMARY KEY (project_id, user_id, item_id, model_id, start_byte);


--
-- Name: changes_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX changes_by_age ON public.changes USING btree (project_id, changed_at) WHERE (kind <> 'gap'::text);


--
-- Name: documents_by_revision; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX documents_by_revision ON public.documents USING btree (project_id, user_id, revision);


--
-- Name: items_changed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_changed ON public.items USING btree (project_id, user_id, version) WHERE (version IS NOT NULL);


--
-- Name: items_in_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX items_in_session ON public.items USING btree (project_id, user_id, session_id, seq) WHERE (kind = 'turn'::text);


--
-- Name: jobs_by_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_id ON public.jobs USING btree (project_id, id);


--
-- Name: jobs_dead; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_dead ON public.jobs USING btree (lane) WHERE (state = 'dead'::text);


--
-- Name: jobs_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_due ON public.jobs USING btree (lane, project_id, run_at) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));


--
-- Name: jobs_finished; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_finished ON public.jobs USING btree (project_id, finished_at) WHERE (finished_at IS NOT NULL);


--
-- Name: jobs_held; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_held ON public.jobs USING btree (project_id, user_id) WHERE (state = 'held'::text);


--
-- Name: jobs_one_model_call_a_user; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX jobs_one_model_call_a_user ON public.jobs USING btree (project_id, user_id) WHERE ((lane = 'model'::text) AND (state = 'running'::text));


--
-- Name: jobs_open; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_open ON public.jobs USING btree (project_id, user_id, kind) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));


--
-- Name: jobs_running; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_running ON public.jobs USING btree (lane, project_id) WHERE (state = 'running'::text);


--
-- Name: large_keywords_by_lexeme; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX large_keywords_by_lexeme ON public.large_keywords USING gin (lexemes) WITH (gin_pending_list_limit='128');


--
-- Name: large_keywords_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX large_keywords_by_time ON public.large_keywords USING btree (project_id, user_id, said_at);


--
-- Name: large_vectors_of_model_1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX large_vectors_of_model_1 ON public.large_vectors USING hnsw (((embedding)::public.halfvec(64)) public.halfvec_ip_ops) WHERE (model_id = 1);


--
-- Name: memories_by_key; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_by_key ON public.items USING btree (project_id, user_id, key) WHERE (key IS NOT NULL);


--
-- Name: memories_by_successor; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_by_successor ON public.items USING btree (project_id, user_id, superseded_by) WHERE (superseded_by IS NOT NULL);


--
-- Name: memories_by_wording; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_by_wording ON public.items USING btree (project_id, user_id, wording) WHERE (wording IS NOT NULL);


--
-- Name: memories_in_conflict; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_in_conflict ON public.items USING btree (project_id, user_id, conflicts_with) WHERE (conflicts_with IS NOT NULL);


--
-- Name: memories_in_order; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_in_order ON public.items USING btree (project_id, user_id, seq) WHERE (kind = 'memory'::text);


--
-- Name: memories_standing; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_standing ON public.items USING btree (project_id, user_id) WHERE standing;


--
-- Name: passages_in_order; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX passages_in_order ON public.items USING btree (project_id, user_id, document_id, ordinal) WHERE (document_id IS NOT NULL);


--
-- Name: provenance_by_source; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX provenance_by_source ON public.provenance USING btree (project_id, user_id, source_id);


--
-- Name: sessions_to_summarise; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sessions_to_summarise ON public.sessions USING btree (project_id, written_at) WHERE (NOT summarised);


--
-- Name: state_expiring; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX state_expiring ON public.state USING btree (project_id, expires_at) WHERE (expires_at IS NOT NULL);


--
-- Name: state_latest; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX state_latest ON public.state USING btree (project_id, user_id, agent_id, key) WHERE latest;


--
-- Name: turns_by_text; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX turns_by_text ON public.items USING btree (project_id, user_id, md5(text), seq) WHERE ((kind = 'turn'::text) AND (md5(text) IS NOT NULL));


--
-- Name: users_by_model; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX users_by_model ON public.users USING btree (model_id, project_id);


--
-- Name: vectors_changed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX vectors_changed ON public.vectors USING btree (project_id, user_id, version) WHERE (version IS NOT NULL);


--
-- Name: large_keywords lexemes_added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER lexemes_added AFTER INSERT ON public.large_keywords REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.count_lexemes();


--
-- Name: large_keywords lexemes_removed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER lexemes_removed AFTER DELETE ON public.large_keywords REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.count_lexemes();


--
-- Name: items memory_added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER memory_added AFTER INSERT ON public.items FOR EACH ROW WHEN ((new.kind = 'memory'::text)) EXECUTE FUNCTION public.log_memory_change('memory_added');


--
-- Name: items memory_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER memory_changed AFTER UPDATE ON public.items FOR EACH ROW WHEN (((new.kind = 'memory'::text) AND (((((((((((((((((old.text IS DISTINCT FROM new.text) OR (old.said_at IS DISTINCT FROM new.said_at)) OR (old.tags IS DISTINCT FROM new.tags)) OR (old.metadata IS DISTINCT FROM new.metadata)) OR (old.hidden IS DISTINCT FROM new.hidden)) OR (old.superseded_at IS DISTINCT FROM new.superseded_at)) OR (old.memory_type IS DISTINCT FROM new.memory_type)) OR (old.origin IS DISTINCT FROM new.origin)) OR (old.importance IS DISTINCT FROM new.importance)) OR (old.category IS DISTINCT FROM new.category)) OR (old.standing IS DISTINCT FROM new.standing)) OR (old.pinned IS DISTINCT FROM new.pinned)) OR (old.key IS DISTINCT FROM new.key)) OR (old.occurred_on IS DISTINCT FROM new.occurred_on)) OR (old.expires_at IS DISTINCT FROM new.expires_at)) OR (old.superseded_by IS DISTINCT FROM new.superseded_by)) OR (old.conflicts_with IS DISTINCT FROM new.conflicts_with)))) EXECUTE FUNCTION public.log_memory_change('memory_changed');


--
-- Name: items memory_erased; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER memory_erased AFTER DELETE ON public.items FOR EACH ROW WHEN ((old.kind = 'memory'::text)) EXECUTE FUNCTION public.log_memory_change('memory_erased');


--
-- Name: embedding_models model_added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER model_added AFTER INSERT OR UPDATE OF dimensions ON public.embedding_models FOR EACH ROW EXECUTE FUNCTION public.index_model();


--
-- Name: users model_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER model_changed BEFORE UPDATE OF model_id ON public.users FOR EACH ROW EXECUTE FUNCTION public.recount_passages();


--
-- Name: vectors passages_added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER passages_added AFTER INSERT ON public.vectors REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.count_passages();


--
-- Name: vectors passages_removed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER passages_removed AFTER DELETE ON public.vectors REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.count_passages();


--
-- Name: api_keys api_keys_project_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(project_id);


--
-- Name: installation installation_model_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_model_id_fkey FOREIGN KEY (model_id) REFERENCES public.embedding_models(id);


--
-- Name: large_keywords large_keywords_project_id_user_id_item_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.large_keywords
    ADD CONSTRAINT large_keywords_project_id_user_id_item_id_fkey FOREIGN KEY (project_id, user_id, item_id) REFERENCES public.items(project_id, user_id, id) ON DELETE CASCADE;


--
-- Name: large_vectors large_vectors_project_id_user_id_item_id_model_id_start_by_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.large_vectors
    ADD CONSTRAINT large_vectors_project_id_user_id_item_id_model_id_start_by_fkey FOREIGN KEY (project_id, user_id, item_id, model_id, start_byte) REFERENCES public.vectors(project_id, user_id, item_id, model_id, start_byte) ON DELETE CASCADE;


--
-- Name: memory_uses memory_uses_project_id_user_id_item_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.memory_uses
    ADD CONSTRAINT memory_uses_project_id_user_id_item_id_fkey FOREIGN KEY (project_id, user_id, item_id) REFERENCES public.items(project_id, user_id, id) ON DELETE CASCADE;


--
-- Name: provenance provenance_project_id_user_id_item_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.provenance
    ADD CONSTRAINT provenance_project_id_user_id_item_id_fkey FOREIGN KEY (project_id, user_id, item_id) REFERENCES public.items(project_id, user_id, id) ON DELETE CASCADE;


--
-- Name: provenance provenance_project_id_user_id_source_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.provenance
    ADD CONSTRAINT provenance_project_id_user_id_source_id_fkey FOREIGN KEY (project_id, user_id, source_id) REFERENCES public.items(project_id, user_id, id) ON DELETE CASCADE;


--
-- Name: vectors vectors_project_id_user_id_item_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vectors
    ADD CONSTRAINT vectors_project_id_user_id_item_id_fkey FOREIGN KEY (project_id, user_id, item_id) REFERENCES public.items(project_id, user_id, id) ON DELETE CASCADE;


--
-- Name: api_keys; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.api_keys ENABLE ROW LEVEL SECURITY;

--
-- Name: changes; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.changes ENABLE ROW LEVEL SECURITY;

--
-- Name: documents; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.documents ENABLE ROW LEVEL SECURITY;

--
-- Name: erasures; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.erasures ENABLE ROW LEVEL SECURITY;

--
-- Name: items; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.items ENABLE ROW LEVEL SECURITY;

--
-- Name: jobs; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.jobs ENABLE ROW LEVEL SECURITY;

--
-- Name: large_keywords; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.large_keywords ENABLE ROW LEVEL SECURITY;

--
-- Name: large_lexemes; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.large_lexemes ENABLE ROW LEVEL SECURITY;

--
-- Name: large_vectors; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.large_vectors ENABLE ROW LEVEL SECURITY;

--
-- Name: memory_uses; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.memory_uses ENABLE ROW LEVEL SECURITY;

--
-- Name: projects; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.projects ENABLE ROW LEVEL SECURITY;

--
-- Name: provenance; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.provenance ENABLE ROW LEVEL SECURITY;

--
-- Name: receipts; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.receipts ENABLE ROW LEVEL SECURITY;

--
-- Name: sessions; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.sessions ENABLE ROW LEVEL SECURITY;

--
-- Name: state; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.state ENABLE ROW LEVEL SECURITY;

--
-- Name: api_keys system; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY system ON public.api_keys TO keepsake_system USING (true);


--
-- Name: jobs system; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY system ON public.jobs TO keepsake_system USING (true);


--
-- Name: projects system; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY system ON public.projects TO keepsake_system USING (true);


--
-- Name: users system; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY system ON public.users FOR SELECT TO keepsake_system USING (true);


--
-- Name: api_keys tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.api_keys TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: changes tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.changes TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: documents tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.documents TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: erasures tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.erasures TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: items tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.items TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: jobs tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.jobs TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: large_keywords tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.large_keywords TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: large_lexemes tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.large_lexemes TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: large_vectors tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.large_vectors TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: memory_uses tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.memory_uses TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: projects tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.projects TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: provenance tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.provenance TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: receipts tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.receipts TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: sessions tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.sessions TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: state tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.state TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: token_usage tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.token_usage TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: users tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.users TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: vectors tenant; Type: POLICY; Schema: public; Owner: -
--

CREATE POLICY tenant ON public.vectors TO keepsake_tenant USING ((project_id = public.current_project()));


--
-- Name: token_usage; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.token_usage ENABLE ROW LEVEL SECURITY;

--
-- Name: users; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.users ENABLE ROW LEVEL SECURITY;

--
-- Name: vectors; Type: ROW SECURITY; Schema: public; Owner: -
--

ALTER TABLE public.vectors ENABLE ROW LEVEL SECURITY;

--
-- Name: FUNCTION index_model(); Type: ACL; Schema: public; Owner: -
--

REVOKE ALL ON FUNCTION public.index_model() FROM PUBLIC;


--
-- Name: TABLE users; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.users TO keepsake_tenant;


--
-- Name: COLUMN users.project_id; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT(project_id) ON TABLE public.users TO keepsake_system;


--
-- Name: COLUMN users.user_id; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT(user_id) ON TABLE public.users TO keepsake_system;


--
-- Name: COLUMN users.model_id; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT(model_id) ON TABLE public.users TO keepsake_system;


--
-- Name: TABLE _sqlx_migrations; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT ON TABLE public._sqlx_migrations TO keepsake_system;


--
-- Name: TABLE api_keys; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.api_keys TO keepsake_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.api_keys TO keepsake_system;


--
-- Name: TABLE changes; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.changes TO keepsake_tenant;


--
-- Name: TABLE documents; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.documents TO keepsake_tenant;


--
-- Name: TABLE embedding_models; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,UPDATE ON TABLE public.embedding_models TO keepsake_system;


--
-- Name: TABLE erasures; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.erasures TO keepsake_tenant;


--
-- Name: TABLE installation; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,UPDATE ON TABLE public.installation TO keepsake_system;


--
-- Name: COLUMN installation.model_id; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT(model_id) ON TABLE public.installation TO keepsake_tenant;


--
-- Name: COLUMN installation.extracting; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT(extracting) ON TABLE public.installation TO keepsake_tenant;


--
-- Name: TABLE items; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.items TO keepsake_tenant;


--
-- Name: TABLE jobs; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.jobs TO keepsake_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.jobs TO keepsake_system;


--
-- Name: TABLE large_keywords; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.large_keywords TO keepsake_tenant;


--
-- Name: TABLE large_lexemes; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.large_lexemes TO keepsake_tenant;


--
-- Name: TABLE large_vectors; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.large_vectors TO keepsake_tenant;


--
-- Name: TABLE memory_uses; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.memory_uses TO keepsake_tenant;


--
-- Name: TABLE projects; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.projects TO keepsake_tenant;
GRANT SELECT,INSERT,UPDATE ON TABLE public.projects TO keepsake_system;


--
-- Name: TABLE provenance; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.provenance TO keepsake_tenant;


--
-- Name: TABLE receipts; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.receipts TO keepsake_tenant;


--
-- Name: TABLE searchable_keywords; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT ON TABLE public.searchable_keywords TO keepsake_tenant;


--
-- Name: TABLE sessions; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.sessions TO keepsake_tenant;


--
-- Name: TABLE state; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.state TO keepsake_tenant;


--
-- Name: TABLE token_usage; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.token_usage TO keepsake_tenant;


--
-- Name: TABLE vectors; Type: ACL; Schema: public; Owner: -
--

GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.vectors TO keepsake_tenant;


--
-- PostgreSQL database dump complete
--

\unrestrict yOSOnOAEGKyOqQZ3zfeUyFQ3dfMg94qtFJ4eoeG3Lhj3pzvBjHcAb2jWtjHRvWz

