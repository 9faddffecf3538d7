// The panel of the spectrum, and the images that are chosen from it.

import { get } from "./api.js";
import { foreseen } from "./edits.js";
import { button, coalesced, element, input, make, messageOf, say, task } from "./page.js";
import { bind, following, when } from "./panels.js";
import { change, shown, state, view } from "./session.js";
import { SpectrumView } from "./spectrum.js";
/** @import {Layer, Likeness, Point, Query} from "./api.js" */

const NO_CUBE = "Start the explorer with the cube for spectra, images, comparisons and refits";
const MOST_OVERLAID = 3;

export const spectrum = new SpectrumView(element("spectrum", HTMLCanvasElement), (channel, isAdded) => {
  if (state.hasCube) change(channelView(channel, isAdded));
}, { get: () => view.span, set: (span) => change({ span }) });

/**
 * Returns the changes to the view that show a channel.
 * @param {number} channel
 * @param {boolean} [isAdded] Whether it joins those on show, in an overlay.
 */
export function channelView(channel, isAdded) {
  const earlier = isAdded ? shown().channel.filter((other) => other !== channel) : [];
  const channels = [...earlier, channel].slice(-MOST_OVERLAID);
  return { channels, formula: "", layer: channels.length > 1 ? "overlay" : "ion" };
}

/** @param {string} title */
function showNone(title) {
  say("spectrum-title", title);
  say("overlay-title", "");
  spectrum.clear(state.hasCube ? "" : NO_CUBE);
}

bind("log", "log");
when(() => [view.log, view.span, shown().channel], () => spectrum.mark(shown().channel));
following(() => {
  const { name = "", version = "" } = foreseen().inHand.saved ?? {};
  return state.hasCube ? { model: state.id, region: name, version } : state.id;
}, async (query, outdated) => {
  if (typeof query === "string") return showNone("Point at a neuron for its weights");
  say("spectrum-title", "Reading…");
  const mean = await get("spectrum", query, outdated);
  const sample = state.samples.length > 1 && state.samples.find(({ id }) => id === query.model);
  say("spectrum-title", `Mean of ${mean.name}${sample ? ` in ${sample.title}` : ""}`);
  spectrum.show(mean, `Click for ${state.word === "ion" ? "an" : "a"} ${state.word} image`, "Shift-click overlays");
}, (error) => showNone(`No spectrum: ${messageOf(error)}`));

/** @type {{slice: Query, pixel: Point | null, neuron: number}} */
let pointed = { slice: {}, pixel: null, neuron: -1 };

const refreshPointed = coalesced(async () => {
  const { slice, pixel, neuron } = pointed;
  if (slice.model !== state.id) return;
  if (state.hasCube) {
    const own = pixel && neuron >= 0 ? await get("spectrum", { ...slice, x: pixel[0], y: pixel[1] }) : null;
    say("overlay-title", own && pixel ? `and pixel x ${pixel[0]}, y ${pixel[1]}` : "");
    spectrum.overlay(own?.mean ?? null);
  } else if (neuron >= 0) {
    spectrum.show(await get("spectrum", { ...slice, neuron }), NO_CUBE);
    say("spectrum-title", `Weights of neuron ${neuron}`);
  }
});

/**
 * Shows the pointed pixel's spectrum or, with no cube, the pointed neuron's weights.
 * @param {typeof pointed} target
 */
export function showPointed(target) {
  if (JSON.stringify(target) === JSON.stringify(pointed)) return;
  pointed = target;
  refreshPointed();
}

// A formula that the server refuses leaves the map as it is.
input("formula").onkeydown = (event) => {
  event.stopPropagation(); // Ctrl+Z is the text's own
  const formula = input("formula").value;
  if (event.key !== "Enter") return;
  task(async () => {
    const /** @type {Layer} */ { isOverlay } = await get("layer", { ...shown(), layer: "ion", channel: [], ion: [formula] });
    change({ layer: isOverlay ? "overlay" : "ion", channels: [], formula, isList: isOverlay });
  });
};

const alike = element("alike", HTMLElement);
const ionOnShow = () => ({ model: state.id, channel: shown().channel, ion: shown().ion });
when(ionOnShow, () => alike.replaceChildren());
button("like").onclick = () => task(async () => {
  if (alike.hasChildNodes()) return alike.replaceChildren();
  const query = ionOnShow();
  const /** @type {Likeness[]} */ found = await get("like", query);
  if (JSON.stringify(query) !== JSON.stringify(ionOnShow())) return;
  const offers = found.map(({ channel, label, correlation }) => make("button", { onclick: () => change(channelView(channel)) }, `${label} (r = ${correlation.toFixed(2)})`));
  alike.replaceChildren(...(offers.length > 0 ? offers : [make("button", { disabled: true }, "None beyond chance")]));
});
