// Reading from the API, and writing to it, from components.

import { asRefusal, call, list } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./preact.js";
import { shared } from "./shared.js";

/** @typedef {import("./api.js").Refusal} Refusal */
/**
 * @template T
 * @typedef {{ data?: T, error?: Refusal, busy: boolean, retry: () => void }} Load
 */

/**
 * `everyMs` reads again so often, while the tab is visible. With a `version`, it is read again when
 * that changes, and not after every write.
 * @typedef {{ everyMs?: number, version?: string }} Renewal
 */

const changes = shared(0);

/** Has everything on the page read again. */
export const refresh = () => changes.set(changes.get() + 1);

/**
 * The last data stays on show while that for a new `id` is on its way.
 * @template T
 * @param {string | null} id Names what is read; null reads nothing.
 * @param {(signal: AbortSignal) => Promise<T>} read
 * @param {Renewal} renewal
 * @returns {Load<T>}
 */
function useRead(id, read, { everyMs, version }) {
  const changed = changes.use();
  const [state, setState] = useState(
    /** @type {{ id?: string, data?: T, error?: Refusal }} */ ({}),
  );
  const [tries, setTries] = useState(0);
  const retry = () => setTries((count) => count + 1);
  useLayoutEffect(() => {
    if (id === null) return setState({});
    const abort = new AbortController();
    read(abort.signal)
      .then(
        (data) => ({ id, data }),
        (error) => ({ id, error: asRefusal(error) }),
      )
      .then((next) => abort.signal.aborted || setState(next));
    return () => abort.abort();
  }, [id, tries, version ?? changed]);
  useEffect(() => {
    if (!everyMs) return;
    const timer = setInterval(() => {
      if (document.hidden || !state.id) return;
      // The answer starts the next wait, so a slow one is not cut short.
      clearInterval(timer);
      retry();
    }, everyMs);
    return () => clearInterval(timer);
  }, [everyMs, state]);
  const busy = id !== null && state.id !== id;
  return { data: state.data, error: busy ? undefined : state.error, busy, retry };
}

/**
 * @template {keyof Answers} Name
 * @param {Name} name @param {Fields | null} request @param {Renewal} [renewal]
 * @returns {Load<Answers[Name]>}
 */
export function useCall(name, request, renewal = {}) {
  const read = (/** @type {AbortSignal} */ signal) => call(name, request ?? {}, { signal });
  return useRead(request && JSON.stringify(request), read, renewal);
}

/**
 * A list that grows by a page on `more`. After a change it is read again to the same length.
 * @template {keyof Rows} Name
 * @param {Name} name @param {Fields | null} request
 * @returns {Load<Rows[Name][]> & { more?: () => void }}
 */
export function useList(name, request, { pageSize = 50, everyMs = 0 } = {}) {
  const id = JSON.stringify(request);
  const [grown, setGrown] = useState({ id, length: pageSize, from: -1 });
  const length = grown.id === id ? grown.length : pageSize;
  /** @param {AbortSignal} signal @returns {Promise<{ rows: Rows[Name][], pageToken: string }>} */
  async function read(signal) {
    const isGrowing = grown.id === id && grown.from === changes.get();
    const kept = isGrowing && load.data?.rows.length === length - pageSize ? load.data : undefined;
    let { rows, pageToken } = kept ?? { rows: [], pageToken: "" };
    do {
      const size = Math.min(1000, length - rows.length);
      const page = await list(name, { ...request, pageSize: size, pageToken }, { signal });
      [rows, pageToken] = [[...rows, ...page.rows], page.nextPageToken];
    } while (pageToken && rows.length < length);
    return { rows, pageToken };
  }
  const load = useRead(request && `${id}${length}`, read, { everyMs });
  const more = () => load.busy || setGrown({ id, length: length + pageSize, from: changes.get() });
  return { ...load, data: load.data?.rows, more: load.data?.pageToken ? more : undefined };
}

/** Runs a write, one at a time however often it is asked. */
export function useAction() {
  const running = useRef(false);
  const [state, setState] = useState(/** @type {{ busy?: boolean, error?: Refusal }} */ ({}));
  /** @param {() => Promise<unknown>} write */
  async function run(write) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await write();
      setState({});
    } catch (error) {
      setState({ error: asRefusal(error) });
    }
    running.current = false;
  }
  return { ...state, run };
}

/**
 * `text`, once typing has paused.
 * @param {string} text
 */
export function useSettled(text) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 120);
    return () => clearTimeout(timer);
  }, [text]);
  return text && settled;
}
