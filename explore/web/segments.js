// The dialog that segments the model, and lists the segments' markers.

import { download, get, svgAddress } from "./api.js";
import { button, element, input, make, messageOf, say, task } from "./page.js";
/** @import {Segments} from "./api.js" */
/** @import {Session} from "./session.js" */

const dialog = element("segmenting", HTMLDialogElement);
const findings = element("segments-findings", HTMLElement);

/** @param {Session} session */
async function describe({ state, view }) {
  const hasSegments = Object.keys(state?.segments ?? {}).length > 0;
  findings.hidden = button("markers").hidden = true;
  if (!hasSegments) return say("segments-verdict", "Segmenting groups the neurons into phases, and keeps each as a region. Leave the count empty to have it chosen.");
  if (!state?.hasCube) return say("segments-verdict", "The segments are among the regions. Their markers need the cube.");
  say("segments-verdict", "Finding the markers…");
  const /** @type {Segments} */ { summary, header, rows, figures } = await get("segments", { model: view.model });
  say("segments-verdict", `${summary}. Each is now a region, to rename, merge or compare. A marker's d is how many standard deviations it lies above the other pixels.`);
  element("segments-table", HTMLElement).replaceChildren(make("tr", {}, ...header.map((cell) => make("th", {}, cell))),
    ...rows.map((row) => make("tr", {}, ...row.map((cell) => make("td", {}, cell)))));
  element("segments-figures", HTMLElement).replaceChildren(...(figures ?? []).map((svg) => make("img", { src: svgAddress(svg), alt: "A chart of the segments" })));
  findings.hidden = button("markers").hidden = false;
}

/**
 * @param {Session} session
 * @param {(count: number) => Promise<unknown>} segment Given 0 to have the count chosen.
 */
export function watchSegments(session, segment) {
  /** @param {() => Promise<unknown>} work */
  const attempt = (work) => task(() => work().catch((error) => say("segments-verdict", messageOf(error))));
  button("segments").onclick = () => {
    dialog.showModal();
    attempt(() => describe(session));
  };
  button("segment").onclick = () => attempt(async () => {
    if (!input("count").reportValidity()) return;
    say("segments-verdict", "Segmenting…");
    await segment(Number(input("count").value));
    await describe(session);
  });
  input("count").onkeydown = ({ key }) => {
    if (key === "Enter") button("segment").click();
  };
  button("markers").onclick = () => attempt(() => download({ model: session.view.model, file: "markers.csv" }));
  button("close-segments").onclick = () => dialog.close();
}
