// Chat as any user, with the reasons for each reply beside it.

import { randomId } from "../../lib/api.js";
import { useCaller } from "../../lib/caller.js";
import { count } from "../../lib/format.js";
import { useList, useSettled } from "../../lib/load.js";
import { html, useState } from "../../lib/preact.js";
import { amend, ids, linkTo, route } from "../../lib/route.js";
import { Button, Check, Field, inputOf, Suggestions } from "../../ui/controls.js";
import { Heading } from "../../ui/shell.js";
import { Notice } from "../../ui/states.js";
import { Composer, Log, Messages } from "./conversation.js";
import { isPending, useExchanges } from "./exchanges.js";
import { useFormed } from "./formed.js";
import { Inspector } from "./inspector.js";

/** @typedef {import("./exchanges.js").Setting} Setting */

const newSessionId = () => `console-${randomId(4)}`;

/** @param {{ setting: Setting }} props */
function Settings({ setting: { userId, agentId = "", tokenBudget } }) {
  const { boundUserId, mayWrite } = useCaller();
  const text = useSettled(userId);
  const users = useList("search-users", boundUserId ? null : { text }, { pageSize: 8 });
  /** @param {string} param */
  const sets =
    (param, more = {}) =>
    (/** @type {Event} */ event) =>
      amend({ [param]: inputOf(event).value, ...more });
  return html`<div class="toolbar pair">
    <${Field} label="User" list="users" value=${userId} readonly=${!!boundUserId} maxlength="256" placeholder="Any id"
      onInput=${sets("user", { session: "", ids: "" })} />
    <${Field} label="Agent" value=${agentId} maxlength="256" placeholder="None" onInput=${sets("agent")} />
    ${mayWrite && html`<${Field} label="Token budget" type="number" min="1" value=${tokenBudget ?? ""} placeholder="Default" onInput=${sets("budget")} />`}
    <${Suggestions} id="users" values=${users.data?.map(({ id }) => id) ?? []} />
  </div>`;
}

/** @param {{ setting: Setting }} props */
function Selection({ setting: { userId, agentId, memoryIds, skipSearch } }) {
  const picker = linkTo({ userId }, "memories", { ids: memoryIds.join(","), as: agentId });
  return html`<div class="toolbar chosen">
    <span>Using <a href=${picker}>${count(memoryIds.length, "ticked memory", "ticked memories")}</a></span>
    <${Check} checked=${!skipSearch} onChange=${() => amend({ search: skipSearch ? "1" : "" })}>Search too<//>
    <${Button} look="quiet" icon="close" label="Drop the selection" onClick=${() => amend({ ids: "", search: "" })} />
  </div>`;
}

function Mode() {
  const { mayWrite, hasChatModel } = useCaller();
  if (!mayWrite)
    return html`<${Notice}>Your key is read-only, so a message is only matched. Nothing is stored.<//>`;
  return (
    !hasChatModel &&
    html`<${Notice}>
      No chat model is set, so messages are captured and recalled with no reply. For replies, set${" "}
      <code>ANTHROPIC_API_KEY</code> or <code>KEEPSAKE_OPENAI_BASE_URL</code>.
    <//>`
  );
}

export function Playground() {
  const { boundUserId, mayWrite } = useCaller();
  const { params } = route.use();
  const [[fresh, setFresh], [draft, setDraft], [inspectedId, inspect]] = [
    useState(newSessionId),
    useState(""),
    useState(""),
  ];
  const memoryIds = ids(params.ids);
  /** @type {Setting} */
  const setting = {
    userId: boundUserId || params.user || "",
    sessionId: params.session || fresh,
    agentId: params.agent,
    memoryIds,
    skipSearch: memoryIds.length > 0 && !params.search,
    tokenBudget: Number(params.budget) || undefined,
  };
  const { userId, sessionId } = setting;
  const { exchanges: all, send, attempt } = useExchanges();
  const ofUser = all.filter((it) => it.setting.userId === userId);
  const exchanges = ofUser.filter((it) => it.setting.sessionId === sessionId);
  // A browser has only a few connections to a host, so an idle tab holds none.
  const formedOf = useFormed(mayWrite && (draft || ofUser.length > 0) ? userId : "");
  const inspected =
    exchanges.find(({ id }) => id === inspectedId) ?? exchanges.findLast((it) => it.recalled);

  function submit() {
    send(setting, draft);
    setDraft("");
    inspect("");
    if (mayWrite) amend({ session: sessionId });
  }
  function restart() {
    setFresh(newSessionId());
    amend({ session: "" });
    document.querySelector("textarea")?.focus();
  }
  /** @param {import("./exchanges.js").Exchange} exchange */
  function messages(exchange) {
    function show() {
      inspect(exchange.id);
      document.querySelector(".inspector")?.scrollIntoView({ block: "nearest" });
    }
    return html`<${Messages} key=${exchange.id} exchange=${exchange} formed=${formedOf(exchange).length}
      isInspected=${exchange === inspected} inspect=${show} retry=${() => attempt(exchange)} />`;
  }
  return html`<${Heading} title="Playground" about=${html`<span>Session <code>${sessionId}</code></span>`}>
      <${Button} icon="plus" onClick=${restart}>New session<//>
    <//>
    <div class="columns playground">
      <section class="card" aria-label="Chat">
        <${Settings} setting=${setting} />
        ${userId && memoryIds.length > 0 && html`<${Selection} setting=${setting} />`}
        <${Mode} />
        <${Log} key=${`${userId} ${sessionId}`} userId=${userId} sessionId=${sessionId === fresh ? "" : sessionId} exchanges=${exchanges}>
          ${exchanges.map(messages)}
        <//>
        <${Composer} draft=${draft} onDraft=${setDraft} send=${submit} pending=${exchanges.find(isPending)} isReady=${userId.trim() !== ""} />
      </section>
      <${Inspector} exchange=${inspected} formed=${inspected ? formedOf(inspected) : []} />
    </div>`;
}
