// All that a view shows is named in the address's fragment, so that any view can be shared.

import { shared } from "./shared.js";

/** @typedef {Record<string, string | undefined>} Params */

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** @returns {{ path: string[], params: Params }} */
function read() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const params = Object.fromEntries(new URLSearchParams(query.join("?")));
  return { path: path.split("/").filter(Boolean).map(decode), params };
}

export const route = shared(read());
addEventListener("hashchange", () => route.set(read()));

/** @param {string[]} path @param {Params} [params] Empty ones are left out. */
export function link(path, params = {}) {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const query = new URLSearchParams(given).toString().replaceAll("%2C", ",");
  return `#/${path.map(encodeURIComponent).join("/")}${query && `?${query}`}`;
}

/** @param {Owner} owner @param {string} tab @param {Params} [params] */
export function linkTo(owner, tab, params) {
  return link(owner.userId ? ["users", owner.userId, tab] : ["project", tab], params);
}

let pending = 0;

/**
 * Changes parameters of this view, with no new entry in the history. The address follows a moment
 * later, since browsers refuse as many changes as a slider makes.
 * @param {Params} changes
 */
export function amend(changes) {
  const { path, params } = route.get();
  const next = { path, params: { ...params, ...changes } };
  route.set(next);
  const { hash } = location;
  clearTimeout(pending);
  pending = setTimeout(() => {
    if (route.get() === next && location.hash === hash)
      history.replaceState(null, "", link(path, next.params));
  }, 60);
}

/** @param {string} address From `link`. */
export function redirect(address) {
  history.replaceState(null, "", address);
  route.set(read());
}

/** @param {string | undefined} param A list of ids. */
export const ids = (param) => (param ? param.split(",") : []);
