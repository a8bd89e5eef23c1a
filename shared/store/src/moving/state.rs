//! Agents' state in an import or a merge.

use serde_json::Value;

use super::{Imported, Rename};
use crate::state::{Slot, VERSIONS_KEPT};
use crate::{Result, Write};

impl Write {
    /// A key comes with all of its history, or not at all. The user's version moves past the
    /// keys', so that later ones are new.
    pub(super) async fn import_state(
        &mut self,
        keys: &Value,
        imported: &mut Imported,
    ) -> Result<()> {
        let import = self.query_as::<(i32, bool, bool, i64)>(
            "WITH given AS (
                 SELECT at, coalesce(agent_id, '') AS agent, key, versions, versions -> -1 ->> 'value' AS value,
                     (versions -> -1 ->> 'version')::bigint AS last
                 FROM jsonb_to_recordset($3) k (at int, agent_id text, key text, versions jsonb)
             ), judged AS (
                 SELECT g.*, stored.latest IS NULL AND at = first_value(at) OVER namesakes AS is_new,
                     g.value IS NOT DISTINCT FROM
                         CASE WHEN stored.latest THEN stored.value ELSE first_value(g.value) OVER namesakes END AS same
                 FROM given g LEFT JOIN LATERAL (
                     SELECT latest, value FROM state
                     WHERE project_id = $1 AND user_id = $2 AND agent_id = g.agent AND key = g.key AND latest OFFSET 0
                 ) stored ON true
                 WINDOW namesakes AS (PARTITION BY agent, key ORDER BY at)
             ), added AS (
                 INSERT INTO state SELECT $1, $2, agent, key, version, version = last, v.value, written_at, expires_at
                 FROM judged, jsonb_to_recordset(versions)
                     v (version bigint, value text, written_at timestamptz, expires_at timestamptz)
                 WHERE is_new
             ), logged AS (
                 INSERT INTO changes (project_id, user_id, kind, agent_id, key, version)
                 SELECT $1, $2, 'state_set', agent, key, last FROM judged
                 WHERE is_new AND value IS NOT NULL ORDER BY at)
             SELECT at, is_new, same, last FROM judged ORDER BY at",
        );
        let mut newest = 0;
        for (at, added, same, last) in import.bind(keys).fetch_all(&mut *self.tx).await? {
            imported.count(at.cast_unsigned(), added, same);
            newest = if added { newest.max(last) } else { newest };
        }
        self.advance_to(newest).await
    }

    /// Keys that have a value move with their history, under new versions. Where both users have
    /// one and they differ, ours keeps the name.
    pub(super) async fn take_state(&mut self, from: &str, renamed: &mut Vec<Rename>) -> Result<()> {
        let keys: Vec<(String, String, bool, i64)> = self
            .query_as(
                "SELECT theirs.agent_id, theirs.key, ours.value IS NOT NULL, (
                     SELECT count(*) FROM state
                     WHERE project_id = $1 AND user_id = $3 AND agent_id = theirs.agent_id AND key = theirs.key)
                 FROM state theirs LEFT JOIN state ours ON ours.project_id = $1 AND ours.user_id = $2
                     AND (ours.agent_id, ours.key) = (theirs.agent_id, theirs.key)
                     AND ours.latest AND coalesce(ours.expires_at > now(), true)
                 WHERE theirs.project_id = $1 AND theirs.user_id = $3 AND theirs.latest
                     AND theirs.value IS NOT NULL AND coalesce(theirs.expires_at > now(), true)
                     AND (theirs.value, theirs.expires_at) IS DISTINCT FROM (ours.value, ours.expires_at)
                 ORDER BY 1, 2",
            )
            .bind(from)
            .fetch_all(&mut *self.tx)
            .await?;
        let base = self.version;
        self.advance_to(base + VERSIONS_KEPT).await?;
        for (agent, key, taken, versions) in keys {
            let rename = taken.then(|| Rename::new("state", &agent, &key));
            let name = rename.as_ref().map_or(&key, |rename| &rename.new);
            self.make_room(Slot { agent: &agent, key: name }, versions).await?;
            let copy = self.query(
                "WITH copied AS (
                     INSERT INTO state
                     SELECT $1, $2, $4, $6, $7 + row_number() OVER (ORDER BY version), latest, value, written_at, expires_at
                     FROM state WHERE project_id = $1 AND user_id = $3 AND agent_id = $4 AND key = $5
                     RETURNING version, latest)
                 INSERT INTO changes (project_id, user_id, kind, agent_id, key, version)
                 SELECT $1, $2, 'state_set', $4, $6, version FROM copied WHERE latest",
            );
            self.run(copy.bind(from).bind(&agent).bind(&key).bind(name).bind(base)).await?;
            renamed.extend(rename);
        }
        Ok(())
    }
}
