import { html, useEffect, useState } from "../lib/preact.js";
import { Button } from "./controls.js";

/** @param {{ text: string, look?: string }} props */
export function CopyButton({ text, look }) {
  const [outcome, setOutcome] = useState("");
  useEffect(() => setOutcome(""), [text]);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Browsers keep the clipboard from pages that are served without TLS.
      setOutcome("Select the text to copy it");
    }
  }
  return html`<${Button} look=${look} icon=${outcome === "Copied" ? "check" : "copy"} onClick=${copy}
    aria-live="polite">${outcome || "Copy"}<//>`;
}
