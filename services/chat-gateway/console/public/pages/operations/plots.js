import { call } from "../../lib/api.js";
import { useCaller } from "../../lib/caller.js";
import { clock, count, DAY, number, timeFormat, words } from "../../lib/format.js";
import { useCall } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { Chart } from "../../ui/chart.js";
import { Chips } from "../../ui/controls.js";
import { Card, Stats } from "../../ui/display.js";
import { Empty, Loaded, Notice } from "../../ui/states.js";
import { ActionButton } from "../../ui/toast.js";

const weekday = timeFormat({ weekday: "short", hour: "2-digit", minute: "2-digit" });
const utcDay = timeFormat({ day: "numeric", month: "short", timeZone: "UTC" });
const DAYS = 30;

export const RANGES = [
  { param: "", label: "Hour", minutes: 60, format: clock },
  { param: "day", label: "Day", minutes: 24 * 60, format: weekday },
  { param: "week", label: "Week", minutes: 7 * 24 * 60, format: weekday },
];

/** @param {{ held: number }} props */
export function Held({ held }) {
  const { isAdmin, hasExtractionModel } = useCaller();
  const backfill = html`<${ActionButton} write=${() => call("backfill", {})} done="The held jobs are queued">Backfill<//>`;
  return html`<${Notice} action=${isAdmin && hasExtractionModel && backfill}>
    ${count(held, "held job waits", "held jobs wait")} for ${hasExtractionModel ? "a backfill, which spends tokens" : "a model to form memories with"}.
  <//>`;
}

/** @param {{ queue: import("../../lib/load.js").Load<Answers["get-queue"]>, range: (typeof RANGES)[0] }} props */
export function Queue({ queue, range }) {
  const ranges = html`<${Chips} label="Last" param="range" value=${range.param} options=${RANGES.map((it) => [it.param, it.label])} />`;
  /** @param {Answers["get-queue"]} answer */
  function view({ queued, running, held, dead, history }) {
    const stats = [
      { label: "Queued", value: number(queued) },
      { label: "Running", value: number(running) },
      { label: "Held", value: number(held) },
      { label: "Failed", value: number(dead), tone: dead ? "bad" : "" },
    ];
    const points = history.map(({ endTime, depth }) => ({
      name: range.format(endTime),
      values: [depth],
    }));
    const finished = history.reduce((sum, period) => sum + period.finished, 0);
    const summary = `${number(Math.max(...history.map(({ depth }) => depth)))} at the highest point; ${count(finished, "job")} finished`;
    return html`<div class="body stack">
      <${Stats} stats=${stats} />
      <${Chart} label="Queue depth" series=${["Queued or running"]} points=${points} summary=${summary} joined />
    </div>`;
  }
  return html`<${Card} title="Queue depth" aside=${ranges}><${Loaded} load=${queue}>${view}<//><//>`;
}

/** @param {Usage[]} usage */
function usageView(usage) {
  /** @param {Usage[]} rows @param {("inputTokens" | "outputTokens")[]} kinds */
  const total = (rows, kinds = ["inputTokens", "outputTokens"]) =>
    rows.flatMap((row) => kinds.map((kind) => Number(row[kind]))).reduce((a, b) => a + b, 0);
  const purposes = [...new Set(usage.map(({ purpose }) => purpose))].sort();
  const points = Array.from({ length: DAYS }, (_, at) => {
    const day = new Date(Date.now() - (DAYS - 1 - at) * DAY).toISOString().slice(0, 10);
    const values = purposes.map((purpose) =>
      total(usage.filter((it) => it.day === day && it.purpose === purpose)),
    );
    return { name: utcDay(day), values };
  });
  const stats = [
    { label: "Today", value: number(points[DAYS - 1].values.reduce((a, b) => a + b, 0)) },
    { label: "Input", value: number(total(usage, ["inputTokens"])) },
    { label: "Output", value: number(total(usage, ["outputTokens"])) },
  ];
  return html`<div class="body stack">
    <${Stats} stats=${stats} />
    <${Chart} label="Token use" series=${purposes.map(words)} points=${points} summary="${count(total(usage), "token")} in all" />
  </div>`;
}

export function TokenUse() {
  const { isAdmin } = useCaller();
  const load = useCall("get-usage", isAdmin ? { days: DAYS } : null, { everyMs: 30_000 });
  const empty = html`<${Empty} icon="chart" title="No tokens spent">Chat, and forming memories, are counted here by day.<//>`;
  return html`<${Card} title="Token use" aside=${html`<span class="muted">Last ${DAYS} days, UTC</span>`}>
    ${
      isAdmin
        ? html`<${Loaded} load=${{ ...load, data: load.data?.usage }} empty=${empty}>${usageView}<//>`
        : html`<${Empty} icon="lock" title="Spending is for admins">Sign in with an admin key to see it.<//>`
    }
  <//>`;
}
