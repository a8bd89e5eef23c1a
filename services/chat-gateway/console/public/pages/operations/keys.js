import { call } from "../../lib/api.js";
import { useCaller } from "../../lib/caller.js";
import { date, dateTime } from "../../lib/format.js";
import { useList } from "../../lib/load.js";
import { html } from "../../lib/preact.js";
import { Button, Field } from "../../ui/controls.js";
import { CopyButton } from "../../ui/copy.js";
import { closeDialog, Dialog, FormDialog, openDialog } from "../../ui/dialog.js";
import { Badge, Card, Exact, Meta, Time } from "../../ui/display.js";
import { ACCESS } from "../../ui/shell.js";
import { Loaded, Notice } from "../../ui/states.js";

const OVERLAPS = [
  [3600, "For an hour"],
  [86_400, "For a day"],
  [604_800, "For a week"],
  [0, "Not at all"],
];

/** @param {Answers["create-key"]} made */
const showSecret = ({ key, secret }) =>
  html`<${Dialog} title="Copy the key now">
    <div class="stack">
      <p>This is the only time that the secret of <strong>${key.name}</strong> is shown.</p>
      <${Exact} label="Secret">${secret}<//>
    </div>
    <footer><${Button} onClick=${closeDialog}>Done<//><${CopyButton} look="primary" text=${secret} /></footer>
  <//>`;

/** @param {(string | number)[][]} pairs */
const options = (pairs) =>
  pairs.map(([value, name]) => html`<option value=${value}>${name}</option>`);

function askToCreate() {
  const save = async (/** @type {FormData} */ form) =>
    showSecret(await call("create-key", Object.fromEntries(form)));
  openDialog(html`<${FormDialog} title="Create a key" verb="Create" save=${save}>
    <${Field} label="Name" name="name" required autofocus maxlength="256" />
    <${Field} label="Access" as="select" name="access">${options(Object.entries(ACCESS))}<//>
    <${Field} label="Bound to a user" name="boundUserId" maxlength="256" placeholder="All users"
      hint="Such a key reaches that user alone, and cannot be an admin key." />
  <//>`);
}

const OwnKeyWarning = () =>
  html`<${Notice} tone="warn">You are signed in with this key. Once it stops, you will need another.<//>`;

/** @param {Key} key @param {boolean} isOwn */
function askToRotate({ id, name }, isOwn) {
  const save = async (/** @type {FormData} */ form) =>
    showSecret(await call("rotate-key", { keyId: id, overlapSeconds: form.get("overlap") }));
  openDialog(html`<${FormDialog} title="Rotate this key?" verb="Rotate" save=${save}>
    <p>A new key with the same rights replaces <strong>${name}</strong>.</p>
    <${Field} label="The old key goes on working" as="select" name="overlap">${options(OVERLAPS)}<//>
    ${isOwn && html`<${OwnKeyWarning} />`}
  <//>`);
}

/** @param {Key} key @param {boolean} isOwn */
function askToRevoke({ id, name }, isOwn) {
  const save = async () => void (await call("revoke-key", { keyId: id }));
  openDialog(html`<${FormDialog} title="Revoke this key?" verb="Revoke" look="danger" save=${save}>
    <p>Calls with <strong>${name}</strong> fail within seconds. This cannot be undone.</p>
    ${isOwn && html`<${OwnKeyWarning} />`}
  <//>`);
}

/** @param {{ it: Key }} props */
function Row({ it }) {
  const { name, access, boundUserId, createdAt, revokedAt } = it;
  const isOwn = useCaller().key.id === it.id;
  // A minute's margin, for a server whose clock is ahead.
  const isRevoked = !!revokedAt && Date.parse(revokedAt) < Date.now() + 60_000;
  const created = html`Created <${Time} time=${createdAt} format=${date} />`;
  return html`<li class="line">
    <div class="gist">
      <span class="marks">
        <strong class=${isRevoked ? "muted" : ""}>${name}</strong>
        ${isOwn && html`<${Badge} tone="accent">Yours<//>`}
        ${revokedAt && html`<${Badge} tone=${isRevoked ? "" : "warn"}>${isRevoked ? "Revoked" : "Stops"} ${dateTime(revokedAt)}<//>`}
      </span>
      <${Meta} parts=${[ACCESS[access], boundUserId ? `Only ${boundUserId}` : "All users", created]} />
    </div>
    <div class="actions">
      ${!revokedAt && html`<${Button} look="quiet" onClick=${() => askToRotate(it, isOwn)}>Rotate<//>`}
      ${!isRevoked && html`<${Button} look="quiet bad" onClick=${() => askToRevoke(it, isOwn)}>Revoke<//>`}
    </div>
  </li>`;
}

export function Keys() {
  const keys = useList("list-keys", {});
  return html`<${Card} title="API keys" aside=${html`<${Button} icon="plus" onClick=${askToCreate}>Create a key<//>`}>
    <${Loaded} load=${keys}>
      ${(/** @type {Key[]} */ rows) => html`<ul class="list padded">${rows.map((it) => html`<${Row} key=${it.id} it=${it} />`)}</ul>`}
    <//>
  <//>`;
}
