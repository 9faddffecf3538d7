// The dialog that compares regions, or samples.

import { address, get, svgAddress } from "./api.js";
import { foreseen } from "./edits.js";
import { button, element, make, messageOf, say } from "./page.js";
import { bind, bindDialog, following } from "./panels.js";
import { change, state, view } from "./session.js";
import { channelView } from "./spectra.js";
/** @import {Comparison} from "./api.js" */

const findings = element("findings", HTMLElement);
const csv = element("channels", HTMLAnchorElement);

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
    state.samples.length > 1 && !view.ofSamples ? `The pixels of all ${state.samples.length} samples are pooled.` : "",
    empty > 0 ? `Pixels with no signal are left out: ${empty.toLocaleString("en")}.` : "",
    `The LDA's cross-validated accuracy is ${(100 * accuracy).toFixed(1)}%, as the mean over the ${names.length} that are compared;`,
    `chance gives ${(100 / names.length).toFixed(0)}%.`,
    caution,
  ].filter(Boolean).join(" ");
}

/** With no names, the samples are compared: within the region in hand, if there is one. */
function query() {
  const { inHand, chosen } = foreseen();
  const regions = (view.ofSamples ? [inHand] : chosen).flatMap(({ saved }) => saved ?? []);
  const names = regions.map(({ name }) => name);
  return {
    model: state.id, name: view.ofSamples ? [] : names, within: view.ofSamples ? (names[0] ?? "") : "",
    dropShared: view.dropShared && names.length > 1, raw: view.raw, versions: regions.map(({ version }) => version),
  };
}

/** @param {Comparison} result */
function showFindings(result) {
  say("verdict", verdictOf(result));
  element("ranking", HTMLElement).replaceChildren(...result.ranking.map(({ channel, label, size, high, low }) => {
    // Dimming would hide the channel in all but one of the regions that it tells apart.
    const onclick = () => change({ ...channelView(channel), dialog: "", dim: false });
    const sides = [high, low].map((side) => make("td", { title: result.names[side] }, result.names[side]));
    return make("tr", {}, make("td", {}, make("button", { onclick }, label)), make("td", {}, size.toFixed(2)), ...sides);
  }));
  element("figures", HTMLElement).replaceChildren(...result.figures.map((svg) => make("img", { src: svgAddress(svg), alt: "A chart of the comparison" })));
}

bindDialog("comparison", "close");
bind("drop-shared", "dropShared");
bind("raw-values", "raw");
following(() => view.dialog === "comparison" && query(), async (wanted, outdated) => {
  findings.hidden = csv.hidden = true;
  if (!wanted) return;
  element("sharing", HTMLElement).hidden = wanted.name.length < 2;
  if (!view.ofSamples && wanted.name.length === 0) {
    say("comparison-title", "Comparison");
    return say("verdict", "There is no region to compare.");
  }
  say("comparison-title", titleOf(wanted.name, wanted.within));
  say("verdict", "Comparing…");
  showFindings(await get("comparison", wanted, outdated));
  csv.href = address("download", { ...wanted, file: "channels.csv" });
  findings.hidden = csv.hidden = false;
}, (error) => say("verdict", messageOf(error)));

button("compare").onclick = () => change({ dialog: "comparison", ofSamples: false });
button("compare-samples").onclick = () => change({ dialog: "comparison", ofSamples: true });
