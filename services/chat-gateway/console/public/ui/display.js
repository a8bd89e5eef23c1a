// Small ways to show a value.

import { ago, dateTime, percent } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Icon } from "./icon.js";

/** @param {{ tone?: string, icon?: import("./icon.js").IconName, children: View }} props */
export const Badge = ({ tone = "", icon, children }) =>
  html`<span class="badge ${tone}">${icon && html`<${Icon} name=${icon} />`}${children}</span>`;

/** @param {{ time: string, format?: (time: string) => string }} props */
export const Time = ({ time, format = ago }) =>
  html`<time datetime=${time} title=${dateTime(time)}>${format(time)}</time>`;

/** Parts of a line, between dots. @param {{ parts: View[] }} props */
export const Meta = ({ parts }) =>
  html`<span class="meta">${parts.filter(Boolean).map((part) => html`<bdi>${part}</bdi>`)}</span>`;

/** Names with their values, less the empty ones. @param {{ facts: [string, View][] }} props */
export const Facts = ({ facts }) =>
  html`<dl class="facts">
    ${facts.map(([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}
  </dl>`;

/** @param {Labels} labels @returns {[string, View][]} */
export const labelFacts = ({ agentId, tags, metadata }) => [
  ["Agent", agentId],
  ["Tags", tags.length > 0 && tags.map((tag) => html`<${Badge}>${tag}<//>`)],
  ...Object.entries(metadata),
];

/** @param {{ stats: { label: string, value: View, tone?: string }[] }} props */
export const Stats = ({ stats }) =>
  html`<dl class="stats">
    ${stats.map(({ label, value, tone }) => html`<div><dt>${label}</dt><dd class=${tone}>${value}</dd></div>`)}
  </dl>`;

/** Without a `max`, it is not known how far there is to go. @param {{ label: string, value: number, max?: number }} props */
export const Progress = ({ label, value, max }) =>
  html`<div class="progress" role="progressbar" aria-label=${label} aria-valuemax=${max}
      aria-valuenow=${max ? Math.min(value, max) : undefined}>
    <i class=${max ? "" : "endless"} style=${{ width: max ? percent(value, max) : "" }} />
  </div>`;

/** @param {{ title: View, aside?: View, class?: string, children: View }} props */
export const Card = ({ title, aside, class: more = "", children }) =>
  html`<section class="card ${more}">
    <header><h2>${title}</h2>${aside}</header>
    ${children}
  </section>`;

/** Text to be read exactly. @param {{ label: string, children: View }} props */
export const Exact = ({ label, children }) =>
  html`<pre class="exact" tabindex="0" role="group" aria-label=${label}>${children}</pre>`;

/** A context, to the letter, with all but its entries toned down. @param {{ text: string }} props */
export const Context = ({ text }) =>
  html`<${Exact} label="Memory block">
    ${text.split(/(?<=\n)/).map((line) => html`<span class=${/^[- ] /.test(line) ? "entry" : "frame"}>${line}</span>`)}
  <//>`;

/**
 * @template Row
 * @param {{ label: string, rows: Row[], keyOf: (row: Row) => string,
 *   columns: { name: string, cell: (row: Row) => View, class?: string }[] }} props
 */
export const Table = ({ label, rows, keyOf, columns }) =>
  html`<table aria-label=${label}>
    <thead><tr>${columns.map((it) => html`<th class=${it.class}><span>${it.name}</span></th>`)}</tr></thead>
    <tbody>
      ${rows.map(
        (row) => html`<tr key=${keyOf(row)}>
          ${columns.map((it) => html`<td class=${it.class}>${it.cell(row)}</td>`)}
        </tr>`,
      )}
    </tbody>
  </table>`;
