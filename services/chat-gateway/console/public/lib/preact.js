// The libraries come as classic scripts, since Preact's modules would need an inline import map.

/**
 * @typedef {{ preact: typeof import("preact"), preactHooks: typeof import("preact/hooks"),
 *   htm: typeof import("htm").default }} Libraries
 */
const { preact, preactHooks, htm } = /** @type {Libraries} */ (/** @type {unknown} */ (globalThis));

export const { render, createContext } = preact;
export const { useContext, useEffect, useId, useLayoutEffect, useRef, useState } = preactHooks;

/**
 * Values only ever become text, attributes or components; never markup.
 * @type {(strings: TemplateStringsArray, ...values: unknown[]) => View}
 */
export const html = htm.bind(preact.h);
