-- Agents' key/value state, and the log of changes that Watch reads.

-- The last few versions of each key. A version is the user's at the time, so none ever repeats.
CREATE TABLE state (
    project_id uuid NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    -- Empty for what the user's agents share.
    agent_id text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    latest boolean NOT NULL,
    -- Null where the key was deleted.
    value text,
    written_at timestamptz NOT NULL,
    -- From then on the row is never served, and maintenance removes it.
    expires_at timestamptz,
    PRIMARY KEY (project_id, user_id, agent_id, key, version)
);
CREATE UNIQUE INDEX state_latest ON state (project_id, user_id, agent_id, key) WHERE latest;
CREATE INDEX state_expiring ON state (project_id, expires_at) WHERE expires_at IS NOT NULL;

-- Ids and keys, never text. Rows are written under the user's lock, so for one user seq rises in
-- the order of the commits.
CREATE TABLE changes (
    project_id uuid NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    seq bigint GENERATED ALWAYS AS IDENTITY,
    -- A gap stands where this change and all before it were pruned.
    kind text NOT NULL CHECK (kind IN ('memory_added', 'memory_changed', 'memory_erased',
        'state_set', 'state_deleted', 'state_expired', 'user_erased', 'gap')),
    -- The one agent that it concerns; empty for all.
    agent_id text COLLATE "C" NOT NULL DEFAULT '',
    memory_id uuid,
    key text COLLATE "C",
    version bigint,
    changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (project_id, user_id, seq)
);
CREATE INDEX changes_by_age ON changes (project_id, changed_at) WHERE kind <> 'gap';

-- A trigger, so that no way of changing a memory can leave it out of the log.
CREATE FUNCTION log_memory_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    memory record := CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
BEGIN
    INSERT INTO changes (project_id, user_id, kind, agent_id, memory_id)
    VALUES (memory.project_id, memory.user_id, TG_ARGV[0],
        CASE WHEN memory.private THEN coalesce(memory.agent_id, '') ELSE '' END, memory.id);
    RETURN NULL;
END $$;

CREATE TRIGGER memory_added AFTER INSERT ON items FOR EACH ROW
    WHEN (NEW.kind = 'memory') EXECUTE FUNCTION log_memory_change('memory_added');
CREATE TRIGGER memory_erased AFTER DELETE ON items FOR EACH ROW
    WHEN (OLD.kind = 'memory') EXECUTE FUNCTION log_memory_change('memory_erased');
CREATE TRIGGER memory_changed AFTER UPDATE ON items FOR EACH ROW
    WHEN (NEW.kind = 'memory' AND (
        OLD.text, OLD.said_at, OLD.tags, OLD.metadata, OLD.hidden, OLD.superseded_at, OLD.memory_type,
        OLD.origin, OLD.importance, OLD.category, OLD.standing, OLD.pinned, OLD.key, OLD.occurred_on,
        OLD.expires_at, OLD.superseded_by, OLD.conflicts_with
    ) IS DISTINCT FROM (
        NEW.text, NEW.said_at, NEW.tags, NEW.metadata, NEW.hidden, NEW.superseded_at, NEW.memory_type,
        NEW.origin, NEW.importance, NEW.category, NEW.standing, NEW.pinned, NEW.key, NEW.occurred_on,
        NEW.expires_at, NEW.superseded_by, NEW.conflicts_with
    ))
    EXECUTE FUNCTION log_memory_change('memory_changed');

CALL isolate('state');
CALL isolate('changes');
