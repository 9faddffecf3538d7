// The similarity map: painting, zoom and pan, and the pointer.

import { Drawing, outline } from "./drawing.js";
import { brief, freshContext, pointerAt, roundStep, wheelFactor } from "./page.js";
/** @import {Colour, Plane, Point, Shape} from "./api.js" */

/**
 * @typedef {object} Scene
 * @property {Plane} plane
 * @property {{axis: string}} slice
 * @property {Colour[]} palette
 * @property {Uint8Array | null} selection A bit for each pixel; the others are dimmed.
 * @property {number} neuron If not negative, only its pixels are lit.
 * @property {HTMLImageElement | null} layer Shown in place of the map.
 * @property {Shape[]} shapes
 * @property {{x0: number, y0: number, x1: number, y1: number} | null} spot A place to zoom to, and to frame.
 * @property {Point} pixelSides The metres across and down a pixel, or zeros.
 */

/** A longer picture, such as a section of a thin volume, is stretched to this proportion. */
const MOST_ELONGATED = 6;

export class MapView {
  drawing = new Drawing();
  isPanning = false;
  /** @type {Scene | null} */
  #scene = null;
  #picture = document.createElement("canvas");
  /** @type {ImageData | null} */
  #pixels = null;
  // The picture's corner is at (#left, #top), and its pixels are #zoom wide and #aspect times as high.
  #left = 0;
  #top = 0;
  #zoom = 1;
  #aspect = 1;
  #stretch = 1;
  #fitted = true;
  /** @type {Point | null} Where a pan last was. */
  #grip = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(shape: Shape) => void} onShape
   * @param {(pixel: Point | null) => void} onPoint
   */
  constructor(canvas, onShape, onPoint) {
    this.canvas = canvas;
    this.onShape = onShape;
    let [width, height] = [canvas.clientWidth, canvas.clientHeight];
    new ResizeObserver(() => {
      if (this.#fitted) this.fit();
      else this.#move((canvas.clientWidth - width) / 2, (canvas.clientHeight - height) / 2); // its middle stays in the middle
      [width, height] = [canvas.clientWidth, canvas.clientHeight];
      this.draw();
    }).observe(canvas);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      if (event.button !== 0 || this.isPanning) this.#grip = pointerAt(event);
      else this.drawing.press(this.#toPicture(pointerAt(event)));
    };
    canvas.onpointermove = (event) => {
      const place = pointerAt(event);
      if (this.#grip) this.#move(place[0] - this.#grip[0], place[1] - this.#grip[1]);
      else this.drawing.move(this.#toPicture(place));
      if (this.#grip) this.#grip = place;
      if (this.#grip || this.drawing.points.length > 0) this.draw();
      const [x, y] = this.#toPicture(place).map(Math.floor);
      onPoint(x >= 0 && y >= 0 && x < this.#picture.width && y < this.#picture.height ? [x, y] : null);
    };
    canvas.onpointerup = () => {
      if (!this.#grip && this.drawing.tool !== "polygon") this.finish();
      this.#grip = null;
    };
    canvas.onpointercancel = () => this.abandon();
    canvas.onpointerleave = () => onPoint(null);
    canvas.ondblclick = () => !this.isPanning && this.finish();
    canvas.onwheel = (event) => {
      event.preventDefault();
      const [x, y] = pointerAt(event);
      const factor = Math.min(Math.max(wheelFactor(event), this.#fittingZoom() / 4 / this.#zoom), 400 / this.#zoom);
      this.#zoom *= factor;
      this.#move((x - this.#left) * (1 - factor), (y - this.#top) * (1 - factor));
      this.draw();
    };
  }

  /** @param {Point} place @returns {Point} */
  #toPicture([x, y]) {
    return [(x - this.#left) / this.#zoom, (y - this.#top) / this.#zoom / this.#aspect];
  }

  /** @param {number} dx @param {number} dy */
  #move(dx, dy) {
    [this.#left, this.#top, this.#fitted] = [this.#left + dx, this.#top + dy, false];
  }

  #fittingZoom() {
    const margin = 16;
    return Math.max(Math.min((this.canvas.clientWidth - margin) / this.#picture.width, (this.canvas.clientHeight - margin) / this.#picture.height / this.#aspect), 1e-3);
  }

  fit() {
    this.#zoom = this.#fittingZoom();
    this.#left = (this.canvas.clientWidth - this.#zoom * this.#picture.width) / 2;
    this.#top = (this.canvas.clientHeight - this.#zoom * this.#aspect * this.#picture.height) / 2;
    this.#fitted = true;
    this.draw();
  }

  /** @param {NonNullable<Scene["spot"]>} spot */
  #zoomTo({ x0, y0, x1, y1 }) {
    const margin = Math.min(40, Math.max(this.#picture.width, this.#picture.height) / 2); // pixels of its surroundings
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.#zoom = Math.max(Math.min(width / (x1 - x0 + margin), height / (y1 - y0 + margin) / this.#aspect), this.#fittingZoom());
    [this.#left, this.#top] = [0, 0];
    const [across, down] = [this.#zoom, this.#zoom * this.#aspect];
    this.#move(centring(width, across * this.#picture.width, (across * (x0 + x1)) / 2), centring(height, down * this.#picture.height, (down * (y0 + y1)) / 2));
    this.draw();
  }

  finish() {
    const shape = this.drawing.finish(3 / this.#zoom / Math.max(this.#aspect, 1));
    this.draw();
    if (shape) this.onShape(shape);
  }

  abandon() {
    [this.drawing.points, this.#grip] = [[], null];
    this.draw();
  }

  /** @param {Scene} scene */
  show(scene) {
    const { width, height } = scene.plane;
    const resized = this.#pixels?.width !== width || this.#pixels.height !== height;
    if (resized || !this.#pixels) {
      Object.assign(this.#picture, { width, height });
      this.#pixels = new ImageData(width, height);
    }
    const isNewSpot = resized || JSON.stringify(scene.spot) !== JSON.stringify(this.#scene?.spot);
    this.#scene = scene;
    const proportion = ((scene.pixelSides[1] / scene.pixelSides[0] || 1) * height) / width;
    const drawn = Math.min(Math.max(proportion, 1 / MOST_ELONGATED), MOST_ELONGATED);
    [this.#aspect, this.#stretch] = [(drawn * width) / height, drawn / proportion];
    paint(new Uint32Array(this.#pixels.data.buffer), scene);
    this.#picture.getContext("2d")?.putImageData(this.#pixels, 0, 0);
    if (scene.spot && isNewSpot) this.#zoomTo(scene.spot);
    else if (resized) this.fit();
    else this.draw();
  }

  draw() {
    const [context, scene] = [freshContext(this.canvas), this.#scene];
    if (!scene) return;
    const placing = [this.#zoom, 0, 0, this.#zoom * this.#aspect, this.#left, this.#top];
    context.save();
    context.setTransform(context.getTransform().multiply(new DOMMatrix(placing)));
    context.imageSmoothingEnabled = this.#zoom * devicePixelRatio < 1;
    if (scene.layer) context.drawImage(scene.layer, 0, 0);
    context.drawImage(this.#picture, 0, 0);
    context.restore();
    context.lineJoin = "round";
    const draft = this.drawing.draft();
    const frame = scene.spot && { x0: scene.spot.x0 - 1, y0: scene.spot.y0 - 1, x1: scene.spot.x1 + 1, y1: scene.spot.y1 + 1 };
    for (const path of [...scene.shapes, ...(frame ? [{ rectangle: frame }] : []), ...(draft ? [draft] : [])].map(outline)) {
      const placed = new Path2D();
      placed.addPath(path, new DOMMatrix(placing));
      for (const [strokeStyle, lineWidth] of /** @type {const} */ ([["#000a", 3.5], ["#fff", 1.5]])) {
        Object.assign(context, { strokeStyle, lineWidth }).stroke(placed);
      }
    }
    const [side, factor] = this.#stretch > 1 ? ["Height", this.#stretch] : ["Width", 1 / this.#stretch];
    const notes = [scene.slice.axis !== "depth" && "Depth runs left to right", factor !== 1 && `${side} stretched ${Number(factor.toPrecision(2))}×`];
    notes.filter(Boolean).forEach((text, line) => Object.assign(context, { fillStyle: "#e4e7ec" }).fillText(String(text), 14, 20 + 14 * line));
    if (scene.pixelSides[0] > 0) this.#drawScaleBar(context, scene.pixelSides[0] / this.#zoom);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} metresPerDot */
  #drawScaleBar(context, metresPerDot) {
    const length = roundStep(130 * metresPerDot);
    const units = /** @type {const} */ ([["km", 1e3], ["m", 1], ["mm", 1e-3], ["µm", 1e-6], ["nm", 1e-9]]);
    const [unit, metres] = units.find(([, size]) => size <= length * 1.001) ?? units[4];
    const [dots, right, bottom] = [length / metresPerDot, this.canvas.clientWidth - 18, this.canvas.clientHeight - 16];
    context.fillStyle = "#000a";
    context.fillRect(right - dots - 8, bottom - 22, dots + 16, 28);
    Object.assign(context, { fillStyle: "#fff", textAlign: "center" }).fillRect(right - dots, bottom - 3, dots, 3);
    context.fillText(`${brief(length / metres)} ${unit}`, right - dots / 2, bottom - 8);
  }
}

/**
 * Returns where a picture starts if a place on it is as near the middle as it can be, with no room wasted.
 * @param {number} room
 * @param {number} length The picture's.
 * @param {number} place
 */
function centring(room, length, place) {
  return length <= room ? (room - length) / 2 : Math.min(Math.max(room / 2 - place, room - length), 0);
}

/**
 * @param {Uint32Array} pixels
 * @param {Scene} scene
 */
function paint(pixels, { plane: { bmu }, palette, selection, neuron, layer }) {
  /** @param {(colour: Colour) => number[]} shade */
  const packed = (shade) => new Uint32Array(Uint8ClampedArray.from(palette.flatMap(shade)).buffer);
  // Over a layer, this is only a veil with holes in it.
  const lit = packed((colour) => (neuron >= 0 ? [255, 255, 255, 255] : [...colour, layer ? 0 : 255]));
  const dimmed = packed((colour) => (layer ? [32, 36, 44, 190] : [...colour.map((v) => 26 + 0.07 * v + 0.04 * (colour[0] + colour[1] + colour[2])), 255]));
  for (let i = 0; i < bmu.length; i++) {
    const k = bmu[i];
    const isLit = neuron >= 0 ? k === neuron : !selection || (selection[i >> 3] >> (i & 7)) & 1;
    pixels[i] = k < 0 ? 0 : isLit ? lit[k] : dimmed[k];
  }
}
