// The form that holds a region's settings.

import { element, offer, say } from "./page.js";
/** @import {Options, Region} from "./api.js" */

const type = element("type", HTMLSelectElement);
const invert = element("invert", HTMLInputElement);
const topP = element("top-p", HTMLInputElement);
const threshold = element("threshold", HTMLInputElement);
const ownRigidity = element("own-rigidity", HTMLSelectElement);

// A slider rounds, so it replaces a saved value only once it is moved.
let shown = { top_p: 1, dist_threshold: 0 };
/** @type {number | undefined} The RPM that the threshold is measured on. */
let rigidity;
/** @type {number[]} */
let rigidities = [];
/** @type {Region | undefined} The one whose settings these are. With none, they are for the next region. */
let owner;

function label() {
  topP.disabled = type.value !== "similar";
  threshold.disabled = topP.disabled || rigidities.length === 0;
  offer("own-rigidity", rigidities.map(String), String(rigidity), rigidities.map((p) => `at ${p}`));
  ownRigidity.hidden = rigidities.length < 2;
  ownRigidity.style.visibility = topP.disabled || shown.dist_threshold === 0 ? "hidden" : ""; // it keeps its room, and so the slider its length
  say("top-p-value", String(shown.top_p));
  say("threshold-value", String(shown.dist_threshold));
}

/**
 * @param {Region | undefined} region With none, the form shows the defaults, or what the user has chosen since.
 * @param {number[]} modelsRigidities
 */
export function showSettings(region, modelsRigidities) {
  rigidities = modelsRigidities;
  if (!region && !owner) return label();
  owner = region;
  const options = region?.options ?? { type: "similar" };
  const tuning = region?.tuning ?? options; // it waits for a return to that type
  [type.value, invert.checked, rigidity] = [options.type, options.invert ?? false, tuning.rigidity];
  shown = { top_p: tuning.top_p ?? 1, dist_threshold: tuning.dist_threshold ?? 0 };
  [topP.valueAsNumber, threshold.valueAsNumber] = [shown.top_p, shown.dist_threshold];
  label();
}

/** @returns {Options} */
export function readSettings() {
  const common = { type: type.value, invert: invert.checked };
  return type.value === "similar" ? { ...common, ...shown, rigidity } : common;
}

/**
 * @param {() => number} shownRigidity
 * @param {(event: Event) => void} onMove Called as a setting changes.
 * @param {() => void} onSettle Called, perhaps more than once, when the user lets go of it.
 */
export function watchSettings(shownRigidity, onMove, onSettle) {
  for (const control of [type, invert, topP, threshold, ownRigidity]) {
    // A thumb that is dragged back to its start gives no change event.
    control.onchange = control.onblur = control.onpointerup = onSettle;
    control.oninput = (/** @type {Event} */ event) => {
      if (control === topP) shown.top_p = topP.valueAsNumber;
      if (control === threshold && !(owner?.tuning ?? owner?.options)?.dist_threshold) rigidity = shownRigidity();
      if (control === threshold) shown.dist_threshold = threshold.valueAsNumber;
      if (control === ownRigidity) rigidity = Number(ownRigidity.value);
      label();
      onMove(event);
    };
  }
}
