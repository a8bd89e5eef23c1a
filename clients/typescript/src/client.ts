// Makes calls, as JSON over HTTP.

import { EventSourceParserStream } from "eventsource-parser/stream";
import { Call, type CallOptions, type Rpc } from "./call.js";
import { fromNetwork, fromResponse, KeepsakeError } from "./errors.js";
import { revive, type Shapes } from "./json.js";
import { type ClientOptions, resolve } from "./settings.js";

export class Client {
  readonly #settings: ReturnType<typeof resolve>;

  constructor(options: ClientOptions = {}) {
    this.#settings = resolve(options);
  }

  protected async unary<Answer>(
    rpc: Rpc,
    shapes: Shapes,
    request: object,
    options: CallOptions = {},
  ): Promise<Answer> {
    const timeoutMs = options.timeoutMs ?? this.#settings.timeoutMs;
    const call = new Call(rpc, request, this.#settings.retries, { ...options, timeoutMs });
    try {
      for (;;) {
        try {
          const response = await this.#send(rpc, call, "application/json");
          return revive(await response.json(), rpc.answer, shapes) as Answer;
        } catch (failure) {
          await call.pauseAfter(this.#error(failure));
        }
      }
    } finally {
      call.end();
    }
  }

  protected async *stream<Answer>(
    rpc: Rpc,
    shapes: Shapes,
    request: object,
    options: CallOptions = {},
  ): AsyncGenerator<Answer> {
    const call = new Call(rpc, request, this.#settings.retries, options);
    try {
      for (;;) {
        try {
          for await (const message of events(await this.#send(rpc, call, "text/event-stream"))) {
            if (call.isNews(message)) yield revive(message, rpc.answer, shapes) as Answer;
          }
          if (!rpc.resumable) return;
          throw new Error("the server ended the stream");
        } catch (failure) {
          await call.pauseAfter(this.#error(failure));
        }
      }
    } finally {
      call.end();
    }
  }

  protected async *rows<Query, Page extends { nextPageToken: string }, Row>(
    request: Query,
    list: (request: Query) => Promise<Page>,
    rowsOf: (page: Page) => Row[],
  ): AsyncGenerator<Row> {
    for (let next = request; ; ) {
      const page = await list(next);
      yield* rowsOf(page);
      if (!page.nextPageToken) return;
      next = { ...request, pageToken: page.nextPageToken };
    }
  }

  async #send(rpc: Rpc, { body, signal }: Call, type: string): Promise<Response> {
    const { base, headers, fetch = globalThis.fetch } = this.#settings;
    // A redirect would take users' text to another address.
    const init: RequestInit = { method: "POST", headers, body, signal, redirect: "manual" };
    const response = await fetch(base + rpc.path, init);
    if (response.ok && response.headers.get("content-type")?.startsWith(type)) return response;
    throw await fromResponse(response);
  }

  #error(failure: unknown): KeepsakeError {
    return failure instanceof KeepsakeError ? failure : fromNetwork(failure, this.#settings.base);
  }
}

async function* events({ body }: Response): AsyncGenerator<object> {
  if (!body) return;
  const parsed = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { event, data } of parsed) {
    if (event === "error") throw new KeepsakeError(JSON.parse(data).error);
    yield JSON.parse(data);
  }
}
