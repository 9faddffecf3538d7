// The panel that says how far to trust the map, and leads to the places that it does not explain.

import { get } from "./api.js";
import { turnTo } from "./edits.js";
import { make } from "./page.js";
import { Findings, heading, linker, links, note, row, sentence, table, warnings } from "./results.js";
import { change, shown, state, view, watch } from "./session.js";
import { channelView } from "./spectra.js";

/**
 * @typedef {{channel: number, label: string, size: string}} Departure
 * @typedef {{where: string, pixels: number, score: number, peak: number[], low: number[], high: number[], departures: Departure[]}} Place
 * @typedef {{name: string, summary: string, places: Place[]}} Novelty
 * @typedef {{colours: string, noise: number | null, speckle?: number, warnings: string[]}} Checks
 */

const findings = new Findings();
const closer = make("button", { id: "close-checks", onclick: () => change({ checks: false, spot: null }) }, "Close");
const [otherColours] = warnings(["The scores are those of the fit's own colours, which are not the ones on show."]);
const panel = make("section", { id: "checking", className: "panel" }, heading("Checks of the fit", closer), findings.verdict, findings.results);

/** @param {Checks} checks */
function scoresOf({ noise, speckle, colours }) {
  const scores = [
    noise === null ? ["Noise share", "not known", "(these values cannot be split into two measurements)"]
      : ["Noise share", noise.toFixed(2), "(0 if a second measurement would give the same colours, and about 1 if they are chance)"],
    ...(speckle === undefined ? [] : [["Speckle", speckle.toFixed(2), "(the fraction of the colour variance that changes from one pixel to the next)"]]),
    ["Fidelity", "", `${colours} (1 is best, except for spread)`],
  ];
  return make("dl", { id: "scores" }, ...scores.flatMap(([name, value, meaning]) =>
    [make("dt", {}, name), make("dd", {}, make("b", {}, value), " ", make("span", { className: "quiet" }, meaning))]));
}

/**
 * @param {string} model The id of its sample.
 * @param {Place} place
 */
function placeRow(model, { where, pixels, score, peak, low, high, departures }) {
  const spot = { model, low, high };
  /** @param {Partial<import("./session.js").View>} layer */
  const show = (layer) => {
    turnTo(model);
    change({ ...layer, spot, axis: "depth", index: peak[2] ?? 0, dim: false });
  };
  const channels = departures.map(({ channel, label, size }) =>
    make("button", { onclick: () => show(channelView(channel)), title: `${size} times its noise. Show its image here` }, label));
  const name = make("button", { onclick: () => show({ layer: "novelty" }), title: "Show it on the map of novelty" }, where.replace(/ (?=\d)/g, "\u00a0"));
  const made = row([name, String(pixels), score.toFixed(1), make("span", {}, ...channels)]);
  made.dataset.spot = JSON.stringify(spot);
  return made;
}

/**
 * @param {Novelty} novelty
 * @param {string} model
 * @param {boolean} isOneOfSeveral
 */
function noveltyOf({ name, summary, places }, model, isOneOfSeveral) {
  const said = make("p", {}, isOneOfSeveral ? make("b", {}, `${name}: `) : "", sentence(summary));
  const listed = places.length > 0 ? [table(["Position", "Pixels", "Score", "Main channels"], places.map((place) => placeRow(model, place)))] : [];
  return make("section", {}, said, ...listed);
}

function draw() {
  panel.hidden = !view.checks;
  const { scheme, rigidity } = shown();
  otherColours.hidden = scheme === state.scheme && (scheme === "faithful" || rigidity === String(state.rigidities[0]));
  document.querySelector("aside")?.toggleAttribute("inert", view.checks); // the panel covers it
  for (const each of panel.querySelectorAll("tr")) each.ariaCurrent = String(each.dataset.spot === JSON.stringify(view.spot));
}

function facts() {
  const { samples, scheme, rigidities } = state;
  return { ids: samples.map(({ id }) => id), scheme, rigidities };
}

document.body.append(panel);
watch(draw);
findings.follow(() => view.checks && facts(), "Scoring the novelty…", async ({ ids }, outdated) => {
  const /** @type {Novelty[]} */ found = await get("places", { model: ids[0] }, outdated);
  const isSeveral = ids.length > 1;
  const files = found.map(({ name }, i) => linker("places", { model: ids[i] })("unusual.csv", isSeveral ? name : "All clusters (CSV)"));
  const samples = found.map((novelty, i) => ({ novelty, model: ids[i] }));
  samples.sort((a, b) => Math.sign(b.novelty.places.length) - Math.sign(a.novelty.places.length)); // those with places first
  const trust = make("div", { id: "trust" }, note("Measuring the noise share…"));
  findings.show("", trust, make("h3", {}, "What the map does not explain"),
    note("Chance flags about 1% of the pixels. Listed are the strongest significant clusters: those too large, or scoring too high, to be chance."),
    ...samples.map(({ novelty, model }) => noveltyOf(novelty, model, isSeveral)), links(isSeveral ? "all clusters (CSV) of" : "", ...files));
  draw();
  const /** @type {Checks} */ checks = await get("checks", { model: ids[0] }, outdated);
  trust.replaceChildren(otherColours, ...warnings(checks.warnings), scoresOf(checks));
});
