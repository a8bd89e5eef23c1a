// The progress of maintenance, and of a change of embedding model.

import { call } from "../../lib/api.js";
import { useCaller } from "../../lib/caller.js";
import { count, dateTime, duration, number, words } from "../../lib/format.js";
import { useCall } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { Button } from "../../ui/controls.js";
import { FormDialog, openDialog } from "../../ui/dialog.js";
import { Badge, Card, Facts, Meta, Progress } from "../../ui/display.js";
import { Empty, Loaded, Notice } from "../../ui/states.js";
import { POLL_MS } from "./jobs.js";

/** @type {Record<string, string>} */
const TONES = { done: "accent", dead: "bad", running: "warn" };

/** @param {{ job: Job, expected?: number }} props `expected` is how many memories the last run read. */
function Run({ job: { state, createdAt, finishedAt, error, report }, expected }) {
  const { memories = 0, ...done } = report;
  const counts = Object.entries(done).map(
    ([name, amount]) => `${number(amount)} ${words(name).toLowerCase()}`,
  );
  const took = duration(
    Math.max(0, (finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(createdAt)),
  );
  const read = (finishedAt || memories > 0) && `${count(memories, "memory", "memories")} read`;
  return html`<li>
    <span class="line">
      <span>${dateTime(createdAt)}</span>
      <${Badge} tone=${TONES[state]}>${state === "dead" ? "Failed" : words(state)}<//>
    </span>
    ${!finishedAt && html`<${Progress} label="Maintenance" value=${memories} max=${memories > 0 ? expected : undefined} />`}
    <${Meta} parts=${[read, ...counts, took, error]} />
  </li>`;
}

function askToRun() {
  const save = async () => void (await call("run-maintenance", {}));
  openDialog(html`<${FormDialog} title="Run maintenance now?" verb="Run" save=${save}>
    <p>This is the nightly run, early. It archives memories that have faded, erases what is past its grace period or retention, merges duplicates and summarises old sessions.</p>
  <//>`);
}

/** @param {{ queue: import("../../lib/load.js").Load<Answers["get-queue"]> }} props */
export function Maintenance({ queue }) {
  const { isAdmin } = useCaller();
  const runs = queue.data?.maintenance;
  const expected = runs?.find(({ state }) => state === "done")?.report.memories;
  const isOpen = runs?.some(({ finishedAt }) => !finishedAt);
  const start = html`<${Button} onClick=${askToRun} disabled=${isOpen}>Run now<//>`;
  const empty = html`<${Empty} title="No run in the last week">Each night it archives what has faded, and merges duplicates.<//>`;
  return html`<${Card} title="Maintenance" aside=${isAdmin && start}>
    <${Loaded} load=${{ ...queue, data: runs }} empty=${empty}>
      ${() => html`<ul class="list padded">${runs?.map((job) => html`<${Run} key=${job.id} job=${job} expected=${expected} />`)}</ul>`}
    <//>
  <//>`;
}

export function Embedding() {
  const load = useCall("get-embedding", {}, { everyMs: POLL_MS });
  /** @param {Answers["get-embedding"]} answer */
  const view = ({ model, dimensions, users, usersLeft, error }) => html`<div class="body stack">
    <${Facts} facts=${[["Model", html`<code>${model}</code>`], ["Dimensions", number(dimensions)]]} />
    <div class="stack tight">
      <span class="line">
        <strong>${usersLeft > 0 ? "Re-embedding" : "Up to date"}</strong>
        <span class="muted">${number(users - usersLeft)} of ${count(users, "user")} on this model</span>
      </span>
      ${users > 0 && html`<${Progress} label="Re-embedding" value=${users - usersLeft} max=${users} />`}
    </div>
    ${error && html`<${Notice} tone="warn">${error}<//>`}
    <p class="muted"><code>keepsake reembed</code> moves the store to another model while it serves.</p>
  </div>`;
  return html`<${Card} title="Embeddings"><${Loaded} load=${load}>${view}<//><//>`;
}
