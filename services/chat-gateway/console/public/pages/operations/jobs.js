import { call } from "../../lib/api.js";
import { useCaller } from "../../lib/caller.js";
import { count, words } from "../../lib/format.js";
import { useList } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { link } from "../../lib/route.js";
import { Badge, Card, Meta, Time } from "../../ui/display.js";
import { Empty, Loaded } from "../../ui/states.js";
import { ActionButton } from "../../ui/toast.js";

export const POLL_MS = 3000;
const RETRYING_SHOWN = 5;

/** @param {{ job: Job }} props */
function Failure({ job: { id, userId, kind, state, attempts, error, finishedAt } }) {
  const { mayWrite } = useCaller();
  const retry = () => call("requeue-job", { userId, jobId: id });
  const whose = userId ? html`<a href=${link(["users", userId])}>${userId}</a>` : "The project";
  const parts = [
    whose,
    count(attempts, "attempt"),
    finishedAt && html`<${Time} time=${finishedAt} />`,
  ];
  return html`<li class="line">
    <div class="gist">
      <span class="marks">
        <strong>${words(kind)}</strong>
        ${state === "dead" ? html`<${Badge} tone="bad">Failed<//>` : html`<${Badge} tone="warn">Will be tried again<//>`}
        <${Meta} parts=${parts} />
      </span>
      <code>${error}</code>
    </div>
    ${mayWrite && state === "dead" && html`<${ActionButton} icon="restore" write=${retry} done="The job is queued again">Retry<//>`}
  </li>`;
}

/** Dead jobs, after a few that an outage holds up: those never die, but are as much in need of a look. */
export function FailedJobs() {
  const { boundUserId: userId } = useCaller();
  const dead = useList(
    "list-jobs",
    { userId, states: ["dead"] },
    { pageSize: 10, everyMs: POLL_MS },
  );
  const open = useList(
    "list-jobs",
    { userId, states: ["queued", "running"] },
    { pageSize: 100, everyMs: POLL_MS },
  );
  const isRetrying = (/** @type {Job} */ job) =>
    job.error && !dead.data?.some(({ id }) => id === job.id);
  const retrying = open.data?.filter(isRetrying).slice(0, RETRYING_SHOWN) ?? [];
  const empty = html`<${Empty} title="No job has failed">One that runs out of attempts waits here, with its cause, for a retry.<//>`;
  return html`<${Card} title="Failed jobs">
    <${Loaded} load=${{ ...dead, data: dead.data && [...retrying, ...dead.data] }} empty=${empty}>
      ${(/** @type {Job[]} */ jobs) => html`<ul class="list padded">${jobs.map((job) => html`<${Failure} key=${job.id} job=${job} />`)}</ul>`}
    <//>
  <//>`;
}
