-- Where a user's data stands, and that of the user's project. Every search starts with this, so it
-- takes the tenant's role itself and needs no transaction around it: one round trip in all.
CREATE FUNCTION heads(project uuid, owner text)
    RETURNS TABLE (user_id text, version bigint, epoch bigint, model_id smallint, lineage bigint,
        large boolean, passages integer, time_zone text, unextracted uuid[])
    LANGUAGE plpgsql STABLE SET jit = off SET plan_cache_mode = force_generic_plan AS $$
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
