// Why a reply came out as it did.

import { count, date, duration, words } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { linkTo } from "../../lib/route.js";
import { Badge, Card, Context, Meta } from "../../ui/display.js";
import { Icon } from "../../ui/icon.js";
import { Bars, Score, SignalLegend, Signals } from "../../ui/signals.js";
import { Empty, Notice } from "../../ui/states.js";
import { FormedMemories } from "./formed.js";

const SHOWN = 4;

/** @param {Recalled} recalled */
export const totalTime = ({ stages }) =>
  duration(stages.reduce((sum, it) => sum + it.milliseconds, 0));

/** @param {Owner} owner @param {Item} item */
function whereKept(owner, { kind, id, sessionId, documentId }) {
  if (kind === "turn") return linkTo(owner, "sessions", { session: sessionId, turn: id });
  if (kind === "passage") return linkTo(owner, "documents", { document: documentId });
  return linkTo(owner, "memories", { memory: id });
}

/** @param {{ userId: string, item: Item }} props */
function Found({ userId, item }) {
  const { kind, role, title, time, signals, standing, outdated } = item;
  const isTicked = "forced" in signals;
  const isScored = !isTicked && Object.keys(signals).length > 0;
  return html`<li><details class="found">
    <summary>
      <span class="gist">
        <span class="statement">${item.quote || item.text}</span>
        <span class="marks">
          <${Meta} parts=${[words(role ? `${role} turn` : kind), title, date(time)]} />
          ${standing && html`<${Badge} tone="accent">Standing<//>`}
          ${isTicked && html`<${Badge} icon="check">Ticked<//>`}
          ${outdated && html`<${Badge} tone="warn">Outdated<//>`}
        </span>
      </span>
      ${isScored && html`<${Score} score=${item.score} signals=${signals} />`}
      <${Icon} name="chevron" />
    </summary>
    ${isScored ? html`<${Signals} signals=${signals} />` : html`<p class="muted">It is given whatever it scores.</p>`}
    <a href=${whereKept({ userId }, item)} target="_blank" rel="opener">Open the ${kind}</a>
  </details></li>`;
}

/** The best few at first, so that the parts below stay in view. @param {{ userId: string, items: Item[] }} props */
function FoundList({ userId, items }) {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole || items.length <= SHOWN + 1 ? items : items.slice(0, SHOWN);
  return html`<ul class="list">
      ${shown.map((item) => html`<${Found} key=${item.id} userId=${userId} item=${item} />`)}
    </ul>
    ${shown !== items && html`<button type="button" class="chip" onClick=${() => setWhole(true)}>Show all ${items.length}</button>`}`;
}

/** @param {{ title: string, aside?: View, children: View }} props */
const Part = ({ title, aside, children }) =>
  html`<section aria-label=${title}><div class="line"><h3>${title}</h3><span class="muted">${aside}</span></div>${children}</section>`;

/** @param {{ exchange?: import("./exchanges.js").Exchange, formed: import("./formed.js").Formed[] }} props */
export function Inspector({ exchange, formed }) {
  if (!exchange?.recalled) {
    return html`<${Card} class="inspector" title="Behind the reply">
      <${Empty} icon="search" title="Nothing to inspect yet">
        Each reply shows here what was recalled and why, what the budget cut, where the time went, and which memories formed.
      <//>
    <//>`;
  }
  const { recalled, setting } = exchange;
  const { items, cutIds, context, tokens, stages, degraded } = recalled;
  const [cut, given] = [true, false].map((isCut) =>
    items.filter(({ id }) => cutIds.includes(id) === isCut),
  );
  const otherCuts = cutIds.length - cut.length;
  const list = (/** @type {Item[]} */ some) =>
    html`<${FoundList} userId=${setting.userId} items=${some} />`;
  const times = stages.map(({ name, milliseconds: size }) => ({
    name,
    size,
    series: 4,
    text: duration(size),
  }));
  return html`<${Card} key=${exchange.id} class="inspector" title="Behind the reply">
    <div class="parts-of" tabindex="0" role="group" aria-label="Details of the reply">
      <${Part} title="Recalled" aside=${given.some(({ signals }) => signals.meaning || signals.keyword) && html`<${SignalLegend} />`}>
        ${degraded && html`<${Notice} tone="warn">The embedder did not answer, so only keywords were searched.<//>`}
        ${given.length > 0 ? list(given) : html`<p class="muted">${cut.length > 0 ? "Nothing fitted the budget." : "Nothing stored is close enough to this message."}</p>`}
        ${context && html`<details><summary>The block as packed, ${count(tokens, "token")}</summary><${Context} text=${context} /></details>`}
      <//>
      <${Part} title="Cut by the budget" aside=${cutIds.length === 0 && "Nothing"}>
        ${cut.length > 0 && list(cut)}
        ${otherCuts > 0 && html`<p class="muted">${count(otherCuts, "recent turn or standing memory", "recent turns or standing memories")}.</p>`}
      <//>
      <${Part} title="Memories formed"><${FormedMemories} exchange=${exchange} formed=${formed} /><//>
      <${Part} title="Time per stage" aside=${totalTime(recalled)}><${Bars} rows=${times} /><//>
    </div>
  <//>`;
}
