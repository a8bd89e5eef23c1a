import { date, words } from "../../lib/format.js";
import { html, useState } from "../../lib/preact.js";
import { Badge, Meta } from "../../ui/display.js";
import { Icon } from "../../ui/icon.js";
import { Score } from "../../ui/signals.js";
import { MemoryDetail } from "./detail.js";
import { MOST_TICKED, tick, untick, useSelection } from "./selection.js";

/** @param {{ value: number }} props */
function Importance({ value }) {
  const level = value >= 0.75 ? "high" : value >= 0.4 ? "medium" : "low";
  return html`<span class="importance ${level}" role="img" aria-label="Importance ${value.toFixed(2)}"
      title="${words(level)} importance">
    <span><i /><i /><i /></span>${value.toFixed(2)}
  </span>`;
}

/** @param {{ memory: Memory }} props */
export const Marks = ({ memory }) => [
  memory.state !== "current" && html`<${Badge}>${words(memory.state)}<//>`,
  memory.conflictsWith && html`<${Badge} tone="warn" icon="alert">Disputed<//>`,
  memory.standing && html`<${Badge} tone="accent">Standing<//>`,
  memory.pinned && html`<${Badge} icon="pin">Pinned<//>`,
  memory.private && html`<${Badge} icon="lock">Private<//>`,
];

/** @param {{ owner: Owner, match: Match, tick: View, isTicked: boolean }} props */
function Row({ owner, match: { memory, score, signals }, tick, isTicked }) {
  const [isOpen, setOpen] = useState(false);
  const parts = [words(memory.type), memory.category, memory.agentId, date(memory.time)];
  return html`<li class="memory ${memory.state} ${isTicked ? "ticked" : ""}">
    <div class="head">
      ${tick}
      <button type="button" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
        <span class="gist">
          <span class="statement">${memory.text}</span>
          <span class="marks"><${Meta} parts=${parts} /><${Marks} memory=${memory} /></span>
        </span>
        <span class="gauges">
          ${signals && html`<${Score} score=${score} signals=${signals} />`}
          <${Importance} value=${memory.importance} />
        </span>
        <${Icon} name="chevron" />
      </button>
    </div>
    ${isOpen && html`<${MemoryDetail} owner=${owner} memoryId=${memory.id} etag=${memory.etag} signals=${signals} />`}
  </li>`;
}

/** @param {{ owner: Owner, matches: Match[], tickable?: boolean }} props */
export function MemoryList({ owner, matches, tickable }) {
  const { memoryIds } = useSelection();
  /** @param {Match} match */
  function row(match) {
    const { id, text, state } = match.memory;
    const isTicked = memoryIds.includes(id);
    const box = html`<label class="tick">
      <input type="checkbox" aria-label="Give to the model: ${text}" checked=${isTicked}
        disabled=${!isTicked && memoryIds.length >= MOST_TICKED}
        onChange=${() => (isTicked ? untick(id) : tick(match.memory))} />
    </label>`;
    return html`<${Row} key=${id} owner=${owner} match=${match} isTicked=${isTicked}
      tick=${tickable && state === "current" && box} />`;
  }
  return html`<ul class="list">${matches.map(row)}</ul>`;
}
