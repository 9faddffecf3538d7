// What the page knows. Each fact has one owner, and no control or panel keeps a copy.
//
//   state   The model's facts, as the server last gave them. Only edits.js replaces it.
//   view    The user's choices. Only change() alters it, and a reload or Back restores it.
//   edits   Those that are on their way to the server, in order (edits.js).
//
// A panel
//   reads       `state`, `view`, shown() for the choices as they apply to this model, and foreseen() of edits.js
//               for the regions as they will be once the waiting edits are saved;
//   is redrawn  by watch(draw), after any change. In panels.js, when() draws only if its own facts have changed,
//               following() also fetches for them, and bind() ties a control to one of the view's facts;
//   acts        by change({fact: value}), or by edit(endpoint, body) of edits.js, and never draws in a handler.
// A new choice of the user's is one more line in `defaults`.

import { get, Refusal } from "./api.js";
import { layerNames } from "./layers.js";
import { complain, pause } from "./page.js";
import { lastIndex } from "./slicer.js";
/** @import {Options, State} from "./api.js" */

/** These mean nothing in another model. */
const ofOneModel = {
  /** The id of the region in hand; 0 for none; or minus the number of a waiting edit, for the region that it leaves. */
  region: 0,
  ticks: /** @type {number[]} */ ([]),
  layer: "similarity",
  /** Those of the ion image or the overlay, or else the formula that was typed in their place. */
  channels: /** @type {number[]} */ ([]),
  formula: "",
  /** Whether that is a list, and so makes an overlay. */
  isList: false,
  /** The id of the sample that is shown beside the present one. */
  beside: "",
  /** The id of the dialog that is open. */
  dialog: "",
  /** The ends of the spectrum's axis, if it is zoomed. */
  span: /** @type {number[] | null} */ (null),
  /** The unusual place that is marked on a sample's map, by its bounds. */
  spot: /** @type {{model: string, low: number[], high: number[]} | null} */ (null),
  /** The count of segments that is being tried, or 0 to have it chosen. */
  count: /** @type {number | null} */ (null),
  /** The id of the region in which groups are tested, or "ticked", or "" for all. */
  testedIn: "",
};

const defaults = {
  ...ofOneModel,
  /** The id of the model, at one of its samples. The state follows it. */
  model: "",
  scheme: "",
  rigidity: "",
  axis: "depth",
  index: 0,
  tool: "polygon",
  dim: true,
  log: false,
  denoised: false,
  /** The settings that have been chosen for the next region. */
  next: /** @type {Partial<Options>} */ ({}),
  /** The name that is being typed, and the setting whose slider is held. Each becomes an edit when it is let go. */
  typed: /** @type {string | null} */ (null),
  trial: /** @type {Partial<Options> | null} */ (null),
  // The comparison's dialog.
  ofSamples: false,
  dropShared: false,
  raw: false,
  /** Whether the panel of checks is open. */
  checks: false,
  // The unmixing's dialog.
  materials: "",
  pureRegions: false,
  // That of groups. The design's keys are like "group of s1", and it is tested only once it has been submitted.
  design: /** @type {Record<string, string>} */ ({}),
  isTested: false,
  reference: "",
  rawMeans: false,
  // The figure's.
  title: "",
  width: "85",
  dpi: "600",
  ramp: "viridis",
  withMap: false,
  outlined: false,
};

/** @typedef {typeof defaults} View */

/** @param {string} name */
const storageKey = (name) => `${new URL(".", location.href).pathname} ${name}`;

/**
 * Returns what this tab kept as it last left the page. A duplicate of the tab finds nothing.
 * @param {string} name
 * @param {() => unknown} leaving Gives what to keep this time.
 */
export function handedOver(name, leaving) {
  const kept = sessionStorage.getItem(storageKey(name));
  sessionStorage.removeItem(storageKey(name));
  window.addEventListener("pagehide", () => sessionStorage.setItem(storageKey(name), JSON.stringify(leaving())));
  return JSON.parse(kept ?? "null");
}

/** @type {string} Names this page to the server, which keeps its history. */
export const page = handedOver("page", () => page) ?? String(crypto.getRandomValues(new BigUint64Array(1))[0]);

/** @type {Readonly<View>} */
export const view = { ...defaults, ...JSON.parse(sessionStorage.getItem(storageKey("view")) ?? "{}") };

/** @type {(() => void)[]} */
const panels = [];

/** @param {() => void} draw Called now, and after every change. */
export function watch(draw) {
  panels.push(draw);
  draw();
}

/**
 * Whether two ids are of one model, at any of its samples.
 * @param {string} a
 * @param {string} b
 */
export function isSameModel(a, b) {
  return a.replace(/-\d+$/, "") === b.replace(/-\d+$/, "");
}

/**
 * @param {Partial<View>} changes
 * @param {State} [newState]
 */
export function change(changes, newState = state) {
  const isOther = !isSameModel(changes.model ?? view.model, view.model);
  Object.assign(view, isOther ? ofOneModel : {}, changes);
  state = newState;
  sessionStorage.setItem(storageKey("view"), JSON.stringify(view));
  const address = new URL(location.href);
  address.searchParams.delete("token"); // the cookie has it now
  address.hash = String(new URLSearchParams({ model: view.model }));
  if (address.href !== location.href) history.replaceState(null, "", address);
  for (const draw of panels) draw();
}

export function schemes() {
  return state.rigidities.length > 0 ? ["cielab", "rgb", "faithful"] : ["faithful"];
}

export function layers() {
  return layerNames(state, view.formula ? (view.isList ? 2 : 1) : view.channels.length);
}

/** The view's choices as far as the model has them, in the server's words. */
export function shown() {
  /** @type {(wanted: string, offered: string[]) => string} */
  const among = (wanted, offered) => (offered.includes(wanted) ? wanted : (offered[0] ?? ""));
  const axis = state.shape.length < 3 ? "depth" : view.axis;
  const layer = among(view.layer, Object.keys(layers()));
  const hasChannels = ["ion", "overlay"].includes(layer);
  return {
    model: state.id,
    scheme: among(view.scheme || state.scheme, schemes()),
    rigidity: among(view.rigidity, state.rigidities.map(String)),
    axis,
    index: Math.min(view.index, lastIndex(state.shape, axis)),
    layer,
    channel: hasChannels ? view.channels : [],
    ion: hasChannels && view.formula ? [view.formula] : [],
    denoised: hasChannels && view.denoised,
  };
}

/** The sample that is shown beside the present one, if any. */
export function besideSample() {
  return state.samples.find(({ id }) => id === view.beside && id !== state.id);
}

const addressedModel = () => new URLSearchParams(location.hash.slice(1)).get("model") ?? view.model;

/** @returns {Promise<State>} */
async function firstState() {
  for (let model = addressedModel(); ; ) {
    try {
      return await get("state", { model, page });
    } catch (error) {
      // An address from an earlier run may name a model that this one does not have.
      const isUnknown = model !== "" && error instanceof Refusal;
      if (isUnknown) model = "";
      else complain(error);
      await pause(isUnknown ? 0 : 1000);
    }
  }
}

export let state = await firstState();
change({ model: state.id });
window.onhashchange = () => location.reload();
// A page that the browser has kept for Back missed whatever its tab did since.
window.onpageshow = ({ persisted }) => persisted && location.reload();
