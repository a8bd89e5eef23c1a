// The form that adds a memory, edits one, or supersedes one with another.

import { call, randomId } from "../../lib/api.js";
import { localInput } from "../../lib/format.js";
import { useCall } from "../../lib/load.js";
import { html, useState } from "../../lib/preact.js";
import { Button, Check, Field, Suggestions } from "../../ui/controls.js";
import { FormDialog } from "../../ui/dialog.js";
import { toast } from "../../ui/toast.js";
import { untick } from "./selection.js";

/** @type {[string, string][]} */
export const TYPES = [
  ["semantic", "Semantic"],
  ["episodic", "Episodic"],
  ["procedural", "Procedural"],
];

/** @param {{ metadata: Record<string, string> }} props */
function MetadataFields({ metadata }) {
  const [entries, setEntries] = useState(() =>
    Object.entries(metadata).map((it) => [...it, randomId()]),
  );
  const remove = (/** @type {string} */ key) => setEntries(entries.filter((it) => it[2] !== key));
  return html`<fieldset class="stack tight">
    <legend>Metadata</legend>
    ${entries.map(
      ([name, value, key]) => html`<div class="pair" key=${key}>
        <input name="name" aria-label="Name" placeholder="Name" defaultValue=${name} />
        <textarea name="value" aria-label="Value" placeholder="Value" rows="1" defaultValue=${value} />
        <${Button} icon="close" look="quiet" label="Remove this pair" onClick=${() => remove(key)} />
      </div>`,
    )}
    <div><${Button} icon="plus" onClick=${() => setEntries([...entries, ["", "", randomId()]])}>Add a pair<//></div>
  </fieldset>`;
}

/** A text area changes the ends of lines by itself. @param {unknown} typed @param {unknown} former */
const isUntouched = (typed, former) =>
  typeof former === "string" && typed === former.replace(/\r\n?/g, "\n");

/**
 * What both Remember and EditMemory take. A field that was not touched stays exactly as it was.
 * @param {FormData} form @param {Memory} [edited]
 */
function read(form, edited) {
  const formerExpiry = edited?.expiresAt;
  const text = (/** @type {string} */ name) => String(form.get(name));
  const values = form.getAll("value");
  const pairs = form.getAll("name").map((name, at) => {
    const former = edited?.metadata[String(name)];
    return [name, isUntouched(values[at], former) ? former : values[at]];
  });
  const expiry = text("expires");
  const isSameExpiry = formerExpiry && expiry === localInput(formerExpiry);
  return {
    fields: {
      text: isUntouched(text("text"), edited?.text) ? undefined : text("text"),
      type: text("type"),
      category: text("category"),
      importance: Number(text("importance")),
      standing: form.has("standing"),
      pinned: form.has("pinned"),
      expiresAt: isSameExpiry ? formerExpiry : expiry ? new Date(expiry).toISOString() : undefined,
    },
    labels: {
      tags: text("tags")
        .split("\n")
        .filter((tag) => tag.trim()),
      metadata: Object.fromEntries(pairs.filter(([name]) => name)),
    },
  };
}

/** @param {{ owner: Owner, memory?: Memory, supersede?: boolean }} props */
export function Editor({ owner, memory, supersede }) {
  const [requestId] = useState(() => randomId());
  const categories = useCall("get-user", owner).data?.categories ?? [];
  const edited = supersede ? undefined : memory;
  /** @param {FormData} form */
  async function save(form) {
    const { fields, labels } = read(form, edited);
    if (edited) {
      const { id: memoryId, etag } = edited;
      await call("edit-memory", {
        ...owner,
        ...fields,
        labels,
        memoryId,
        etag,
        neverExpires: !fields.expiresAt,
      });
    } else {
      const audience = { agentId: form.get("agent"), private: form.has("private") };
      const succession = { supersedes: memory?.id, key: memory?.key };
      await call("remember", {
        ...owner,
        ...fields,
        ...labels,
        ...audience,
        ...succession,
        requestId,
      });
      if (memory) untick(memory.id);
    }
    toast("Saved");
  }
  const title = edited
    ? "Edit memory"
    : memory
      ? "Supersede memory"
      : owner.userId
        ? "Add a memory"
        : "Add a memory for every user";
  const hint =
    memory &&
    (edited ? "An earlier text stays in its history." : "The one above stays as history, dated.");
  return html`<${FormDialog} title=${title} verb="Save" save=${save}>
    ${supersede && html`<blockquote><s>${memory?.text}</s></blockquote>`}
    <${Field} label=${supersede ? "What holds now" : "Statement"} as="textarea" name="text" rows="3" required autofocus
      hint=${hint} defaultValue=${edited?.text} />
    <div class="pair">
      <${Field} label="Type" as="select" name="type">
        ${TYPES.map(([type, name]) => html`<option value=${type} defaultSelected=${type === memory?.type}>${name}</option>`)}
      <//>
      <${Field} label="Category" name="category" list="categories" defaultValue=${memory?.category} />
      <${Field} label="Importance" name="importance" type="number" min="0" max="1" step="any" required
        defaultValue=${memory?.importance ?? 0.5} />
      <${Suggestions} id="categories" values=${categories} />
    </div>
    <div class="pair">
      <${Check} name="standing" defaultChecked=${memory?.standing} hint="Goes into every context">Standing<//>
      <${Check} name="pinned" defaultChecked=${memory?.pinned} hint="Never decays">Pinned<//>
    </div>
    <details>
      <summary>Expiry${edited ? "" : ", agent"}, tags and metadata</summary>
      <div class="stack">
        <${Field} label="Expires" name="expires" type="datetime-local"
          defaultValue=${edited?.expiresAt && localInput(edited.expiresAt)} />
        ${
          !edited &&
          html`<${Field} label="Agent" name="agent" defaultValue=${memory?.agentId} />
          <${Check} name="private" defaultChecked=${memory?.private}>Private to that agent<//>`
        }
        <${Field} label="Tags" as="textarea" name="tags" rows="2" hint="One on each line." defaultValue=${memory?.tags.join("\n")} />
        <${MetadataFields} metadata=${memory?.metadata ?? {}} />
      </div>
    </details>
  <//>`;
}
