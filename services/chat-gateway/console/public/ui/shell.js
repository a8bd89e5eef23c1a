// The frame around every page.

import { signOut } from "../lib/api.js";
import { useCaller } from "../lib/caller.js";
import { html, useEffect } from "../lib/preact.js";
import { link, route } from "../lib/route.js";
import { Button } from "./controls.js";
import { closeDialog, OpenedDialog } from "./dialog.js";
import { Badge } from "./display.js";
import { Icon } from "./icon.js";
import { Toasts } from "./toast.js";

const THEME = "keepsake.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** Switching back to the system's theme follows the system again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "" : other;
  localStorage.setItem(THEME, root.dataset.theme);
}

const focusPage = () => document.querySelector("main")?.focus({ preventScroll: true });

/** @type {Record<string, string>} */
export const ACCESS = { read: "Read only", write: "Read and write", admin: "Admin" };

export const Brand = () =>
  html`<span class="brand"><span class="mark"><${Icon} name="bookmark" /></span>Keepsake</span>`;

/** @param {{ children: View }} props */
export function Shell({ children }) {
  const { project, key, boundUserId } = useCaller();
  const { path } = route.use();
  useEffect(() => {
    scrollTo(0, 0);
    // The link that was followed may be gone.
    if (document.activeElement === document.body) focusPage();
  }, [path.join("/")]);
  useEffect(() => closeDialog, []);
  const sections = [
    ["users", boundUserId ? "User" : "Users", "user"],
    ...(boundUserId ? [] : [["project", "Shared", "folder"]]),
    ["playground", "Playground", "chat"],
    ["operations", "Operations", "chart"],
  ];
  return html`<header class="bar">
      <button type="button" class="skip" onClick=${focusPage}>Skip to the page</button>
      <a href=${link(["users"])}><${Brand} /></a>
      <span class="project" title="Project">${project}</span>
      <nav aria-label="Sections">
        ${sections.map(
          ([
            name,
            label,
            icon,
          ]) => html`<a href=${link([name])} aria-current=${name === path[0] ? "page" : undefined}>
            <${Icon} name=${icon} />${label}
          </a>`,
        )}
      </nav>
      <span class="access" title=${key.name}><${Badge} icon="key">${ACCESS[key.access]}<//></span>
      <${Button} icon="theme" look="quiet" label="Switch between light and dark" onClick=${switchTheme} />
      <${Button} icon="leave" look="quiet" label="Sign out" onClick=${signOut} />
    </header>
    <main tabindex="-1">${children}</main>
    <${OpenedDialog} />
    <${Toasts} />`;
}

/** @param {{ title: string, about?: View, children?: View }} props The children are actions. */
export function Heading({ title, about, children }) {
  useEffect(() => {
    document.title = `${title} · Keepsake`;
  }, [title]);
  return html`<div class="heading">
    <div><h1>${title}</h1><p>${about}</p></div>
    <div class="actions">${children}</div>
  </div>`;
}

/** @param {{ tabs: { label: string, href: string, current: boolean, count?: string }[] }} props */
export function Tabs({ tabs }) {
  useEffect(() => {
    const tab = document.querySelector(".tabs [aria-current]");
    if (tab instanceof HTMLElement) tab.parentElement?.scrollTo(tab.offsetLeft - innerWidth / 3, 0);
  }, [JSON.stringify(tabs)]);
  return html`<nav class="tabs" aria-label="Views">
    ${tabs.map(
      ({
        label,
        href,
        current,
        count,
      }) => html`<a href=${href} aria-current=${current ? "page" : undefined}>
        ${label}${count && html`<span>${count}</span>`}
      </a>`,
    )}
  </nav>`;
}
