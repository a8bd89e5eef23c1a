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

/** @type {Record<string, string>} */
const MEANINGS = {
  meaning: "How close it is in meaning",
  best_meaning: "Its meaning, against the closest item's",
  keyword: "Keywords that it shares with the query",
  phrase: "Keywords that stand together, as in the query",
  only_asks: "Keywords that it has only inside a question",
  identifier: "It holds a rare code or name from the query",
  nearby_meaning: "The meaning of the turns around it; for a memory, its own",
  nearby_keywords: "The keywords of the turns around it; for a memory, its own",
  answers: "The turn before asked about the keywords",
  replies: "The turn before was a question that matches better",
  continues: "The turn two back matches better",
  session: "The best meaning in its session; for a memory, its own",
  speaker: "The query names, or implies, its speaker",
  opening: "It opens its session",
  date_said: "It was said at a time that the query names",
  date_mentioned: "It mentions a time that the query names",
  tells_when: "The query asks when, and it holds a time",
  dated: "It names a time",
  recency: "How new it is",
  answer_type: "It holds the number or name that the query asks for",
  about_self: "It is in the first person",
  about_listener: "It is in the second person",
  figures: "It has digits",
  substance: "It is more than small talk",
  length: "It is long, so some part of it matches by chance",
  memory: "It is a memory, not a turn or a passage",
  importance: "The memory's importance",
  use: "How often the memory has been recalled",
  replaces: "It superseded what a matching turn said, and takes that turn's score",
};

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
        <dt title=${MEANINGS[name]}>${words(name)}</dt>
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
