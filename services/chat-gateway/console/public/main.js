// Signs in, and shows the page that the address names.

import { key } from "./lib/api.js";
import { CallerContext, useCaller } from "./lib/caller.js";
import { useCall } from "./lib/load.js";
import { html, render, useState } from "./lib/preact.js";
import { link, redirect, route } from "./lib/route.js";
import { Operations } from "./pages/operations/index.js";
import { OwnerPage } from "./pages/owner.js";
import { Playground } from "./pages/playground/index.js";
import { redeemLink, SignIn } from "./pages/sign-in.js";
import { Users } from "./pages/users.js";
import { Button } from "./ui/controls.js";
import { Heading, Shell } from "./ui/shell.js";
import { Empty, Loaded } from "./ui/states.js";

function Page() {
  const { boundUserId } = useCaller();
  const [section, ...rest] = route.use().path;
  if (!section || (section === "users" && !rest[0] && boundUserId)) {
    queueMicrotask(() => redirect(link(boundUserId ? ["users", boundUserId] : ["users"])));
    return null;
  }
  if (section === "users" && rest[0]) {
    return html`<${OwnerPage} key=${rest[0]} owner=${{ userId: rest[0] }} tab=${rest[1]} />`;
  }
  if (section === "users") return html`<${Users} />`;
  if (section === "project")
    return html`<${OwnerPage} owner=${{ projectWide: true }} tab=${rest[0]} />`;
  if (section === "playground") return html`<${Playground} />`;
  if (section === "operations") return html`<${Operations} tab=${rest[0]} />`;
  return html`<${Heading} title="Not found" />
    <${Empty} icon="search" title="There is no such page" action=${html`<${Button} href="#/">Go to the start<//>`}>
      Check that the link is whole.
    <//>`;
}

function SignedIn() {
  const caller = useCall("get-caller", {});
  // A failure after the first answer must not take away what is on the page, such as a new key.
  const [known, setKnown] = useState(caller.data);
  if (caller.data && caller.data !== known) setKnown(caller.data);
  if (!known) return html`<main class="gate"><${Loaded} load=${caller}>${() => null}<//></main>`;
  return html`<${CallerContext.Provider} value=${known}><${Shell}><${Page} /><//><//>`;
}

function App() {
  const secret = key.use();
  return secret ? html`<${SignedIn} key=${secret} />` : html`<${SignIn} />`;
}

// The second click of a double click would land on whatever the first put in the button's place.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest(".button")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.matches("textarea, input:not([type=checkbox])");
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && !isTyping && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});

addEventListener("hashchange", redeemLink);
await redeemLink();
render(html`<${App} />`, document.body);
