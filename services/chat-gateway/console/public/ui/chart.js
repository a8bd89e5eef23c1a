// Stacked columns over time. Pointing at one, or the arrow keys, reads out its values.

import { number, percent } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { Legend } from "./signals.js";

/** The next even round number, so that half of it is whole too. @param {number} value */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return unit * ([2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} value */
const compact = (value) => value.toLocaleString("en", { notation: "compact" });

/**
 * @param {{ label: string, series: string[], points: { name: string, values: number[] }[],
 *   summary: string, joined?: boolean }} props `joined` is for a level, as against amounts.
 */
export function Chart({ label, series, points, summary, joined }) {
  const [pointed, point] = useState(-1);
  const top = ceiling(Math.max(...points.map(({ values }) => sum(values))));
  const [chosen, last] = [points[pointed], points.length - 1];
  const parts = chosen?.values.map((value, at) => `${number(value)} ${series[at].toLowerCase()}`);
  const reading = chosen ? `${chosen.name}: ${parts.join(", ") || "none"}` : summary;
  /** @param {KeyboardEvent} event */
  function step({ key }) {
    const by = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    if (by) point(pointed < 0 ? last : Math.max(0, Math.min(last, pointed + by)));
  }
  return html`<figure class="chart ${joined ? "joined" : ""}">
    <figcaption><span aria-live=${chosen ? "polite" : "off"}>${reading}</span>
      ${series.length > 1 && html`<${Legend} names=${series} />`}
    </figcaption>
    <div class="scale" aria-hidden="true">
      ${[top, top / 2, 0].map((value) => html`<span>${compact(value)}</span>`)}
    </div>
    <div class="plot" role="img" aria-label="${label}. ${summary}" tabindex="0" onKeyDown=${step}
        onPointerLeave=${() => point(-1)} onBlur=${() => point(-1)}>
      ${points.map(
        (
          { values },
          at,
        ) => html`<div class=${at === pointed ? "pointed" : ""} onPointerEnter=${() => point(at)}>
          ${values.map((value, of) => value > 0 && html`<i class="series-${of}" style=${{ height: percent(value, top) }} />`)}
        </div>`,
      )}
    </div>
    <div class="span" aria-hidden="true">
      ${[0, last >> 1, last].map((at) => html`<span>${points[at].name}</span>`)}
    </div>
  </figure>`;
}
