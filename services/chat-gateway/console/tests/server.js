// The real `keepsake dev`, and Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export function launchChromium() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath });
}

/** The variables of this shell that would give `dev` a key, a model or other settings. */
const isSetting = (name) => /^(KEEPSAKE|ANTHROPIC|OPENAI|VOYAGE)_/.test(name);

export async function startDev(program, folder, settings = {}) {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name))),
    KEEPSAKE_GRPC_ADDR: "127.0.0.1:0",
    KEEPSAKE_HTTP_ADDR: "127.0.0.1:0",
    ...settings,
  };
  const dev = spawn(program, ["dev", "--data-dir", join(folder, "data")], { env });
  process.on("exit", () => dev.kill());
  const ended = once(dev, "exit");
  let printed = "";
  await new Promise((ready, fail) => {
    for (const input of [dev.stdout, dev.stderr]) {
      createInterface({ input }).on("line", (line) => {
        printed += `${line}\n`;
        if (line.startsWith("Keepsake is ready")) ready();
      });
    }
    ended.then(() => fail(new Error(`dev ended:\n${printed}`)), fail);
  });
  const [link, key] = ["Console", "API key"].map((name) => printed.match(`  ${name} +(\\S+)`)[1]);
  const url = new URL("/", link).href;

  async function call(name, request) {
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(`${url}v1/${name}`, {
      method: "POST",
      headers,
      body: JSON.stringify(request),
    });
    if (!response.ok) throw new Error(`${name}: ${await response.text()}`);
    return response.json();
  }
  return {
    url,
    link,
    key,
    call,
    remember: async (request) => (await call("remember", request)).memory,
    newKey: async (request) => (await call("create-key", { name: "test", ...request })).secret,
    stop: () => dev.kill() && ended,
  };
}

/** A browser profile whose tabs are signed in with `key`, if there is one. */
export async function signedIn(browser, key, options) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const keep = (key) => location.host && sessionStorage.setItem("keepsake.key", key);
  if (key) await context.addInitScript(keep, key);
  return context;
}

/** Runs in the page: it shows content, and waits for nothing. */
export const isSettled = () =>
  document.querySelector("main h1") !== null && document.querySelector("[aria-busy=true]") === null;
