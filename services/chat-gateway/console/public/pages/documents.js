import { useCaller } from "../lib/caller.js";
import { count, words } from "../lib/format.js";
import { useCall, useList } from "../lib/load.js";
import { html, useState } from "../lib/preact.js";
import { amend, linkTo, route } from "../lib/route.js";
import { Button } from "../ui/controls.js";
import { Card, Facts, labelFacts, Meta, Time } from "../ui/display.js";
import { askToDelete } from "../ui/erase.js";
import { Empty, Loaded } from "../ui/states.js";

const PASSAGES_A_PAGE = 50;

/** @param {{ owner: Owner, documentId: string }} props */
function Reader({ owner, documentId }) {
  const { mayWrite } = useCaller();
  const load = useCall(
    "get-document",
    { ...owner, documentId, withPassages: true },
    { version: documentId },
  );
  const [shown, show] = useState(PASSAGES_A_PAGE);
  const { document, passages = [] } = load.data ?? {};
  const erase = () => document && askToDelete(owner, document, () => amend({ document: "" }));
  const action =
    mayWrite && document && html`<${Button} icon="trash" onClick=${erase}>Erase document<//>`;
  const more = passages.length > shown ? () => show(shown + PASSAGES_A_PAGE) : undefined;
  /** @param {Doc} it @returns {[string, View][]} */
  const facts = (it) => [
    ["Id", html`<code>${it.id}</code>`],
    ["Format", `${words(it.format)}, ${count(it.bytes, "byte")}`],
    ["Visible to", it.private && "Its agent alone"],
    ...labelFacts(it),
  ];
  return html`<${Card} title=${document?.title || documentId} aside=${action}>
    <${Loaded} load=${{ ...load, data: document, more }}>
      ${(/** @type {Doc} */ it) => html`<div class="body"><${Facts} facts=${facts(it)} /></div>
        <ol class="turns ruled">
          ${passages.slice(0, shown).map(
            ({ id, text, headings, context }, at) => html`<li class="turn" key=${id}>
              <span class="who">Passage ${at + 1}</span>
              <div><p class="said">${text}</p><${Meta} parts=${[headings.join(" › "), context]} /></div>
            </li>`,
          )}
        </ol>`}
    <//>
  <//>`;
}

/** @param {import("./owner.js").TabProps} props */
export function Documents({ owner }) {
  const documents = useList("list-documents", owner, { pageSize: 30 });
  const current = route.use().params.document || documents.data?.[0]?.id;
  const row = (/** @type {Doc} */ { id, title, passages, updatedAt }) => html`<li key=${id}>
    <a href=${linkTo(owner, "documents", { document: id })} aria-current=${id === current || undefined}>
      <strong>${title || id}</strong>
      <${Meta} parts=${[count(passages, "passage"), html`<${Time} time=${updatedAt} />`]} />
    </a>
  </li>`;
  const empty = html`<${Empty} icon="document" title="No documents">
    Add text, Markdown or code with <code>PutDocument</code>. Its passages are recalled beside memories.
  <//>`;
  return html`<div class=${current ? "columns browse" : ""}>
    <div class="card">
      <${Loaded} load=${documents} empty=${empty}>
        ${(/** @type {Doc[]} */ rows) => html`<ul class="list links">${rows.map(row)}</ul>`}
      <//>
    </div>
    ${current && html`<${Reader} key=${current} owner=${owner} documentId=${current} />`}
  </div>`;
}
