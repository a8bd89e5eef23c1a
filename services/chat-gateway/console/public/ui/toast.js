// Brief news of what an action did.

import { asRefusal } from "../lib/api.js";
import { refresh, useAction } from "../lib/load.js";
import { html, useEffect } from "../lib/preact.js";
import { shared } from "../lib/shared.js";
import { Button } from "./controls.js";
import { Problem } from "./states.js";

/** @typedef {{ text?: string, error?: import("../lib/api.js").Refusal }} News */

const news = shared(/** @type {News} */ ({}));

/** @param {string} text */
export const toast = (text) => news.set({ text });

export function Toasts() {
  const latest = news.use();
  useEffect(() => {
    if (!latest.text && !latest.error) return;
    const timer = setTimeout(() => news.set({}), latest.error ? 10_000 : 4000);
    return () => clearTimeout(timer);
  }, [latest]);
  return html`<div class="toasts" role="status">
    ${latest.text && html`<p class="toast">${latest.text}</p>`}
    <${Problem} error=${latest.error} />
  </div>`;
}

/**
 * A button that makes one write, says `done` or why not, and has the page read again.
 * @param {{ write: () => Promise<unknown>, done: string, children: View }} props
 */
export function ActionButton({ write, done, ...rest }) {
  const action = useAction();
  const attempt = () =>
    write()
      .then(
        () => toast(done),
        (error) => news.set({ error: asRefusal(error) }),
      )
      .then(refresh);
  return html`<${Button} busy=${action.busy} onClick=${() => action.run(attempt)} ...${rest} />`;
}
