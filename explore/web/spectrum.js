// The spectrum: a line or sticks with labelled peaks, zoom and pan along the channels, and a second spectrum as dots.

import { brief, element, freshContext, input, make, pause, pointerAt, roundStep, task, wheelFactor } from "./page.js";
/** @import {Spectrum} from "./api.js" */
/** @typedef {{get: () => number[] | null, set: (span: number[] | null) => unknown}} Zoom The ends of the axis, or null for all. */

const [LEAST_LEFT, RIGHT, TOP, BOTTOM] = [52, 10, 16, 20];
const DOUBLE_CLICK_TIME = 250;
const DROPPED = "#eceef1";
const [PALE, BLUE, GREEN, ORANGE] = ["#b3d5e8", "#0072b2", "#009e73", "#d55e00"];

export class SpectrumView {
  /** @type {Spectrum | null} */
  #spectrum = null;
  /** @type {number[] | null} */
  #overlay = null;
  /** @type {number[]} Each channel's place on the axis. */
  #places = [];
  #whole = [0, 1];
  #zoom;
  /** @type {number[]} */
  #marked = [];
  /** @type {string[]} */
  #advice = [];
  /** @type {number | undefined} The channel under the pointer. */
  #pointed;
  #isSpreadInView = true;
  #left = LEAST_LEFT;
  /** @type {number | undefined} A peak whose click may yet be half of a double-click. */
  #clicked;
  /** @type {{x: number, span: number[], moved: boolean} | null} */
  #drag = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(channel: number, isAdded: boolean) => void} onPeak
   * @param {Zoom} [zoom] Its owner, who draws again after a change.
   */
  constructor(canvas, onPeak, zoom) {
    this.canvas = canvas;
    /** @type {number[] | null} */
    let own = null;
    this.#zoom = zoom ?? { get: () => own, set: (/** @type {number[] | null} */ span) => (own = span) };
    new ResizeObserver(() => this.#draw()).observe(canvas);
    input("log").onchange = () => this.#draw();
    canvas.onpointerleave = () => this.#point(undefined);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const [low, high] = this.#span;
      const pivot = low + ((pointerAt(event)[0] - this.#left) / this.#width()) * (high - low);
      const factor = Math.min(wheelFactor(event), (1e5 * (high - low)) / (this.#whole[1] - this.#whole[0]));
      this.#look(this.#span.map((end) => pivot + (end - pivot) / factor));
    };
    canvas.ondblclick = (event) => {
      if (event.shiftKey) return;
      this.#clicked = undefined;
      this.#look(this.#whole);
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { x: pointerAt(event)[0], span: this.#span, moved: false };
    };
    canvas.onpointermove = (event) => {
      const drag = this.#drag;
      if (!drag) return this.#point(this.#peakNear(pointerAt(event)[0]));
      const dots = pointerAt(event)[0] - drag.x;
      drag.moved ||= Math.abs(dots) > 3;
      this.#look(drag.span.map((end) => end - (dots / this.#width()) * (drag.span[1] - drag.span[0])));
    };
    canvas.onpointerup = (event) => {
      const clicked = this.#drag && !this.#drag.moved ? this.#peakNear(pointerAt(event)[0]) : undefined;
      const confirm = () => {
        if (this.#clicked !== undefined) onPeak(this.#clicked, false);
        this.#clicked = undefined;
      };
      this.#drag = null;
      if (clicked === undefined) return;
      if (event.shiftKey) {
        confirm();
        onPeak(clicked, true);
      } else {
        this.#clicked = clicked;
        task(() => pause(DOUBLE_CLICK_TIME).then(confirm));
      }
    };
  }

  /** A zoom that was of another axis is ignored. */
  get #span() {
    const span = this.#zoom.get();
    return span && span[0] >= this.#whole[0] && span[1] <= this.#whole[1] ? span : this.#whole;
  }

  /** @returns {Record<string, number>} The first and the last, if it is zoomed. */
  channelsInView() {
    const [first, last] = extent(this.#visible());
    return this.#span !== this.#whole && first <= last ? { first, last } : {};
  }

  /**
   * @param {Spectrum} spectrum
   * @param {string[]} advice
   */
  show(spectrum, ...advice) {
    [this.#advice, this.#pointed] = [advice, undefined];
    const numbers = spectrum.labels?.map((label) => (label.trim() === "" ? NaN : Number(label)));
    this.#spectrum = spectrum;
    this.#places = numbers?.every(Number.isFinite) ? numbers : spectrum.mean.map((_, channel) => channel);
    const [low, high] = extent(this.#places);
    const room = (high - low) / Math.min(2 * this.#places.length, 80) || 1;
    this.#whole = [low - room, high + room];
    this.#draw();
  }

  /** @param {string} advice */
  clear(advice) {
    [this.#spectrum, this.#overlay, this.#advice] = [null, null, [advice]];
    this.#draw();
  }

  /** @param {number[] | null} values */
  overlay(values) {
    this.#overlay = values;
    this.#draw();
  }

  /** @param {number[]} channels */
  mark(channels) {
    this.#marked = channels;
    this.#draw();
  }

  #width() {
    return this.canvas.clientWidth - this.#left - RIGHT;
  }

  /** @param {number} place */
  #x(place) {
    return this.#left + ((place - this.#span[0]) / (this.#span[1] - this.#span[0])) * this.#width();
  }

  /** @param {number[]} span */
  #look([low, high]) {
    const length = Math.min(high - low, this.#whole[1] - this.#whole[0]);
    const start = Math.min(Math.max(low, this.#whole[0]), this.#whole[1] - length);
    const isWhole = length >= this.#whole[1] - this.#whole[0];
    this.#zoom.set(isWhole ? null : [Math.max(start, this.#whole[0]), Math.min(start + length, this.#whole[1])]);
    this.#draw();
  }

  /** @returns {number[]} The channels in view, the tallest first. */
  #visible() {
    const mean = this.#spectrum?.mean ?? [];
    const channels = [...mean.keys()].filter((c) => this.#places[c] >= this.#span[0] && this.#places[c] <= this.#span[1]);
    return channels.sort((a, b) => Math.abs(mean[b]) - Math.abs(mean[a]));
  }

  /** @param {number} x */
  #peakNear(x) {
    const visible = this.#visible();
    if (this.#spectrum?.continuous) {
      /** @param {number} c */
      const gap = (c) => Math.abs(this.#x(this.#places[c]) - x);
      return this.#spectrum.features.find((c) => gap(c) <= 6) ?? visible.sort((a, b) => gap(a) - gap(b))[0];
    }
    return [4, 12, 40].map((reach) => visible.find((c) => Math.abs(this.#x(this.#places[c]) - x) <= reach)).find((c) => c !== undefined);
  }

  /** @param {number | undefined} channel */
  #point(channel) {
    this.#pointed = channel;
    this.#sayHint();
  }

  /** The phrases that matter most come first, since the last may have no room. */
  #hint() {
    if (!this.#spectrum) return this.#advice;
    const [{ labels, axis, mean, std_dev: spread, dropped }, channel] = [this.#spectrum, this.#pointed];
    if (channel === undefined) return [axis && `By ${axis}`, dropped && "Grey: not fitted", spread && this.#isSpreadInView && "Pale: + 1 SD", ...this.#advice];
    const [value, deviation] = [mean[channel], spread?.[channel] ?? 0].map((v) => brief(Number(v.toPrecision(4))));
    return [`${axis || "Channel"} ${labels?.[channel] ?? channel}: ${value}${spread ? `, SD ${deviation}` : ""}${dropped?.includes(channel) ? " (not fitted)" : ""}`];
  }

  #sayHint() {
    const phrases = this.#hint().filter(Boolean).map((phrase, _, all) => `${phrase}${all.length > 1 ? "." : ""}`);
    const [hint, title] = [element("spectrum-hint", HTMLElement), phrases.join(" ")];
    if (hint.title !== title) Object.assign(hint, { title }).replaceChildren(...phrases.map((phrase) => make("span", {}, `${phrase} `)));
  }

  #draw() {
    const context = freshContext(this.canvas);
    if (!this.#spectrum) return this.#sayHint();
    const { mean, std_dev: spread, continuous } = this.#spectrum;
    const [channels, overlay] = [this.#visible(), this.#overlay];
    const tips = mean.map((v, c) => v + (v < 0 && !continuous ? -1 : 1) * (spread?.[c] ?? 0));
    // A wide spread must not flatten a curve, so it may run off the top.
    const [least, most] = extent(channels.map((c) => mean[c]));
    const ceiling = continuous ? most + 0.3 * (most - least) : Infinity;
    const values = channels.flatMap((c) => [mean[c], Math.min(tips[c], ceiling), overlay?.[c] ?? mean[c]]);
    const scale = input("log").checked ? logScale(values) : linearScale(continuous ? values : [0, ...values]);
    /** @param {number} value */
    const y = (value) => TOP + (1 - scale.share(value)) * (this.canvas.clientHeight - BOTTOM - TOP);
    this.#isSpreadInView = channels.some((c) => y(tips[c]) >= 0);
    this.#sayHint();
    this.#drawAxes(context, scale.ticks, y);
    this.#shadeDropped(context);

    for (const [heights, colour] of /** @type {const} */ ([[tips, PALE], [mean, BLUE]])) {
      if (continuous) this.#drawLine(context, channels, (c) => y(heights[c]), colour);
      else this.#drawSticks(context, channels, (c) => [y(0), y(heights[c])], colour);
    }
    const marked = this.#marked.filter((c) => channels.includes(c));
    this.#drawSticks(context, marked, (c) => [continuous ? this.canvas.clientHeight - BOTTOM : y(0), y(mean[c])], GREEN);
    if (overlay && continuous) this.#drawLine(context, channels, (c) => y(overlay[c]), ORANGE);
    context.fillStyle = ORANGE;
    for (const c of channels) if (overlay?.[c] && !continuous) context.fillRect(this.#x(this.#places[c]) - 1.5, y(overlay[c]) - 1.5, 3, 3);
    this.#drawLabels(context, new Set(channels), (c) => (continuous ? y(mean[c]) : Math.min(y(tips[c]), y(0))));
  }

  /**
   * Shades the channels that the fit left out, up to halfway to their neighbours.
   * @param {CanvasRenderingContext2D} context
   */
  #shadeDropped(context) {
    const places = this.#places;
    /** @type {(channel: number, step: number) => number} */
    const edge = (c, step) => {
      const place = (places[c] + (places[c + step] ?? 2 * places[c] - (places[c - step] ?? places[c]))) / 2;
      return Math.round(this.#x(Math.min(Math.max(place, this.#span[0]), this.#span[1])));
    };
    context.fillStyle = DROPPED;
    for (const c of this.#spectrum?.dropped ?? []) context.fillRect(edge(c, -1), TOP, edge(c, 1) - edge(c, -1), this.canvas.clientHeight - BOTTOM - TOP);
  }

  /**
   * Makes the left margin as wide as its labels need.
   * @param {CanvasRenderingContext2D} context
   * @param {number[]} levels
   * @param {(value: number) => number} y
   */
  #drawAxes(context, levels, y) {
    /** @param {number[]} values */
    const widest = (values) => Math.max(0, ...values.map((value) => context.measureText(brief(value)).width));
    this.#left = Math.max(LEAST_LEFT, Math.ceil(widest(levels)) + 10);
    for (const value of levels) {
      Object.assign(context, { fillStyle: "#e8eaee" }).fillRect(this.#left, Math.round(y(value)), this.#width(), 1);
      Object.assign(context, { fillStyle: "#667080", textAlign: "right" }).fillText(brief(value), this.#left - 6, y(value) + 4);
    }
    Object.assign(context, { fillStyle: "#667080", textAlign: "center" });
    const { labels = [] } = this.#spectrum ?? {};
    const isNamed = labels.length > 0 && labels.some((label, c) => Number(label) !== this.#places[c]);
    const places = ticks(this.#span[0], this.#span[1], this.#width() / 200).filter((tick) => (labels.length > 0 && !isNamed) || Number.isInteger(tick));
    for (const place of isNamed ? [] : places) {
      if (this.#x(place) + widest([place]) / 2 < this.canvas.clientWidth) context.fillText(brief(place), this.#x(place), this.canvas.clientHeight - 3);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number[]} channels
   * @param {(channel: number) => number} y
   * @param {string} strokeStyle
   */
  #drawLine(context, channels, y, strokeStyle) {
    context.beginPath();
    for (const c of channels.toSorted((a, b) => a - b)) context.lineTo(this.#x(this.#places[c]), y(c));
    Object.assign(context, { strokeStyle, lineWidth: 1.3, lineJoin: "round" }).stroke();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number[]} channels
   * @param {(channel: number) => number[]} ends
   * @param {string} colour
   */
  #drawSticks(context, channels, ends, colour) {
    const inView = (this.#places.length * (this.#span[1] - this.#span[0])) / (this.#whole[1] - this.#whole[0]);
    const width = Math.min(Math.max((0.55 * this.#width()) / inView, 1.2), 7);
    context.fillStyle = colour;
    for (const c of channels) {
      const [from, to] = ends(c);
      context.fillRect(this.#x(this.#places[c]) - width / 2, from, width, to - from);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Set<number>} visible
   * @param {(channel: number) => number} y
   */
  #drawLabels(context, visible, y) {
    const { features = [], short } = this.#spectrum ?? {};
    /** @type {{text: string, x: number, half: number, top: number}[]} */
    const taken = [];
    Object.assign(context, { fillStyle: "#1d2330", strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
    for (const c of features.filter((feature) => visible.has(feature)).slice(0, 16)) {
      const text = short?.[c] ?? String(c);
      const [half, top] = [context.measureText(text).width / 2 + 2, y(c) - 4];
      const x = Math.min(Math.max(this.#x(this.#places[c]), this.#left + half), this.canvas.clientWidth - half);
      if (taken.some((other) => other.text === text || (Math.abs(other.x - x) < other.half + half && (Math.abs(other.top - top) < 13 || Math.abs(other.x - x) < half)))) continue;
      context.strokeText(text, x, top); // a halo, so that no line strikes it through
      context.fillText(text, x, top);
      taken.push({ text, x, half, top });
    }
  }
}

/** @typedef {{share: (value: number) => number, ticks: number[]}} Scale */

/**
 * @param {number[]} values
 * @returns {Scale}
 */
function linearScale(values) {
  const [low, highest] = values.length > 0 ? extent(values) : [0, 1];
  const high = highest - low > 1e-9 * Math.abs(low) ? highest : low + (Math.abs(low) || 1);
  return { share: (value) => (value - low) / (high - low), ticks: ticks(low, high, 2.5) };
}

/**
 * @param {number[]} values
 * @returns {Scale} It has up to six decades.
 */
function logScale(values) {
  const positive = values.filter((value) => value > 0);
  const [least, most] = extent(positive.length > 0 ? positive : [1]).map(Math.log10);
  const top = Math.ceil(most);
  const bottom = Math.max(Math.ceil(least) - 1, top - 6);
  return {
    share: (value) => Math.max((Math.log10(Math.max(value, 0)) - bottom) / (top - bottom), 0),
    ticks: Array.from({ length: top - bottom + 1 }, (_, i) => 10 ** (bottom + i)),
  };
}

/** @param {number[]} values */
function extent(values) {
  return values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} least About how many there should be, at least.
 */
function ticks(low, high, least) {
  const step = roundStep((high - low) / Math.max(least, 1));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}
