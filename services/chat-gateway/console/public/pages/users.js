import { useCaller } from "../lib/caller.js";
import { number } from "../lib/format.js";
import { useList, useSettled } from "../lib/load.js";
import { html } from "../lib/preact.js";
import { amend, link, route } from "../lib/route.js";
import { loadSample } from "../sample/load.js";
import { Button, Search } from "../ui/controls.js";
import { Table, Time } from "../ui/display.js";
import { Heading } from "../ui/shell.js";
import { Empty, Loaded } from "../ui/states.js";
import { ActionButton } from "../ui/toast.js";

/** @type {Parameters<typeof Table<User>>[0]["columns"]} */
const COLUMNS = [
  {
    name: "User",
    class: "main",
    cell: ({ id }) => html`<a class="covers" href=${link(["users", id])}>${id}</a>`,
  },
  { name: "Time zone", class: "optional muted", cell: ({ timeZone }) => timeZone },
  { name: "Memories", class: "figure", cell: ({ memories }) => number(memories) },
  { name: "Turns", class: "figure", cell: ({ turns }) => number(turns) },
  {
    name: "Last active",
    class: "figure muted",
    cell: (user) => html`<${Time} time=${user.lastActiveAt} />`,
  },
];

function Welcome() {
  const { mayWrite } = useCaller();
  const actions = html`<div class="actions">
    <${ActionButton} look="primary" write=${loadSample} done="The sample is loaded">Load a fictional sample<//>
    <${Button} href=${link(["playground"])}>Open the playground<//>
  </div>`;
  return html`<${Empty} icon="bookmark" title="Nothing is remembered yet" action=${mayWrite && actions}>
    Users appear here once your application captures a turn or stores a memory.
    ${mayWrite && " To look around first, load a year in the lives of three made-up people. You can erase them at any time."}
  <//>`;
}

export function Users() {
  const { q = "" } = route.use().params;
  const text = useSettled(q.trim());
  const users = useList("search-users", { text });
  const noMatch = html`<${Empty} icon="search" title="No user's id holds that">Try a shorter part of the id.<//>`;
  return html`<${Heading} title="Users" about="Everyone who has something stored, the last active first.">
      <${Search} label="Search users" value=${q} onText=${(/** @type {string} */ q) => amend({ q })} />
    <//>
    <div class="card">
      <${Loaded} load=${users} empty=${text || users.busy ? noMatch : html`<${Welcome} />`}>
        ${(/** @type {User[]} */ rows) => Table({ label: "Users", rows, columns: COLUMNS, keyOf: ({ id }) => id })}
      <//>
    </div>`;
}
