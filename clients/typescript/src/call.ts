// One call across its attempts: what is sent, and whether and when it is sent again.

import { KeepsakeError, type Status } from "./errors.js";
import { check } from "./json.js";

export interface CallOptions {
  /** How long the call may take, with its retries. */
  timeoutMs?: number | undefined;
  /** Ends the call, which then fails with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** A call of the contract. */
export interface Rpc {
  path: string;
  answer: string;
  takesId: boolean;
  repeatable: boolean;
  resumable: boolean;
}

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 8000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const PASSING: Status[] = ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED"];

export class Call {
  readonly #rpc: Rpc;
  readonly #retries: number;
  readonly #request: { requestId?: string | undefined; cursor?: string | undefined };
  readonly #deadline: number;
  readonly #controller = new AbortController();
  readonly #release: () => void;
  #failures = 0;
  #hasDelivered = false;
  #isResuming = false;
  /** Fixed now, so that a retry says the same even if the caller's objects have changed. */
  body: string;

  constructor(rpc: Rpc, request: object, retries: number, options: CallOptions) {
    const { signal, timeoutMs = Infinity } = options;
    signal?.throwIfAborted();
    check(request);
    this.#rpc = rpc;
    this.#retries = retries;
    this.#request = { ...request };
    if (rpc.takesId) this.#request.requestId ||= crypto.randomUUID();
    this.body = JSON.stringify(this.#request);

    this.#deadline = performance.now() + timeoutMs;
    const cancel = () => this.#controller.abort(signal?.reason);
    const expire = () => {
      const message = `the call took longer than ${timeoutMs} ms`;
      const error = new KeepsakeError({ status: "DEADLINE_EXCEEDED", message });
      error.requestId = this.#request.requestId;
      this.#controller.abort(error);
    };
    const timer = timeoutMs <= LONGEST_TIMER_MS ? setTimeout(expire, timeoutMs) : undefined;
    signal?.addEventListener("abort", cancel);
    this.#release = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    };
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  end(): void {
    this.#release();
  }

  /** Notes a stream's message. A resumed stream starts by repeating where it was. */
  isNews({ cursor }: { cursor?: string }): boolean {
    const isEcho = this.#isResuming && cursor === this.#request.cursor;
    this.#failures = 0;
    this.#hasDelivered = true;
    this.#isResuming = false;
    if (this.#rpc.resumable) {
      this.#request.cursor = cursor;
      this.body = JSON.stringify(this.#request);
    }
    return !isEcho;
  }

  /** Waits until the next attempt is due. Throws if there is to be none. */
  async pauseAfter(error: KeepsakeError): Promise<void> {
    this.signal.throwIfAborted();
    error.requestId = this.#request.requestId;
    const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** this.#failures++, LONGEST_BACKOFF_MS);
    const pause = (error.retryAfterMs ?? 0) + (backoff * (1 + Math.random())) / 2;
    const hasTime = pause < Math.min(this.#deadline - performance.now(), LONGEST_TIMER_MS);
    if (!(this.#mayRepeat(error) && this.#failures <= this.#retries && hasTime)) throw error;
    this.#isResuming = this.#hasDelivered;
    await sleep(pause, this.signal);
  }

  #mayRepeat(error: KeepsakeError): boolean {
    if (this.#hasDelivered && !this.#rpc.resumable) return false;
    // The gateway turned the call away before it did anything.
    if (error.reason === "RATE_LIMITED" || error.reason === "OVERLOADED") return true;
    return this.#rpc.repeatable && PASSING.includes(error.status);
  }
}

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      if (signal.aborted) reject(signal.reason);
      else resolve();
    };
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
  });
}
