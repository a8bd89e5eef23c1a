// What held when: a bar for each memory, and a line at the time in question.

import { count, date, dateTime, localInput, percent } from "../../lib/format.js";
import { useList } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { amend, route } from "../../lib/route.js";
import { Button, Check, inputOf } from "../../ui/controls.js";
import { Empty, Loaded } from "../../ui/states.js";
import { axis, chains, hasChanged, phase } from "./model.js";

/** @typedef {import("./model.js").Span} Span */

const STEPS = 500;

/** @param {Span} span @param {number} now */
function dates({ memory, start, end }, now) {
  if (end > now) return `Since ${date(start)}${end < Infinity ? `, until ${date(end)}` : ""}`;
  const isSuperseded = end === Date.parse(memory.supersededAt ?? "");
  return `${date(start)} – ${isSuperseded ? "superseded" : "expired"} ${date(end)}`;
}

/** @param {{ span: Span, asOf: number, now: number, place: (time: number) => number }} props */
function Row({ span, asOf, now, place }) {
  const { memory, start, end } = span;
  const state = phase(span, asOf);
  const bar = { left: percent(place(start), 1), width: percent(place(end) - place(start), 1) };
  return html`<button type="button" class="span ${state}" onClick=${() => amend({ memory: memory.id })}>
    <span class="gist">
      <${state === "ended" ? "s" : "span"} class="statement">${memory.text}<//>
      <span class="meta">${state === "later" && "Not said yet · "}${dates(span, now)}</span>
    </span>
    <span class="lane"><i class=${place(end) === 1 ? "open" : ""} style=${bar} /></span>
  </button>`;
}

/** @param {{ memories: Memory[], isPartial: boolean }} props */
function Picture({ memories, isPartial }) {
  const { at = "", changed } = route.use().params;
  const all = chains(memories);
  const spans = all.flat();
  // The server's clock may be ahead of this one.
  const recorded = memories.flatMap((it) => [it.recordedAt, it.supersededAt ?? it.recordedAt]);
  const now = Math.max(Date.now(), ...recorded.map(Date.parse));
  const asOf = Date.parse(at) || now;
  const { from, to, ticks, place } = axis(spans, now);
  const go = (/** @type {number} */ time) =>
    amend({ at: time ? new Date(time).toISOString() : "" });
  const slide = (/** @type {Event} */ event) =>
    go(from + ((to - from) * inputOf(event).valueAsNumber) / STEPS);
  const type = (/** @type {Event} */ event) =>
    inputOf(event).value && go(Date.parse(inputOf(event).value));
  const left = (/** @type {number} */ time) => ({ left: percent(place(time), 1) });
  const holding = spans.filter((span) => phase(span, asOf) === "holds").length;
  const row = (/** @type {Span} */ span) =>
    html`<${Row} key=${span.memory.id} span=${span} asOf=${asOf} now=${now} place=${place} />`;
  return html`<div class="toolbar">
      <label class="as-of">As of <input type="datetime-local" value=${localInput(asOf)} onChange=${type} /></label>
      <${Button} onClick=${() => go(0)} disabled=${!at}>Now<//>
      <span class="muted" role="status">${count(holding, "memory", "memories")} ${at ? "held then" : "in force"}${isPartial && `, of the ${spans.length} last recorded`}</span>
      <${Check} checked=${!!changed} onChange=${() => amend({ changed: changed ? "" : "1" })}>Only what changed<//>
    </div>
    <div class="timeline">
      <ul class="legend optional" aria-hidden="true">
        <li class="holds"><i />Holds</li><li class="ended"><i />Ended</li><li class="later"><i />Not said yet</li>
      </ul>
      <div class="ruler">
        ${ticks.map(({ time, name }) => html`<span style=${left(time)}>${name}</span>`)}
        <span class="now" style=${left(now)}>Now</span>
        <input type="range" aria-label="Move through time" aria-valuetext=${dateTime(asOf)} max=${STEPS}
          value=${Math.round(place(asOf) * STEPS)} onInput=${slide} />
      </div>
      <ul class="list">
        ${all.filter((chain) => !changed || hasChanged(chain)).map((chain) => html`<li>${chain.map(row)}</li>`)}
      </ul>
      <div class="rules">${ticks.map(({ time }) => html`<i style=${left(time)} />`)}<b style=${left(asOf)} /></div>
    </div>
    ${changed && !all.some(hasChanged) && html`<${Empty} title="Nothing has changed">No memory here was superseded or has expired.<//>`}`;
}

/** @param {import("../owner.js").TabProps} props */
export function Timeline({ owner }) {
  const states = ["current", "superseded", "expired"];
  const memories = useList("list-memories", { ...owner, states }, { pageSize: 60 });
  const empty = html`<${Empty} icon="clock" title="No history yet">
    Each memory appears here as a bar, from when it was said until another supersedes it.
  <//>`;
  return html`<section class="card" aria-label="Timeline">
    <${Loaded} load=${memories} empty=${empty}>
      ${(/** @type {Memory[]} */ rows) => html`<${Picture} memories=${rows} isPartial=${!!memories.more} />`}
    <//>
  </section>`;
}
