// Erasure: first what will go, then the receipt.

import { call, randomId } from "../lib/api.js";
import { count } from "../lib/format.js";
import { useCall } from "../lib/load.js";
import { html, useState } from "../lib/preact.js";
import { Button } from "./controls.js";
import { closeDialog, Dialog, FormDialog, openDialog } from "./dialog.js";
import { Facts } from "./display.js";
import { Icon } from "./icon.js";
import { Loaded, Notice } from "./states.js";

/** @param {Receipt} receipt */
export const erasedParts = ({ memories, turns, redactedTurns, sessions, documents, stateKeys }) =>
  [
    memories && count(memories, "memory", "memories"),
    turns && count(turns, "turn"),
    redactedTurns && `The words that state it in ${count(redactedTurns, "turn")}`,
    sessions && count(sessions, "session"),
    documents && count(documents, "document"),
    stateKeys && `${count(stateKeys, "key")} of agent state`,
  ].filter((part) => part !== 0);

/** @param {{ parts: string[], icon: "trash" | "check" }} props */
const Parts = ({ parts, icon }) =>
  html`<ul class="parts">
    ${parts.map((part) => html`<li><${Icon} name=${icon} />${part}</li>`)}
    ${parts.length === 0 && html`<li>Nothing is stored.</li>`}
  </ul>`;

/** @param {{ receipt: Receipt }} props */
const ReceiptDialog = ({ receipt }) =>
  html`<${Dialog} title="Erased">
    <div class="stack">
      <${Parts} parts=${erasedParts(receipt)} icon="check" />
      <${Facts} facts=${[["Receipt", html`<code>${receipt.erasureId}</code>`]]} />
      ${
        receipt.cachePurgePending &&
        html`<${Notice} tone="warn">Redis is away. Its copy is never served, and its removal is queued.<//>`
      }
    </div>
    <footer><${Button} look="primary" autofocus onClick=${closeDialog}>Done<//></footer>
  <//>`;

/**
 * @param {{ title: string, subject: View, disabled?: boolean, children: View,
 *   erase: (requestId: string) => Promise<Receipt> }} props
 */
function EraseDialog({ title, subject, disabled, erase, children }) {
  const [requestId] = useState(() => randomId());
  const save = async () => html`<${ReceiptDialog} receipt=${await erase(requestId)} />`;
  return html`<${FormDialog} title=${title} verb="Erase for good" look="danger" save=${save} disabled=${disabled}>
    <blockquote>${subject}</blockquote>
    <p>This cannot be undone. It will erase:</p>
    ${children}
  <//>`;
}

/** @typedef {{ title: string, subject: View, request: Fields, after?: () => void }} Forgetting */

/** @param {Forgetting} props */
function ForgetDialog({ title, subject, request, after }) {
  const preview = useCall("preview-forget", request);
  /** @param {string} requestId */
  async function erase(requestId) {
    const receipt = await call("forget", { ...request, requestId });
    after?.();
    return receipt;
  }
  return html`<${EraseDialog} title=${title} subject=${subject} erase=${erase} disabled=${!preview.data}>
    <${Loaded} load=${preview}>
      ${(/** @type {Answers["preview-forget"]} */ { erased }) => html`<${Parts} parts=${erasedParts(erased)} icon="trash" />`}
    <//>
  <//>`;
}

/** @param {Forgetting} forgetting */
export const askToForget = (forgetting) => openDialog(html`<${ForgetDialog} ...${forgetting} />`);

/** @param {Owner} owner @param {Doc} document @param {() => void} after */
export function askToDelete(owner, { id, title, passages }, after) {
  /** @param {string} requestId */
  async function erase(requestId) {
    const { erased } = await call("delete-document", { ...owner, documentId: id, requestId });
    after();
    return erased;
  }
  openDialog(html`<${EraseDialog} title="Erase this document?" subject=${title || id} erase=${erase}>
    <${Parts} parts=${[`1 document, with ${count(passages, "passage")}`]} icon="trash" />
  <//>`);
}
