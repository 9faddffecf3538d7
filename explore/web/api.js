// The server's responses, and the calls that fetch them.

/**
 * @typedef {[number, number]} Point
 * @typedef {[number, number, number]} Colour
 * @typedef {{axis?: string, index: number}} Slice
 * @typedef {{points: Point[], slice?: Slice}} Path
 * @typedef {object} Shape Exactly one of these is set.
 * @property {{x0: number, y0: number, x1: number, y1: number, slice?: Slice}} [rectangle]
 * @property {{x: number, y: number, r: number, slice?: Slice}} [circle]
 * @property {{x: number, y: number, rx: number, ry: number, angle?: number, slice?: Slice}} [ellipse]
 * @property {Path} [polygon]
 * @property {Path} [freehand]
 *
 * @typedef {{type: string, top_p?: number, dist_threshold?: number, rigidity?: number, invert?: boolean}} Options
 *
 * @typedef {object} Region
 * @property {number} id It lasts through renaming.
 * @property {string} version It changes whenever the region does.
 * @property {string} name
 * @property {Options} options
 * @property {Options | null} tuning Its last settings as type similar, while it has another.
 * @property {Shape[]} shapes
 * @property {number} pixels
 *
 * @typedef {object} Outcome Of an edit.
 * @property {number} [id] The region that it leaves in hand, or 0 for none. Without it, that stays as it was.
 * @property {Record<number, string>} versions Of each region that it changed. One that is no more has "".
 * @property {string} said
 *
 * @typedef {object} State
 * @property {string} id
 * @property {{id: string, title: string}[]} models
 * @property {{id: string, title: string, pixelSides: Record<string, Point>}[]} samples The same model, at each of its images.
 * @property {string[]} without The regions that a refit left out.
 * @property {string} name
 * @property {string} summary
 * @property {number[]} shape
 * @property {number} measured
 * @property {Record<string, Point>} pixelSides For the slices of each axis, the metres across and down a pixel, or zeros.
 * @property {number[]} rigidities
 * @property {string} scheme
 * @property {Point[]} outline The corners of a cell.
 * @property {Point[]} centres
 * @property {number[]} counts
 * @property {number} fullCell The count that fills a cell of the histogram.
 * @property {string} word What a channel is called.
 * @property {Record<string, string>} segments The colour of each, by its name.
 * @property {string} segmentsVersion It changes whenever they do.
 * @property {Region[]} regions
 * @property {boolean} hasCube
 * @property {boolean} saved
 * @property {string} trouble Why the model's file cannot be read, if it cannot.
 * @property {string} undo This page's last edit, if it has one.
 * @property {string} redo The last that it undid.
 *
 * @typedef {{width: number, height: number, bmu: Int32Array}} Plane
 * @typedef {{pixels: number, neurons: number, counts: number[], mask: {bits: string}}} Preview The bits are a plane's pixels, in base 64.
 * @typedef {{name: string, labels?: string[], short?: string[], axis?: string, mean: number[], std_dev?: number[] | null, continuous: boolean, features: number[], dropped?: number[]}} Spectrum
 * @typedef {{png: string, title: string, isOverlay?: boolean, scale?: {low: number, high: number, clipped: boolean}, keys: string[] | null, notes: string[] | null}} Layer
 * @typedef {{channel: number, label: string, correlation: number}} Likeness
 * @typedef {{channel: number, label: string, size: number, high: number, low: number}} Effect
 * @typedef {{names: string[], ranking: Effect[], accuracy: number, empty: number, caution: string, basis: string, figures: string[]}} Comparison
 * @typedef {{state: string, epoch: number, epochs: number, error: string, model: string, title: string, warnings: string[] | null, isRefit: boolean}} Job
 *
 * @typedef {{axis: string, steps: string, size: number, epochs: number, seed: string, rigidity: number, scheme: string}} Settings
 * @typedef {{name: string, field: string, steps: string, axis: string}} Kind
 * @typedef {{ids: string[], title: string, settings: Settings}} Fit It has an id for each sample.
 * @typedef {{samples: {name: string, summary: string, shape: number[], pixelSides: Record<string, Point>}[], kinds: Kind[], fits: Fit[], saved: boolean, notes: string[]}} Fits
 * @typedef {{total: Layer, spectrum: Spectrum, leftOut: string}} Look
 *
 * @typedef {Record<string, string | number | boolean | string[] | number[]>} Query
 */

/** The server has answered, and says no. */
export class Refusal extends Error {}

/**
 * @param {string} endpoint
 * @param {Query} query
 */
export function address(endpoint, query) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value].flat().map((item) => [key, String(item)]));
  return `${endpoint}?${new URLSearchParams(pairs)}`;
}

/**
 * @param {string} endpoint
 * @param {Query} query
 * @param {RequestInit} [init]
 */
export async function call(endpoint, query, init) {
  const response = await fetch(address(endpoint, query), init).catch((error) => {
    throw error instanceof TypeError ? new Error("The explorer is not answering. Is it still running?") : error;
  });
  if (!response.ok) throw new Refusal((await response.text()).trim());
  return response;
}

/**
 * @param {string} endpoint
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
export async function get(endpoint, query, signal) {
  return (await call(endpoint, query, { signal })).json();
}

/**
 * @param {string} endpoint
 * @param {Query} query
 * @param {object} body
 * @param {boolean} [keepalive] Whether it must outlive the page.
 */
export async function post(endpoint, query, body, keepalive) {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), keepalive };
  return (await call(endpoint, query, init)).json();
}

/**
 * @param {Query} query
 * @returns {Promise<Plane>}
 */
export async function getPlane(query) {
  const values = new Int32Array(await (await call("plane", query)).arrayBuffer());
  return { width: values[0], height: values[1], bmu: values.subarray(2) };
}

/** @param {string} base64 */
export function pngAddress(base64) {
  return `data:image/png;base64,${base64}`;
}

/** @param {string} svg */
export function svgAddress(svg) {
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

/**
 * Saves a file under the name that the server gives it.
 * @param {Query} query
 */
export async function download(query) {
  const response = await call("download", query);
  const [, encoded, plain] = /filename\*=utf-8''(.*)|filename="?([^"]*)/.exec(response.headers.get("Content-Disposition") ?? "") ?? [];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: encoded ? decodeURIComponent(encoded) : plain }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
