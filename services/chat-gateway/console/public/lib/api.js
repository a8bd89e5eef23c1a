// The public HTTP API, and the key that is sent with it.

import { shared } from "./shared.js";

const STORED = "keepsake.key";

const stored = () => sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED) ?? "";

export const key = shared(stored());
// Another tab signed in or out.
addEventListener("storage", () => key.set(stored()));

/** @param {string} secret @param {boolean} stay Beyond this tab. */
export function signIn(secret, stay) {
  sessionStorage.removeItem(STORED);
  (stay ? localStorage : sessionStorage).setItem(STORED, secret);
  key.set(secret);
}

export function signOut() {
  sessionStorage.removeItem(STORED);
  localStorage.removeItem(STORED);
  key.set("");
}

export class Refusal extends Error {
  /** @param {{ reason: string, message: string, field?: string }} error */
  constructor({ reason, message, field = "" }) {
    super(message);
    this.reason = reason;
    this.field = field;
  }
}

/** @param {unknown} error @returns {Refusal} */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  const message = error instanceof Error ? error.message : String(error);
  return new Refusal({ reason: "", message });
}

/** @typedef {{ signal?: AbortSignal, secret?: string }} Options */

/** @param {string} name @param {Fields} request @param {Options} options */
async function post(name, request, { signal, secret = key.get() }) {
  const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
  const body = JSON.stringify(request);
  const response = await fetch(`v1/${name}`, { method: "POST", headers, body, signal }).catch(
    () => {
      throw new Refusal({ reason: "UNREACHABLE", message: "The gateway did not answer" });
    },
  );
  if (response.ok) return response;
  // A proxy's answer has no reason.
  const answer = await response.json().catch(() => ({}));
  const message = `The server answered with status ${response.status}`;
  throw new Refusal(answer.error?.reason ? answer.error : { reason: "UNREACHABLE", message });
}

/**
 * @template {keyof Answers} Name
 * @param {Name} name @param {Fields} request @param {Options} [options]
 * @returns {Promise<Answers[Name]>}
 */
export async function call(name, request, options = {}) {
  return (await post(name, request, options)).json();
}

/**
 * One page of a list.
 * @template {keyof Rows} Name
 * @param {Name} name @param {Fields} request @param {Options} [options]
 * @returns {Promise<{ rows: Rows[Name][], nextPageToken: string }>}
 */
export async function list(name, request, options = {}) {
  const page = await (await post(name, request, options)).json();
  return { rows: Object.values(page).find(Array.isArray) ?? [], nextPageToken: page.nextPageToken };
}

/**
 * The server-sent events of a call. The gateway writes each message on one line.
 * @template {keyof Events} Name
 * @param {Name} name @param {Fields} request @param {Options} options
 * @returns {AsyncGenerator<Events[Name]>}
 */
export async function* stream(name, request, options) {
  const { body } = await post(name, request, options);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      const message = JSON.parse(line.slice("data:".length));
      if (message.error) throw new Refusal(message.error);
      yield message;
    }
  }
}

/** Hex digits. `crypto.randomUUID` is missing from pages that are served without TLS. */
export function randomId(bytes = 16) {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
