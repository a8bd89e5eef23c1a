// The block that the ticked memories make, as the gateway packs it for a chat.

import { count, number } from "../../lib/format.js";
import { useCall } from "../../lib/load.js";
import { html, useEffect, useState } from "../../lib/preact.js";
import { link } from "../../lib/route.js";
import { Button, Check } from "../../ui/controls.js";
import { CopyButton } from "../../ui/copy.js";
import { Dialog, openDialog } from "../../ui/dialog.js";
import { Card, Context, Exact, Meta, Progress } from "../../ui/display.js";
import { Empty, Loaded, Notice } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { untick, untickAll, useSelection } from "./selection.js";

/** One word for a POSIX shell. @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** @param {{ request: Fields, tokenBudget: number }} props */
function CallDialog({ request, tokenBudget }) {
  const [name, setName] = useState("chat");
  const own =
    name === "chat"
      ? { sessionId: "YOUR_SESSION", message: "YOUR_MESSAGE" }
      : { query: "YOUR_QUERY", tokenBudget };
  const text = [
    `curl ${quoted(new URL(`v1/${name}`, location.href).href)}`,
    `-H "authorization: Bearer $KEEPSAKE_API_KEY"`,
    `-d ${quoted(JSON.stringify({ ...request, skipSearch: true, ...own }, null, 2))}`,
  ].join(" \\\n  ");
  /** @param {string} value @param {string} label @param {string} hint */
  const choice = (value, label, hint) =>
    html`<${Check} type="radio" name="call" checked=${name === value} onChange=${() => setName(value)} hint=${hint}>${label}<//>`;
  return html`<${Dialog} title="The selection as a call">
    <div class="stack">
      <div class="choices pair">
        ${choice("chat", "Chat", "Keepsake asks the model")}${choice("recall", "Recall", "You get the block")}
      </div>
      <${Exact} label="Command">${text}<//>
    </div>
    <footer><${CopyButton} look="primary" text=${text} /></footer>
  <//>`;
}

/** @param {{ preview: Answers["preview-context"] }} props */
function Block({ preview: { context, tokens, tokenBudget, items, cutIds } }) {
  const cut = items.filter(({ id }) => cutIds.includes(id));
  return html`<div class="body stack">
    ${
      context
        ? html`<${Context} text=${context} />`
        : html`<${Empty} title="The block is empty">Tick memories to see them as the model will.<//>`
    }
    ${
      cut.length > 0 &&
      html`<${Notice} tone="warn">
        The budget cuts ${count(cut.length, "memory", "memories")}: ${cut.map(({ text }) => html`<q>${text.slice(0, 60)}</q>`)}
      <//>`
    }
    <div class="stack tight">
      <span class="line">
        <strong role="status">${count(tokens, "token")}</strong><span class="muted">estimated, of ${number(tokenBudget)}</span>
      </span>
      <${Progress} label="Share of the token budget" value=${tokens} max=${tokenBudget} />
    </div>
  </div>`;
}

/** @param {{ userId: string }} props */
export function Preview({ userId }) {
  const { memoryIds, agentId } = useSelection();
  const request = { userId, agentId, memoryIds };
  const preview = useCall("preview-context", request);
  const stale = memoryIds[Number(preview.error?.field.match(/^memoryIds\[(\d+)\]$/)?.[1])];
  useEffect(() => {
    if (!stale) return;
    untick(stale);
    toast("Unticked a memory that is no longer current, or is private to another agent");
  }, [stale]);

  const standing = preview.data?.items.filter(
    (it) => it.standing && !memoryIds.includes(it.id),
  ).length;
  const parts = [
    `${memoryIds.length} ticked`,
    !!standing && `${standing} standing, always given`,
    agentId && `as ${agentId}`,
  ];
  const some = memoryIds.length > 0;
  const copy = () =>
    openDialog(html`<${CallDialog} request=${request} tokenBudget=${preview.data?.tokenBudget} />`);
  const playground = link(["playground"], {
    user: userId,
    agent: agentId,
    ids: memoryIds.join(","),
  });
  const title = html`What the model gets as <code>{{memory}}</code>`;
  const show = () => document.querySelector(".preview")?.scrollIntoView();
  return html`<${Card} class="preview" title=${title}>
      <div class="line selection">
        <${Meta} parts=${parts} />
        ${some && html`<${Button} look="quiet" onClick=${untickAll}>Clear<//>`}
      </div>
      <${Loaded} load=${stale ? { ...preview, error: undefined } : preview}>
        ${(/** @type {Answers["preview-context"]} */ data) => html`<${Block} preview=${data} />`}
      <//>
      <footer>
        <${Button} look="primary" icon="chat" href=${some ? playground : undefined} disabled=${!some || undefined}>Send to playground<//>
        <${Button} icon="code" onClick=${copy} disabled=${!some}>Copy as a call<//>
      </footer>
    <//>
    ${
      some &&
      html`<div class="dock">
        <${Meta} parts=${[parts[0], preview.data && count(preview.data.tokens, "token")]} />
        <${Button} look="primary" onClick=${show}>See the preview<//>
      </div>`
    }`;
}
