// Numbers and times as text. Times are in the browser's zone.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/**
 * Formats are slow to make, so each is made on first use.
 * @param {Intl.DateTimeFormatOptions} options
 */
export function timeFormat(options) {
  /** @type {Intl.DateTimeFormat | undefined} */
  let format;
  return (/** @type {string | number} */ time) => {
    format ??= new Intl.DateTimeFormat("en-GB", options);
    return format.format(new Date(time));
  };
}

export const date = timeFormat({ dateStyle: "medium" });
export const dateTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });
export const dayMonth = timeFormat({ day: "numeric", month: "short" });
export const clock = timeFormat({ timeStyle: "short" });

/** @param {string} time */
export function ago(time) {
  const age = Date.now() - Date.parse(time);
  if (age < -MINUTE || age > 14 * DAY) return date(time);
  if (age < MINUTE) return "just now";
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`;
  if (age < DAY) return `${Math.floor(age / HOUR)} h ago`;
  return `${count(Math.floor(age / DAY), "day")} ago`;
}

/** The value of a `datetime-local` input. @param {string | number} time */
export function localInput(time) {
  const at = new Date(time);
  return new Date(at.getTime() - at.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
}

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} one */
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** @param {number} ms */
export const duration = (ms) =>
  ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;

/** A CSS length for a part of a whole. @param {number} part @param {number} whole */
export const percent = (part, whole) => `${Math.min(100, whole > 0 ? (100 * part) / whole : 0)}%`;

/** A name from the API, such as `date_said`, for reading. @param {string} name */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
