// The dialog that compares regions.

import { address, get, svgAddress } from "./api.js";
import { element, make, messageOf, say, shortLabel, task } from "./page.js";
/** @import {Comparison} from "./api.js" */

const dialog = element("comparison", HTMLDialogElement);
const dropShared = element("drop-shared", HTMLInputElement);
const raw = element("raw-values", HTMLInputElement);
const findings = element("findings", HTMLElement);
const csv = element("channels", HTMLAnchorElement);
let pending = new AbortController();

element("close", HTMLButtonElement).onclick = () => dialog.close();
dialog.onclose = () => pending.abort();

/**
 * @param {string[]} names
 * @param {string} within
 */
function titleOf(names, within) {
  const sides = names.length === 1 ? [...names, "the rest"] : names;
  return (sides.join(" against ") || "The samples") + (within ? `, within ${within}` : "");
}

/** @param {Comparison} result */
function verdictOf({ ranking, basis, empty, accuracy, names, caution }) {
  return [
    ranking.length > 0 ? `Channels are ranked ${basis}; click one for its image.` : `No channel differs, ${basis}.`,
    empty > 0 ? `Pixels with no signal are left out: ${empty}.` : "",
    `The LDA's cross-validated accuracy is ${(100 * accuracy).toFixed(1)}%, as the mean over the ${names.length} that are compared;`,
    `chance gives ${(100 / names.length).toFixed(0)}%.`,
    caution,
  ].filter(Boolean).join(" ");
}

/**
 * @param {string} model
 * @param {string[]} names With none, the samples are compared.
 * @param {string} within The region whose pixels alone take part, or "".
 * @param {(channel: number) => void} onChannel
 */
export async function compare(model, names, within, onChannel) {
  dropShared.onchange = raw.onchange = () => task(() => compare(model, names, within, onChannel));
  const query = { model, name: names, within, dropShared: dropShared.checked, raw: raw.checked };
  pending.abort();
  const { signal } = (pending = new AbortController());
  say("comparison-title", titleOf(names, within));
  say("verdict", "Comparing…");
  findings.hidden = csv.hidden = true;
  if (!dialog.open) dialog.showModal();

  /** @type {Comparison} */
  let result;
  try {
    result = await get("comparison", query, signal);
  } catch (error) {
    if (!signal.aborted) say("verdict", messageOf(error));
    return;
  }
  say("verdict", verdictOf(result));
  element("ranking", HTMLElement).replaceChildren(...result.ranking.map(({ channel, label, size, high, low }) => {
    const onclick = () => {
      dialog.close();
      onChannel(channel);
    };
    return make("tr", {}, ...[make("button", { onclick }, shortLabel(label)), size.toFixed(2), result.names[high], result.names[low]].map((cell) => make("td", {}, cell)));
  }));
  element("figures", HTMLElement).replaceChildren(...result.figures.map((svg) => make("img", { src: svgAddress(svg), alt: "A chart of the comparison" })));
  csv.href = address("download", { ...query, file: "channels.csv" });
  findings.hidden = csv.hidden = false;
}
