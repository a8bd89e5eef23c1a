// A flaky HTTP proxy before the server that clients/test runs. Each call meets the next fault.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Keepsake } from "keepsake-client";

export async function flaky(test, ...faults) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    requests.push({ body, at: performance.now() });
    const closed = new AbortController();
    response.on("close", () => closed.abort());
    const forward = () =>
      fetch(`http://${process.env.KEEPSAKE_HTTP_ADDR}${request.url}`, {
        method: "POST",
        headers: { authorization: request.headers.authorization },
        body,
        signal: closed.signal,
      });
    await (faults.shift() ?? relay(Infinity))(response, forward).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  const address = `127.0.0.1:${server.address().port}`;
  return { address, requests, server, client: new Keepsake({ address }) };
}

export async function loseAnswer(response, forward) {
  await (await forward()).text();
  response.destroy();
}

export async function hang() {}

/** Passes on so many events, byte by byte, then ends the answer or only the connection. */
export function relay(events, { cleanly = true } = {}) {
  return async (response, forward) => {
    const { status, headers, body } = await forward();
    response.writeHead(status, { "content-type": headers.get("content-type") });
    let [sent, previous] = [0, 0];
    for await (const chunk of body) {
      for (const byte of chunk) {
        await new Promise((written) => response.write(Buffer.of(byte), written));
        if (byte === 10 && previous === 10) sent++;
        previous = byte;
        if (sent === events) return cleanly ? response.end() : response.socket.end();
      }
    }
    response.end();
  };
}

export function answer(code, body, headers = {}) {
  return async (response) => response.writeHead(code, headers).end(body);
}

export function refuse(code, status, reason, seconds = 0) {
  const error = { code, status, reason, field: "", message: "refused" };
  return answer(code, JSON.stringify({ error }), { "retry-after": seconds });
}
