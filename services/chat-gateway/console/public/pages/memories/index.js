// The memory picker: find memories, tick some, and see what the model would get.

import { useCaller } from "../../lib/caller.js";
import { words } from "../../lib/format.js";
import { useCall, useList, useSettled } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { amend, route } from "../../lib/route.js";
import { Button, Chips, Search } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialog.js";
import { Empty, Loaded, Notice } from "../../ui/states.js";
import { Editor, TYPES } from "./editor.js";
import { Preview } from "./preview.js";
import { MemoryList } from "./row.js";

const STATES = ["disputed", "superseded", "expired", "archived", "withdrawn"];
const MATCHES = 30;

/** @param {string[]} names @returns {[string, string][]} */
const spelled = (names) => names.map((name) => [name, words(name)]);

/** The chosen one is offered even if no memory has it now. @param {string[]} names @param {string} [chosen] */
const offered = (names, chosen) =>
  [...new Set(chosen ? [...names, chosen] : names)].map((it) => [it, it]);

/** @param {{ holdings?: Holdings, hasScope: boolean }} props */
function Filters({ holdings, hasScope }) {
  const { type, category, agent, scope, state } = route.use().params;
  const scopes = [
    ["", "This user"],
    ["project", "Project"],
  ];
  return html`<div class="filters">
    <${Chips} label="Type" param="type" value=${type} options=${TYPES} />
    ${hasScope && html`<${Chips} label="Scope" param="scope" value=${scope} options=${scopes} clears="category" />`}
    <${Chips} label="Category" param="category" value=${category} options=${offered(holdings?.categories ?? [], category)} />
    <${Chips} label="Agent" param="agent" value=${agent} options=${offered(holdings?.agentIds ?? [], agent)} />
    <${Chips} label="State" param="state" value=${state} options=${spelled(["", ...STATES]).with(0, ["", "Current"])} clears="q" />
  </div>`;
}

/** @param {Owner} owner */
function useMatches(owner) {
  const { q = "", type, category, agent, state } = route.use().params;
  const query = useSettled(q.trim());
  const filter = {
    types: type ? [type] : [],
    categories: category ? [category] : [],
    agentId: agent,
  };
  const inConflict = state === "disputed";
  const states = state && !inConflict ? [state] : [];
  const listed = useList(
    "list-memories",
    { ...owner, filter, states, inConflict },
    { pageSize: 30 },
  );
  const search = { ...owner, query, filter, agentId: agent, limit: MATCHES };
  const found = useCall("search-memories", query ? search : null);
  const isOffTopic = !!query && found.data?.matches.length === 0;
  const nearest = useCall(
    "search-memories",
    isOffTopic ? { ...search, limit: 5, minScore: 0 } : null,
  );
  const searched = isOffTopic ? nearest : found;
  const isFiltered = !!(query || type || category || agent || state);
  if (!query || !(found.data || found.error)) {
    const data = listed.data?.map((memory) => ({ memory }));
    return { load: { ...listed, data, busy: listed.busy || found.busy }, isFiltered };
  }
  const load = { ...searched, data: searched.data?.matches, busy: found.busy || nearest.busy };
  return { load, isFiltered, isOffTopic, degraded: found.data?.degraded };
}

/** @param {import("../owner.js").TabProps} props */
export function Picker({ owner: page, holdings: ofPage }) {
  const { mayWrite, boundUserId } = useCaller();
  const { q = "", scope, agent } = route.use().params;
  const hasScope = !!page.userId && !boundUserId;
  /** @type {Owner} */
  const owner = hasScope && scope === "project" ? { projectWide: true } : page;
  const ofProject = useCall("get-user", owner === page ? null : owner).data;
  const holdings = owner === page ? ofPage : ofProject;
  const { load, isFiltered, isOffTopic, degraded } = useMatches(owner);

  const add = () => openDialog(html`<${Editor} owner=${owner} />`);
  const clear = () => amend({ q: "", type: "", category: "", agent: "", state: "" });
  const empty = isFiltered
    ? html`<${Empty} icon="search" title="No memory matches" action=${html`<${Button} onClick=${clear}>Clear the filters<//>`} />`
    : html`<${Empty} icon="bookmark" title="No memories yet">
        A model forms them from conversations, and your backend states them with <code>Remember</code>.
      <//>`;
  const missesPrivate = q && !agent && !!holdings?.agentIds.length;
  return html`<div class=${page.userId ? "columns picker" : ""}>
    <section class="card" aria-label="Memories">
      <div class="toolbar">
        <${Search} label="Search by meaning and keyword" value=${q} onText=${(/** @type {string} */ q) => amend({ q, state: "" })} />
        ${mayWrite && html`<${Button} icon="plus" onClick=${add}>Add<//>`}
      </div>
      <${Filters} holdings=${holdings} hasScope=${hasScope} />
      ${degraded && html`<${Notice} tone="warn">The embedder did not answer, so only keywords were searched.<//>`}
      ${isOffTopic && !!load.data?.length && html`<${Notice}>Nothing is close enough to be recalled. These are the nearest.<//>`}
      <${Loaded} load=${load} empty=${empty}>
        ${(/** @type {Match[]} */ matches) => html`<${MemoryList} owner=${owner} matches=${matches} tickable=${!!page.userId} />`}
      <//>
      ${missesPrivate && html`<p class="footnote">To search an agent's private memories too, choose that agent.</p>`}
    </section>
    ${page.userId && html`<${Preview} userId=${page.userId} />`}
  </div>`;
}
