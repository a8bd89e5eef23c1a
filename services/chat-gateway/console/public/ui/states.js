// What stands in for content that is missing, on its way, or failed.

import { signOut } from "../lib/api.js";
import { words } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { Button } from "./controls.js";
import { Icon } from "./icon.js";

/** What to do, by the reason of an error. @type {Record<string, string>} */
const ADVICE = {
  UNREACHABLE: "Check that Keepsake is running and that you are online.",
  KEY_INVALID: "Sign in with another key.",
  KEY_NOT_ALLOWED: "Ask an admin of the project for a key that may.",
  NOT_FOUND: "It may have been erased since this link was made.",
  VERSION_MISMATCH: "Close this to see the change, then make yours again.",
  MODEL_UNAVAILABLE: "Your message is stored. Try again in a moment.",
  RATE_LIMITED: "Wait a moment, then try again.",
  OVERLOADED: "Wait a moment, then try again.",
  STORE_UNAVAILABLE: "Check that PostgreSQL is running.",
};

/** @param {{ tone?: string, action?: View, role?: string, children: View }} props */
export const Notice = ({ tone = "", action, role, children }) =>
  html`<div class="notice ${tone}" role=${role}>
    ${tone && html`<${Icon} name="alert" />`}
    <p>${children}</p>
    ${action}
  </div>`;

/** @param {{ error?: import("../lib/api.js").Refusal, retry?: () => void }} props */
export function Problem({ error, retry }) {
  if (!error) return null;
  const [label, act] = error.reason === "KEY_INVALID" ? ["Sign in", signOut] : ["Try again", retry];
  const action = retry && html`<${Button} onClick=${act}>${label}<//>`;
  const sentence = error.field ? error.message : error.message.replace(/^./, words);
  return html`<${Notice} tone="bad" role="alert" action=${action}>
    ${sentence.replace(/\.?$/, ". ")}${ADVICE[error.reason]}
  <//>`;
}

/**
 * @param {{ icon?: import("./icon.js").IconName, title: string, action?: View, children?: View }} props
 */
export const Empty = ({ icon, title, action, children }) =>
  html`<div class="empty ${icon ? "" : "brief"}">
    ${icon && html`<span class="emblem"><${Icon} name=${icon} /></span>`}
    <strong>${title}</strong>
    <p>${children}</p>
    ${action}
  </div>`;

const Loading = () =>
  html`<div class="loading" role="status" aria-label="Loading" aria-busy="true"><i /><i /><i /></div>`;

/**
 * Shows what was read, or else why not. A list with more pages gets a button for them.
 * @template T
 * @param {{ load: import("../lib/load.js").Load<T> & { more?: () => void }, empty?: View,
 *   children: (data: T) => View }} props
 */
export function Loaded({ load: { data, error, busy, retry, more }, empty, children }) {
  if (error) return html`<${Problem} error=${error} retry=${retry} />`;
  if (data === undefined) return html`<${Loading} />`;
  const isEmpty = empty && Array.isArray(data) && data.length === 0;
  return html`<div class="loaded" aria-busy=${busy}>
    ${isEmpty ? empty : children(data)}
    ${more && html`<button type="button" class="more" onClick=${more}>Show more</button>`}
  </div>`;
}
