// Where the server is, and the key for it.

export interface ClientOptions {
  /** HOST:PORT or a URL. By default KEEPSAKE_HTTP_ADDR, or else where `keepsake dev` listens. */
  address?: string | undefined;
  /** By default KEEPSAKE_API_KEY, or else, on this machine, the key of `keepsake dev`. */
  apiKey?: string | undefined;
  /** How long a call, other than a stream, may take with its retries; six minutes by default. */
  timeoutMs?: number | undefined;
  /** How often a call may be sent again; 4 by default. */
  retries?: number | undefined;
  /** In place of the global `fetch`, such as for a proxy. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export function resolve(options: ClientOptions) {
  const address = options.address || variable("KEEPSAKE_HTTP_ADDR") || "127.0.0.1:8420";
  const text = address.includes("://") ? address : `http://${address}`;
  if (!/^https?:/.test(text) || !URL.canParse(text)) {
    throw new TypeError(`the address must be HOST:PORT or an HTTP URL, not ${address}`);
  }
  const url = new URL(text);
  const key = (options.apiKey ?? defaultKey(url.hostname)).trim();
  if (!/^[ -~]+$/.test(key))
    throw new TypeError("the API key must be printable ASCII, and not empty");
  return {
    base: url.origin + url.pathname.replace(/\/$/, ""),
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    timeoutMs: options.timeoutMs ?? 360_000,
    retries: options.retries ?? 4,
    fetch: options.fetch,
  };
}

function defaultKey(host: string): string {
  const key = variable("KEEPSAKE_API_KEY");
  if (key) return key;
  // Not an import, which would keep the package from running where there are no files.
  const files = globalThis.process?.getBuiltinModule?.("node:fs");
  // The key of `dev` is never sent to another machine.
  const isLocal = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(host);
  if (!files || !isLocal) throw new Error(`set KEEPSAKE_API_KEY to a key of the server at ${host}`);
  const data = variable("XDG_DATA_HOME") || `${variable("HOME")}/.local/share`;
  const folder = variable("KEEPSAKE_DATA_DIR") || `${data}/keepsake`;
  try {
    // `dev` locks this file while it serves. Afterwards, anyone may listen on its port.
    const lock = `:${files.statSync(`${folder}/address`, { bigint: true }).ino} `;
    if (!files.readFileSync("/proc/locks", "utf8").includes(lock))
      throw new Error("it has stopped");
    return files.readFileSync(`${folder}/api-key`, "utf8");
  } catch (cause) {
    throw new Error(`set KEEPSAKE_API_KEY, or start \`keepsake dev\`; tried ${folder}`, { cause });
  }
}

function variable(name: string): string | undefined {
  return globalThis.process?.env[name];
}
