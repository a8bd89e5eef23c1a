// What a key that may write can do to a memory.

import { call } from "../../lib/api.js";
import { date } from "../../lib/format.js";
import { useCall } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { amend } from "../../lib/route.js";
import { Button, Check } from "../../ui/controls.js";
import { FormDialog, openDialog } from "../../ui/dialog.js";
import { askToForget } from "../../ui/erase.js";
import { Loaded } from "../../ui/states.js";
import { ActionButton, toast } from "../../ui/toast.js";
import { Editor } from "./editor.js";
import { untick } from "./selection.js";

/** @typedef {{ owner: Owner, memory: Memory }} Props */

/** @param {Props} props */
function Conflict({ owner, memory }) {
  const rival = useCall("get-memory", { ...owner, memoryId: memory.conflictsWith });
  /** @param {FormData} form */
  async function save(form) {
    const holds = form.get("holds");
    await call("resolve-conflict", { ...owner, memoryId: holds || memory.id, keepBoth: !holds });
    if (holds) untick(holds === memory.id ? memory.conflictsWith : memory.id);
    toast("The conflict is resolved");
  }
  const choice = (/** @type {Memory} */ { id, text, origin, time }) =>
    html`<${Check} type="radio" name="holds" value=${id} required hint="From the ${origin}, ${date(time)}">${text}<//>`;
  return html`<${FormDialog} title="Which one holds?" verb="Resolve" save=${save} disabled=${!rival.data}>
    <p class="muted">The other becomes its history, and can be restored.</p>
    <${Loaded} load=${rival}>
      ${(/** @type {{ memory: Memory }} */ other) => html`<div class="choices">
        ${[other.memory, memory].map(choice)}
        <${Check} type="radio" name="holds" value="" hint="They do not contradict each other">Both<//>
      </div>`}
    <//>
  <//>`;
}

/** What a memory superseded, however long ago. @param {string} id @param {Memory[]} history */
function earlierVersions(id, history) {
  const ids = new Set([id]);
  for (const later of ids) for (const it of history) if (it.supersededBy === later) ids.add(it.id);
  return history.filter((it) => it.id !== id && ids.has(it.id));
}

/** @param {Props & { history: Memory[] }} props */
export function Actions({ owner, memory, history }) {
  const { id, text, state, pinned, conflictsWith } = memory;
  const request = { ...owner, memoryId: id };
  const isCurrent = state === "current";
  const isEditable = isCurrent || state === "expired" || state === "archived";
  /** @param {(props: Props) => View} dialog */
  const opens =
    (dialog, more = {}) =>
    () =>
      openDialog(html`<${dialog} owner=${owner} memory=${memory} ...${more} />`);
  const pin = () => call("edit-memory", { ...request, pinned: !pinned });
  const archive = () => call("archive-memory", request).then(() => untick(id));
  const restore = () => call("restore-memory", request);
  function after() {
    untick(id);
    amend({ memory: "" });
  }
  const earlier = earlierVersions(id, history).map(
    (it) => html`<small>Earlier: <s>${it.text}</s></small>`,
  );
  const forget = () =>
    askToForget({ title: "Forget this memory?", subject: [text, earlier], request, after });
  return html`<div class="actions">
    ${isCurrent && conflictsWith && html`<${Button} look="primary" onClick=${opens(Conflict)}>Resolve conflict<//>`}
    ${isEditable && html`<${Button} icon="edit" onClick=${opens(Editor)}>Edit<//>`}
    ${isCurrent && html`<${Button} icon="replace" onClick=${opens(Editor, { supersede: true })}>Supersede<//>`}
    ${isEditable && html`<${ActionButton} icon="pin" write=${pin} done=${pinned ? "Unpinned" : "Pinned: it will never decay"}>${pinned ? "Unpin" : "Pin"}<//>`}
    ${
      isCurrent
        ? html`<${ActionButton} icon="archive" write=${archive} done="Archived: restore it under State, Archived">Archive<//>`
        : html`<${ActionButton} icon="restore" write=${restore} done="Restored">Restore<//>`
    }
    <${Button} icon="trash" look="quiet bad last" onClick=${forget}>Forget<//>
  </div>`;
}
