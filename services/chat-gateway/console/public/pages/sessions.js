import { useCaller } from "../lib/caller.js";
import { count, dateTime, words } from "../lib/format.js";
import { useList } from "../lib/load.js";
import { html, useEffect } from "../lib/preact.js";
import { amend, link, linkTo, route } from "../lib/route.js";
import { Button } from "../ui/controls.js";
import { Badge, Card, Meta, Time } from "../ui/display.js";
import { askToForget } from "../ui/erase.js";
import { Empty, Loaded } from "../ui/states.js";

/**
 * @param {{ owner: Owner, sessions: ReturnType<typeof useList<"list-sessions">>, current?: string }} props
 */
export function SessionList({ owner, sessions, current }) {
  const row = (/** @type {Session} */ { id, turns, lastTurnAt }) => html`<li key=${id}>
    <a href=${linkTo(owner, "sessions", { session: id })} aria-current=${id === current || undefined}>
      <strong>${id}</strong>
      <${Meta} parts=${[count(turns, "turn"), html`<${Time} time=${lastTurnAt} />`]} />
    </a>
  </li>`;
  const empty = html`<${Empty} title="No sessions">Each Chat or Capture adds turns to one.<//>`;
  return html`<${Loaded} load=${sessions} empty=${empty}>
    ${(/** @type {Session[]} */ rows) => html`<ul class="list links">${rows.map(row)}</ul>`}
  <//>`;
}

/** @param {{ turn: Item, marked: boolean }} props */
function Turn({ turn: { role, speaker, text, time, agentId, outdated, tags, metadata }, marked }) {
  const labels = [...tags, ...Object.entries(metadata).map((entry) => entry.join(": "))];
  return html`<li class="turn ${role} ${marked ? "marked" : ""}">
    <span class="who">${speaker || words(role)}</span>
    <div>
      <p class="said">${text}</p>
      <${Meta} parts=${[html`<${Time} time=${time} format=${dateTime} />`, speaker && role, agentId, ...labels]} />
      ${outdated && html`<${Badge} tone="warn">Outdated<//>`}
    </div>
  </li>`;
}

/** @param {{ owner: Owner, sessionId: string, marked?: string }} props */
function Transcript({ owner, sessionId, marked }) {
  const { mayWrite } = useCaller();
  const request = { ...owner, sessionId };
  const turns = useList("list-turns", request, { pageSize: marked ? 500 : 100 });
  const isShown = turns.data?.some(({ id }) => id === marked);
  useEffect(() => {
    if (isShown) document.querySelector(".marked")?.scrollIntoView({ block: "center" });
    else if (marked) turns.more?.();
  }, [marked, isShown || turns.data]);
  const after = () => amend({ session: "", turn: "" });
  const forget = () =>
    askToForget({ title: "Forget this session?", subject: sessionId, request, after });
  const actions = html`<div class="actions">
    <${Button} icon="chat" href=${link(["playground"], { user: owner.userId, session: sessionId })}>Continue<//>
    <${Button} icon="trash" onClick=${forget}>Forget session<//>
  </div>`;
  const row = (/** @type {Item} */ turn) =>
    html`<${Turn} key=${turn.id} turn=${turn} marked=${turn.id === marked} />`;
  return html`<${Card} title=${sessionId} aside=${mayWrite && actions}>
    <${Loaded} load=${turns} empty=${html`<${Empty} title="No turns">They were erased, or have passed the project's retention.<//>`}>
      ${(/** @type {Item[]} */ rows) => html`<ol class="turns">${rows.map(row)}</ol>`}
    <//>
  <//>`;
}

/** @param {import("./owner.js").TabProps} props */
export function Sessions({ owner }) {
  const sessions = useList("list-sessions", owner, { pageSize: 30 });
  const { session, turn } = route.use().params;
  const current = session || sessions.data?.[0]?.id;
  return html`<div class=${current ? "columns browse" : ""}>
    <div class="card"><${SessionList} owner=${owner} sessions=${sessions} current=${current} /></div>
    ${current && html`<${Transcript} key=${current} owner=${owner} sessionId=${current} marked=${turn} />`}
  </div>`;
}
