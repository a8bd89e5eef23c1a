import { useCaller } from "../../lib/caller.js";
import { useCall } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { link, route } from "../../lib/route.js";
import { Heading, Tabs } from "../../ui/shell.js";
import { Empty } from "../../ui/states.js";
import { FailedJobs, POLL_MS } from "./jobs.js";
import { Keys } from "./keys.js";
import { Held, Queue, RANGES, TokenUse } from "./plots.js";
import { Embedding, Maintenance } from "./upkeep.js";

function Overview() {
  const { params } = route.use();
  const range = RANGES.find(({ param }) => param === params.range) ?? RANGES[0];
  const queue = useCall("get-queue", { minutes: range.minutes }, { everyMs: POLL_MS });
  return html`<div class="stack">
    <div class="columns even"><${Queue} queue=${queue} range=${range} /><${TokenUse} /></div>
    ${!!queue.data?.held && html`<${Held} held=${queue.data.held} />`}
    <${FailedJobs} />
    <div class="columns even"><${Maintenance} queue=${queue} /><${Embedding} /></div>
  </div>`;
}

/** @param {{ tab?: string }} props */
export function Operations({ tab }) {
  const { isAdmin, boundUserId } = useCaller();
  const isKeys = tab === "keys";
  const tabs = [
    { label: "Overview", href: link(["operations"]), current: !isKeys },
    { label: "Keys", href: link(["operations", "keys"]), current: isKeys },
  ];
  const about = boundUserId
    ? "The background work for your key's user."
    : "This project's background work, spending and access.";
  const locked = html`<${Empty} icon="lock" title="Keys are for admins">Sign in with an admin key to see them.<//>`;
  const keys = isAdmin ? html`<${Keys} />` : locked;
  return html`<${Heading} title="Operations" about=${about} />
    ${isAdmin && html`<${Tabs} tabs=${tabs} />`}
    ${isKeys ? keys : html`<${boundUserId ? FailedJobs : Overview} />`}`;
}
