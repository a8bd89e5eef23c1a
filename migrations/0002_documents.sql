-- A document's passages are the rows of items with its document_id.
CREATE TABLE documents (
    project_id uuid NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    document_id text COLLATE "C" NOT NULL,
    -- New with each change. Jobs name it, so that one for an earlier text finds nothing to do.
    revision uuid NOT NULL,
    title text NOT NULL,
    text text NOT NULL,
    chunking jsonb NOT NULL,
    add_context boolean NOT NULL,
    agent_id text,
    private boolean NOT NULL,
    tags text[] NOT NULL,
    metadata jsonb NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    PRIMARY KEY (project_id, user_id, document_id)
);
-- Uncompressed, so that a section is read without the text after it.
ALTER TABLE documents ALTER text SET STORAGE EXTERNAL;
CREATE INDEX documents_by_revision ON documents (project_id, user_id, revision);
CALL isolate('documents');

ALTER TABLE items
    -- A passage's place among its document's, from 0.
    ADD ordinal integer,
    -- Its parent section, as characters of the document's text, from 0.
    ADD section_start integer,
    ADD section_end integer;
CREATE INDEX passages_in_order ON items (project_id, user_id, document_id, ordinal)
    WHERE document_id IS NOT NULL;
