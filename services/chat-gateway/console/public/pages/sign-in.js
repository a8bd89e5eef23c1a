import { call, signIn } from "../lib/api.js";
import { useAction } from "../lib/load.js";
import { html } from "../lib/preact.js";
import { redirect } from "../lib/route.js";
import { shared } from "../lib/shared.js";
import { Button, Check, Field, submitted } from "../ui/controls.js";
import { Brand } from "../ui/shell.js";
import { Notice, Problem } from "../ui/states.js";

const linkFailed = shared(false);

/** Exchanges the token of a link from `keepsake dev` for a key, if the address has one. */
export async function redeemLink() {
  const [, token] = location.hash.match(/^#sign-in=(.*)/) ?? [];
  if (token === undefined) return;
  redirect("#/");
  const answer = await fetch("console/sign-in", { method: "POST", body: token }).catch(() => null);
  linkFailed.set(!answer?.ok);
  if (answer?.ok) signIn(await answer.text(), true);
}

export function SignIn() {
  const action = useAction();
  /** @param {FormData} form */
  async function submit(form) {
    const secret = String(form.get("key")).trim();
    if (/[^!-~]/.test(secret)) throw new Error("A key has no spaces and only ASCII characters");
    await call("get-caller", {}, { secret });
    linkFailed.set(false);
    signIn(secret, form.has("stay"));
  }
  return html`<main class="gate">
    <${Brand} />
    <form class="card stack" onSubmit=${submitted((form) => action.run(() => submit(form)))}>
      <div>
        <h1>Sign in</h1>
        <p class="muted">The console can do what your key can.</p>
      </div>
      ${
        linkFailed.use() &&
        html`<${Notice} tone="warn">That link has been used, or is from an earlier run. Sign in with the key.<//>`
      }
      <${Field} label="API key" name="key" type="password" required autofocus placeholder="ks_…" />
      <${Check} name="stay">Stay signed in on this browser<//>
      <${Problem} error=${action.error} />
      <${Button} type="submit" look="primary" busy=${action.busy}>Sign in<//>
    </form>
    <p class="muted"><code>keepsake dev</code> prints a key as it starts. Elsewhere, ask an admin of your project.</p>
  </main>`;
}
