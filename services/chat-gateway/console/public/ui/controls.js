// Buttons, chips and fields.

import { html, useId } from "../lib/preact.js";
import { amend } from "../lib/route.js";
import { Icon } from "./icon.js";

/** @typedef {import("./icon.js").IconName} IconName */

/**
 * A link if it has an `href`. While busy it stays focusable, which a disabled button would not.
 * @param {{ icon?: IconName, look?: string, label?: string, busy?: boolean, href?: string,
 *   children?: View }} props
 */
export function Button({ icon, look = "", label, busy, children, ...rest }) {
  const [tag, type] = rest.href ? ["a"] : ["button", "button"];
  return html`<${tag} type=${type} class="button ${look} ${children ? "" : "square"}"
      aria-label=${label} title=${label} aria-disabled=${busy} ...${rest}>
    ${icon && html`<${Icon} name=${icon} />`}${children}
  <//>`;
}

/**
 * Chips that set a parameter of the address. Pressing the chosen one clears it.
 * @param {{ label: string, param: string, value?: string, options: [string, string][],
 *   clears?: string }} props `clears` names a parameter that cannot hold with this one.
 */
export function Chips({ label, param, value = "", options, clears }) {
  /** @param {string} option */
  const choose = (option) =>
    amend({ [param]: option === value ? "" : option, ...(clears && { [clears]: "" }) });
  const chip = (/** @type {[string, string]} */ [option, text]) =>
    html`<button type="button" class="chip" key=${option} aria-pressed=${option === value}
      onClick=${() => choose(option)}>${text}</button>`;
  return (
    options.length > 0 &&
    html`<div class="chips of-${param}" role="group" aria-label=${label}>
      <span class="label" aria-hidden="true">${label}</span>
      <div>${options.map(chip)}</div>
    </div>`
  );
}

/** @param {{ label: string, value: string, onText: (text: string) => void }} props */
export const Search = ({ label, value, onText }) =>
  html`<label class="search">
    <${Icon} name="search" />
    <input type="search" aria-label=${label} placeholder=${label} value=${value} autocomplete="off"
      maxlength="256" onInput=${(/** @type {Event} */ event) => onText(inputOf(event).value)} />
    <kbd aria-hidden="true">/</kbd>
  </label>`;

/** @param {{ label: string, hint?: string, as?: string, children?: View }} props */
export function Field({ label, hint, as = "input", ...rest }) {
  const id = useId();
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${as} id=${id} autocomplete="off" aria-describedby=${hint && `${id}-hint`} ...${rest} />
    ${hint && html`<small id="${id}-hint">${hint}</small>`}
  </div>`;
}

/** @param {{ children: View, hint?: string }} props */
export const Check = ({ children, hint, ...rest }) =>
  html`<label class="check">
    <input type="checkbox" ...${rest} />
    <span>${children}${hint && html`<small>${hint}</small>`}</span>
  </label>`;

/** @param {{ id: string, values: string[] }} props */
export const Suggestions = ({ id, values }) =>
  html`<datalist id=${id}>${values.map((value) => html`<option value=${value} />`)}</datalist>`;

/** @param {Event} event */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/**
 * A form's submit handler.
 * @param {(form: FormData) => unknown} handle
 */
export const submitted = (handle) => (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  handle(new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)));
};
