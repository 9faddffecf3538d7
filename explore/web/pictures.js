// The maps and the lattices: what they are drawn from, and the pointer that links them.

import { get, getPlane, pngAddress, post } from "./api.js";
import { edit, foreseen, settingsOf } from "./edits.js";
import { LatticeView } from "./lattice.js";
import { describeLayer, OF_NEURONS } from "./layers.js";
import { MapView } from "./map.js";
import { element, say } from "./page.js";
import { following, remembering, when } from "./panels.js";
import { besideSample, shown, state, view } from "./session.js";
import { showPointed } from "./spectra.js";
/** @import {Colour, Layer, Options, Point, Preview, Query} from "./api.js" */

/**
 * The bounds of the marked place, if that lies on a slice.
 * @param {{model: string, axis: string, index: number}} slice
 */
function spotOn({ model, axis, index }) {
  if (view.spot?.model !== model || axis !== "depth") return null;
  const [[y0, x0, first = 0], [y1, x1, last = 0]] = [view.spot.low, view.spot.high];
  return first <= index && index <= last ? { x0, y0, x1: x1 + 1, y1: y1 + 1 } : null;
}

/** @param {string} model The id of a sample. */
function factsOf(model) {
  const { scheme, rigidity, axis, index, layer, channel, ion, denoised } = shown();
  const [slice, { saved, settings }] = [{ model, axis, index }, foreseen().inHand];
  const isTried = saved && JSON.stringify(settings) !== JSON.stringify(settingsOf(saved));
  return {
    slice,
    spot: spotOn(slice),
    palette: { model, scheme, rigidity, ...(layer === "segments" && { layer, version: state.segmentsVersion }) },
    layer: OF_NEURONS.includes(layer) ? null : { ...slice, layer, channel, ion, denoised },
    selection: saved ? { query: { ...slice, rigidity }, id: saved.id, version: saved.version, options: isTried ? settings : null } : null,
  };
}

/** @param {Query | null} query */
async function fetchLayer(query) {
  if (!query) return null;
  const slow = setTimeout(() => say("ion", "Reading…"), 200);
  const /** @type {Layer} */ layer = await get("layer", query).finally(() => clearTimeout(slow));
  const image = Object.assign(new Image(), { src: pngAddress(layer.png) });
  await image.decode();
  return { image, caption: `${layer.title}: ${[describeLayer(layer), ...(layer.notes ?? [])].join(". ")}` };
}

/** @param {{query: Query, id: number, options: Options | null} | null} wanted */
async function fetchSelection(wanted) {
  if (!wanted) return null;
  const /** @type {Preview} */ preview = await post("preview", wanted.query, { id: wanted.id, options: wanted.options });
  const text = atob(preview.mask.bits);
  return { ...preview, bits: new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)) };
}

/** Returns a function that fetches a slice with all that lies on it, so that they change together. */
function sceneFetcher() {
  const [planes, layers, selections] = [remembering(getPlane), remembering(fetchLayer), remembering(fetchSelection)];
  const palettes = remembering((/** @type {Query} */ query) => /** @type {Promise<Colour[]>} */ (get("palette", query)));
  return async (/** @type {ReturnType<typeof factsOf>} */ facts) => {
    const [from, { axis, index, model }] = [state, facts.slice];
    const shapes = (model === state.id ? (foreseen().inHand.saved?.shapes ?? []) : []).filter((shape) => {
      const { slice } = Object.values(shape)[0];
      return (slice?.axis ?? "depth") === axis && (slice?.index ?? 0) === index;
    });
    const fetches = /** @type {const} */ ([planes(facts.slice), palettes(facts.palette), layers(facts.layer), selections(facts.selection)]);
    await Promise.allSettled(fetches); // so that none is still under way at the next call
    const [plane, palette, layer, selection] = await Promise.all(fetches);
    const pixelSides = from.samples.find(({ id }) => id === model)?.pixelSides[axis] ?? /** @type {Point} */ ([0, 0]);
    return { state: from, slice: facts.slice, spot: facts.spot, plane, palette, layer, selection, shapes, pixelSides };
  };
}

/** @typedef {Awaited<ReturnType<ReturnType<typeof sceneFetcher>>>} Scene */
/** @type {Scene | null} */
let scene = null;
/** @type {Scene | null} */
let besideScene = null;
/** What the pointer is on: a pixel of the map, or a neuron of a lattice. */
const pointed = { pixel: /** @type {Point | null} */ (null), neuron: -1 };

export const map = new MapView(element("map", HTMLCanvasElement), (shape) => {
  const { axis, index } = shown();
  Object.values(shape)[0].slice = { axis, index };
  edit("select", { add: [shape] });
}, (pixel) => {
  if (String(pixel) === String(pointed.pixel)) return;
  pointed.pixel = pixel;
  drawPointed();
});
export const besideMap = Object.assign(new MapView(element("beside-map", HTMLCanvasElement), () => {}, () => {}), { isPanning: true });
const lattices = ["som", "histogram"].map((id) => new LatticeView(element(id, HTMLCanvasElement), id === "histogram", (neuron) => {
  if (neuron === pointed.neuron) return;
  pointed.neuron = neuron;
  draw();
}));

function draw() {
  for (const [canvas, own] of /** @type {const} */ ([[map, scene], [besideMap, besideScene]])) {
    const selection = (view.dim && own?.selection?.bits) || null;
    if (own) canvas.show({ ...own, selection, neuron: pointed.neuron, layer: own.layer?.image ?? null });
  }
  drawPointed();
}

function drawPointed() {
  if (!scene) return;
  const { state: from, plane, palette, selection, slice } = scene;
  const pixel = pointed.pixel && pointed.pixel[0] < plane.width && pointed.pixel[1] < plane.height ? pointed.pixel : null;
  const neuron = pixel ? plane.bmu[pixel[1] * plane.width + pixel[0]] : pointed.neuron < palette.length ? pointed.neuron : -1;
  if (pixel) say("pointed", `x ${pixel[0]}, y ${pixel[1]}: ${neuron < 0 ? "masked" : `neuron ${neuron}`}`);
  else say("pointed", neuron < 0 ? "" : `neuron ${neuron}: ${from.counts[neuron].toLocaleString("en")} pixels`);
  for (const lattice of lattices) lattice.show({ state: from, palette, selected: (view.dim && selection?.counts) || null, neuron });
  showPointed({ slice, pixel, neuron });
}

/** @param {Scene} described */
function describeSelection({ selection, slice, state: { measured, samples } }) {
  if (!selection) return "";
  const { pixels, neurons } = selection;
  const whole = samples.length > 1 ? ` of ${samples.find(({ id }) => id === slice.model)?.title}` : "";
  return `${pixels.toLocaleString("en")} pixels (${((100 * pixels) / measured).toFixed(1)}%${whole}) in ${neurons} ${neurons === 1 ? "neuron" : "neurons"}`;
}

const [fetchScene, fetchBeside] = [sceneFetcher(), sceneFetcher()];
following(() => factsOf(state.id), async (facts) => {
  const start = performance.getEntriesByName("tuning").at(0)?.startTime;
  performance.clearMarks("tuning");
  scene = await fetchScene(facts);
  say("selected", describeSelection(scene));
  say("ion", scene.layer?.caption ?? "");
  element("ion", HTMLElement).title = scene.layer?.caption ?? "";
  draw();
  if (start === undefined) return;
  // This is how long the oldest move of a slider took to reach the screen.
  requestAnimationFrame(() => setTimeout(() => performance.measure("selection", { start })));
});
following(() => besideSample() && factsOf(view.beside), async (facts) => {
  besideScene = facts ? await fetchBeside(facts) : null;
  draw();
});
when(() => view.dim, draw);
when(() => [view.model, shown().axis, shown().index], () => map.abandon());
when(() => view.tool, (tool) => {
  [map.canvas.dataset.tool, map.isPanning] = [tool, tool === "pan"];
  if (map.isPanning || tool === map.drawing.tool) return; // a polygon's corners outlast a pan
  map.drawing.tool = tool;
  map.abandon();
});
