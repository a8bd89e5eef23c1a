// What each signal added to a score, or took from it.

import { percent, words } from "../lib/format.js";
import { html } from "../lib/preact.js";

/** Signals share a colour by what they look at. The last family takes the rest. */
const FAMILIES = /** @type {const} */ ([
  ["Meaning", /^(best_)?meaning$/],
  ["Keywords", /^(keyword|phrase|identifier|only_asks)$/],
  ["Conversation", /^(nearby_.*|answers|replies|continues|session|speaker|opening)$/],
  ["Time", /^(date.*|tells_when|recency|newest)$/],
  ["Other", /./],
]);

/** @param {string} signal */
const family = (signal) => FAMILIES.findIndex(([, pattern]) => pattern.test(signal));

/** @param {{ names: readonly string[] }} props */
export const Legend = ({ names }) =>
  html`<ul class="legend">${names.map((name, at) => html`<li><i class="series-${at}" />${name}</li>`)}</ul>`;

export const SignalLegend = () => html`<${Legend} names=${FAMILIES.map(([name]) => name)} />`;

/**
 * A bar as long as the score, divided among the families that raised it.
 * @param {{ score: number, signals: Shares }} props
 */
export function Score({ score, signals }) {
  const sums = FAMILIES.map(() => 0);
  for (const [signal, share] of Object.entries(signals)) sums[family(signal)] += Math.max(share, 0);
  const part = (/** @type {number} */ sum, /** @type {number} */ at) =>
    sum > 0 && html`<i class="series-${at}" style=${{ flexGrow: sum * 1000 }} />`;
  return html`<span class="score" title="Score">
    <span class="track"><span style=${{ width: percent(score, 1) }}>${sums.map(part)}</span></span>
    ${score.toFixed(2)}
  </span>`;
}

/** @param {{ rows: { name: string, size: number, series: number, text: string }[] }} props */
export function Bars({ rows }) {
  const longest = Math.max(...rows.map(({ size }) => Math.abs(size)));
  return html`<dl class="bars">
    ${rows.map(
      ({ name, size, series, text }) => html`<div>
        <dt>${words(name)}</dt>
        <dd>
          <span><i class="series-${series} ${size < 0 ? "negative" : ""}"
            style=${{ width: percent(Math.abs(size), longest) }} /></span>
          ${text}
        </dd>
      </div>`,
    )}
  </dl>`;
}

/** @param {{ signals: Shares }} props */
export function Signals({ signals }) {
  const rows = Object.entries(signals)
    .filter(([, size]) => Math.abs(size) >= 0.0005)
    .sort(([, a], [, b]) => b - a)
    .map(([name, size]) => {
      const text = `${size < 0 ? "−" : "+"}${Math.abs(size).toFixed(3)}`;
      return { name, size, series: family(name), text };
    });
  return html`<${Bars} rows=${rows} />`;
}
