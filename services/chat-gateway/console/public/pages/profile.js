import { count, words } from "../lib/format.js";
import { useCall, useList } from "../lib/load.js";
import { html } from "../lib/preact.js";
import { linkTo } from "../lib/route.js";
import { Button } from "../ui/controls.js";
import { Card, Meta, Time } from "../ui/display.js";
import { erasedParts } from "../ui/erase.js";
import { Empty, Loaded, Notice } from "../ui/states.js";
import { MemoryList } from "./memories/row.js";
import { SessionList } from "./sessions.js";

/** @param {{ owner: Owner }} props */
function Erasures({ owner }) {
  const erasures = useList("list-erasures", owner, { pageSize: 5 });
  const row = (/** @type {Erasure} */ { scope, time, erased }) => html`<li>
    <span class="line"><strong>${words(scope)}</strong><${Time} time=${time} /></span>
    <${Meta} parts=${erasedParts(erased)} />
    <code class="muted">${erased.erasureId}</code>
  </li>`;
  return (
    !!erasures.data?.length &&
    html`<${Card} title="Erasure receipts">
      <${Loaded} load=${erasures}>${(/** @type {Erasure[]} */ rows) => html`<ul class="list padded">${rows.map(row)}</ul>`}<//>
    <//>`
  );
}

/** @param {import("./owner.js").TabProps} props */
export function Profile({ owner, holdings }) {
  const profile = useCall("get-profile", owner);
  const sessions = useList("list-sessions", owner, { pageSize: 5 });
  /** @param {string} title @param {boolean} standing @param {View} empty */
  function memories(title, standing, empty) {
    const data = profile.data?.memories.filter(
      (memory) => (memory.standing && !memory.conflictsWith) === standing,
    );
    return html`<${Card} title=${title}>
      <${Loaded} load=${{ ...profile, data }} empty=${empty}>
        ${() => html`<${MemoryList} owner=${owner} matches=${data?.map((memory) => ({ memory }))} />`}
      <//>
    <//>`;
  }
  const review = html`<${Button} href=${linkTo(owner, "memories", { state: "disputed" })}>Review<//>`;
  return html`<div class="columns">
    <div class="stack">
      ${
        !!holdings?.conflicts &&
        html`<${Notice} tone="warn" action=${review}>
          ${count(holdings.conflicts, "memory disputes", "memories dispute")} another. Both sides are recalled until you say which holds.
        <//>`
      }
      ${memories("In every context", true, html`<${Empty} title="No standing memories">Mark one as standing, such as an allergy, and the model always gets it.<//>`)}
      ${memories("Most important", false, html`<${Empty} title="No other memories">They form from conversations, or you can add one under Memories.<//>`)}
    </div>
    <div class="stack">
      <${Card} title="Latest sessions" aside=${sessions.more && html`<a href=${linkTo(owner, "sessions")}>See all</a>`}>
        <${SessionList} owner=${owner} sessions=${{ ...sessions, more: undefined }} />
      <//>
      <${Erasures} owner=${owner} />
    </div>
  </div>`;
}
