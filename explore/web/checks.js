// The panel that says how far to trust the map, and leads to the places that it does not explain.

import { get } from "./api.js";
import { make } from "./page.js";
import { linker, links, note, Panel, row, sentence, table, warnings } from "./panel.js";
/** @import {Host, Spot} from "./panel.js" */

/**
 * @typedef {Spot & {where: string, pixels: number, score: number, departures: {channel: number, label: string, size: string}[]}} Place
 * @typedef {{name: string, summary: string, places: Place[]}} Novelty
 * @typedef {{colours: string, noise: number | null, speckle?: number, warnings: string[], samples: Novelty[]}} Checks
 */

/** @param {Checks} checks */
function scoresOf({ noise, speckle, colours }) {
  const scores = [
    noise === null ? ["Noise share", "not known", "These values cannot be split into two measurements."]
      : ["Noise share", noise.toFixed(2), "It is 0 if a second measurement would give the same colours, and about 1 if they are chance."],
    ...(speckle === undefined ? [] : [["Speckle", speckle.toFixed(2), "The share of the colour that changes from one pixel to the next."]]),
    ["Colours", "", colours],
  ];
  return make("dl", { id: "scores" }, ...scores.flatMap(([name, value, meaning]) =>
    [make("dt", {}, name), make("dd", {}, make("b", {}, value), " ", make("span", { className: "quiet" }, meaning))]));
}

/**
 * Returns what opens the panel.
 * @param {Host} host
 */
export function checksPanel(host) {
  /**
   * @param {string} model
   * @param {Place} place
   */
  function placeRow(model, place) {
    /** @param {number} [channel] */
    const show = (channel) => {
      for (const other of panel.results.querySelectorAll("tr")) other.ariaCurrent = String(other === made);
      host.showSpot(model, place, channel);
    };
    const channels = place.departures.map(({ channel, label, size }) =>
      make("button", { onclick: () => show(channel), title: `${size} times its noise. Show its image here` }, label));
    const where = make("button", { onclick: () => show(), title: "Show it on the map of novelty" }, place.where);
    const made = row([where, String(place.pixels), place.score.toFixed(1), make("span", {}, ...channels)]);
    return made;
  }

  /**
   * @param {Novelty} novelty
   * @param {string} model
   * @param {boolean} isNamed
   */
  function noveltyOf({ name, summary, places }, model, isNamed) {
    const all = linker("checks", { model })("unusual.csv", "All clusters (CSV)");
    const said = isNamed ? make("p", {}, make("b", {}, `${name}: `), sentence(summary), " ", all) : make("p", {}, sentence(summary));
    const listed = places.length > 0 ? [table(["Where", "Pixels", "Score", "Channels"], places.map((place) => placeRow(model, place)))] : [];
    return make("section", {}, said, ...listed, ...(isNamed ? [] : [links(all)]));
  }

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const ids = host.state().samples.map(({ id }) => id);
    const /** @type {Checks} */ checks = await get("checks", { model: ids[0] }, signal);
    panel.show("", scoresOf(checks), ...warnings(checks.warnings), make("h3", {}, "What the map does not explain"),
      note("Chance flags about 1% of the pixels. Listed are the strongest places that are too large, or score too high, for that."),
      ...checks.samples.map((novelty, i) => noveltyOf(novelty, ids[i], ids.length > 1)));
  }

  const inputs = () => {
    const { samples, scheme, rigidities } = host.state();
    return [samples, scheme, rigidities];
  };
  const panel = new Panel("checking", "Checks of the fit", [], { inputs, load, waiting: "Measuring the noise and the novelty…" });
  panel.dialog.onkeydown = ({ key }) => {
    if (key === "Escape") panel.dialog.close();
  };
  return () => panel.open(false);
}
