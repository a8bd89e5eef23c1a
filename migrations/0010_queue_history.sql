-- The queue's history reads only the jobs that ended in the time that it covers.
CREATE INDEX jobs_finished ON jobs (project_id, finished_at) WHERE finished_at IS NOT NULL;
