import { dateTime } from "../lib/format.js";
import { useCall, useList } from "../lib/load.js";
import { html } from "../lib/preact.js";
import { linkTo, route } from "../lib/route.js";
import { Button } from "../ui/controls.js";
import { Dialog, openDialog } from "../ui/dialog.js";
import { Card, Exact, Meta, Time } from "../ui/display.js";
import { Empty, Loaded } from "../ui/states.js";

/** @param {string} agentId */
const nameOf = (agentId) => agentId || "Shared by all agents";

/** @param {{ entry: StateEntry }} props */
const Value = ({ entry: { key, value, version, writtenAt, expiresAt } }) =>
  html`${value === undefined ? html`<em>Deleted</em>` : html`<${Exact} label=${key}>${value}<//>`}
    <${Meta} parts=${[`Version ${version}`, html`<${Time} time=${writtenAt} />`, expiresAt && `Expires ${dateTime(expiresAt)}`]} />`;

/** @param {{ request: Fields & { key: string } }} props */
function History({ request }) {
  const history = useCall("get-state-history", request);
  const row = (/** @type {StateEntry} */ entry) => html`<li><${Value} entry=${entry} /></li>`;
  return html`<${Dialog} title="History of ${request.key}" wide>
    <${Loaded} load=${history}>${() => html`<ul class="list padded">${history.data?.entries.map(row)}</ul>`}<//>
  <//>`;
}

/** @param {{ owner: Owner, agentId: string }} props */
function Entries({ owner, agentId }) {
  const entries = useList("list-state", { ...owner, agentId });
  /** @param {StateEntry} entry */
  function row(entry) {
    const open = () =>
      openDialog(html`<${History} request=${{ ...owner, agentId, key: entry.key }} />`);
    return html`<li key=${entry.key}>
      <span class="line"><strong>${entry.key}</strong><${Button} look="quiet" icon="clock" onClick=${open}>History<//></span>
      <${Value} entry=${entry} />
    </li>`;
  }
  return html`<${Card} title=${nameOf(agentId)}>
    <${Loaded} load=${entries} empty=${html`<${Empty} title="No keys">Choose another agent.<//>`}>
      ${(/** @type {StateEntry[]} */ rows) => html`<ul class="list padded">${rows.map(row)}</ul>`}
    <//>
  <//>`;
}

/** @param {import("./owner.js").TabProps} props */
export function State({ owner }) {
  const holdings = useCall("get-user", owner);
  const agents = holdings.data?.stateAgentIds;
  const current = route.use().params.agent || agents?.[0];
  const row = (/** @type {string} */ agent) => html`<li key=${agent}>
    <a href=${linkTo(owner, "state", { agent })} aria-current=${agent === current || undefined}>
      <strong>${nameOf(agent)}</strong>
    </a>
  </li>`;
  const empty = html`<${Empty} icon="code" title="No agent state">
    Agents keep keys and values here with <code>SetState</code>. State is never searched.
  <//>`;
  return html`<div class=${current === undefined ? "" : "columns browse"}>
    <div class="card">
      <${Loaded} load=${{ ...holdings, data: agents }} empty=${empty}>
        ${() => html`<ul class="list links">${agents?.map(row)}</ul>`}
      <//>
    </div>
    ${current !== undefined && html`<${Entries} key=${current} owner=${owner} agentId=${current} />`}
  </div>`;
}
