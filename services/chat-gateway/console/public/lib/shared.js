import { useLayoutEffect, useState } from "./preact.js";

/**
 * A value outside the component tree. A component that calls `use` is redrawn when it changes.
 * @template T
 * @param {T} value
 */
export function shared(value) {
  /** @type {Set<(tick: object) => void>} */
  const readers = new Set();
  return {
    get: () => value,
    /** @param {T} next */
    set(next) {
      value = next;
      for (const redraw of readers) redraw({});
    },
    use() {
      const [, redraw] = useState({});
      useLayoutEffect(() => {
        readers.add(redraw);
        return () => void readers.delete(redraw);
      }, []);
      return value;
    },
  };
}
