// Modal dialogs. The browser holds the focus inside one, and closes it on Escape.

import { refresh, useAction } from "../lib/load.js";
import { html, useId, useLayoutEffect, useRef } from "../lib/preact.js";
import { shared } from "../lib/shared.js";
import { Button, submitted } from "./controls.js";
import { Problem } from "./states.js";

const opened = shared(/** @type {View} */ (null));
addEventListener("hashchange", () => opened.set(null));

/** Shows a dialog above the page, where it outlives the row that it is about. */
export const openDialog = opened.set;
export const closeDialog = () => opened.set(null);
export const OpenedDialog = () => opened.use();

/** @param {{ title: string, wide?: boolean, onClose?: () => void, children: View }} props */
export function Dialog({ title, wide, onClose = closeDialog, children }) {
  const [dialog, id] = [useRef(/** @type {HTMLDialogElement | null} */ (null)), useId()];
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing, unlike removal, gives the focus back.
    return () => element?.close();
  }, []);
  const closed = () => dialog.current?.isConnected && onClose();
  return html`<dialog ref=${dialog} class=${wide ? "wide" : ""} aria-labelledby=${id} onClose=${closed}>
    <header>
      <h2 id=${id}>${title}</h2>
      <${Button} icon="close" look="quiet" label="Close" onClick=${onClose} />
    </header>
    ${children}
  </dialog>`;
}

/**
 * A dialog that makes one write. It then closes, or gives way to the dialog that `save` returns.
 * @param {{ title: string, verb: string, look?: string, disabled?: boolean, children: View,
 *   save: (form: FormData) => Promise<View | void> }} props
 */
export function FormDialog({ title, verb, look = "primary", disabled, save, children }) {
  const action = useAction();
  /** @param {FormData} form */
  async function submit(form) {
    openDialog((await save(form)) ?? null);
    refresh();
  }
  const close = () => {
    closeDialog();
    if (action.error) refresh();
  };
  return html`<${Dialog} title=${title} onClose=${close}>
    <form onSubmit=${submitted((form) => action.run(() => submit(form)))}>
      <div class="stack">${children}<${Problem} error=${action.error} /></div>
      <footer>
        <${Button} onClick=${close}>Cancel<//>
        <${Button} type="submit" look=${look} busy=${action.busy} disabled=${disabled}>${verb}<//>
      </footer>
    </form>
  <//>`;
}
