// A dialog that shows one analysis of the model, and repeats it whenever what it rests on changes.

import { address, svgAddress } from "./api.js";
import { make, messageOf, task } from "./page.js";
/** @import {Query, State} from "./api.js" */

/**
 * @typedef {object} Host What a panel needs of the page.
 * @property {() => State} state
 * @property {() => {model: string, axis: string, index: number}} slice The one on show.
 * @property {() => string[]} ticked The names of the ticked regions.
 * @property {(model: string) => void} showSample
 * @property {(channel: number) => void} showChannel
 * @property {(model: string, spot: Spot, channel?: number) => void} showSpot On the novelty, or on a channel's image.
 * @property {(count: number) => Promise<unknown>} keepSegments Given 0 to have the count chosen.
 *
 * @typedef {{peak: number[], low: number[], high: number[]}} Spot Each is a row, a column and any depth.
 * @typedef {{header: string[], rows: string[][] | null}} Table
 * @typedef {{name: string, svg: string}} Drawn
 *
 * @typedef {object} Analysis
 * @property {() => unknown} inputs All that the result depends on.
 * @property {(signal: AbortSignal) => Promise<unknown>} load Fetches the result, and shows it.
 * @property {() => void} [drawControls]
 * @property {string} waiting What to say meanwhile.
 */

/** @type {Panel[]} */
const panels = [];

/** Brings any open panel up to date with the page. */
export function refreshPanels() {
  for (const panel of panels) panel.refresh();
}

export class Panel {
  #analysis;
  #pending = new AbortController();
  /** The inputs of the result that is on show, or on its way. */
  #asked = "";

  /**
   * @param {string} id
   * @param {string} title
   * @param {Node[]} controls
   * @param {Analysis} analysis
   */
  constructor(id, title, controls, analysis) {
    this.#analysis = analysis;
    this.verdict = make("p", { className: "verdict", ariaLive: "polite" });
    this.results = make("div", { className: "results" });
    this.closer = make("button", { onclick: () => this.dialog.close() }, "Close");
    const heading = make("h2", {}, make("span", { className: "title" }, title), ...controls, this.closer);
    /** @type {HTMLDialogElement} */
    this.dialog = make("dialog", { id, className: "panel" }, heading, this.verdict, this.results);
    this.dialog.onclose = () => this.dialog.open || this.#forget();
    document.body.append(this.dialog);
    panels.push(this);
  }

  /** @param {boolean} [isModal] */
  open(isModal = true) {
    if (this.dialog.open) return;
    this.#forget();
    if (isModal) this.dialog.showModal();
    else this.dialog.show();
    this.refresh();
  }

  #forget() {
    this.#pending.abort();
    this.#asked = "";
    this.results.replaceChildren();
  }

  /**
   * @param {string} text
   * @param {boolean} [isFailure]
   */
  say(text, isFailure = false) {
    this.verdict.textContent = text;
    this.verdict.classList.toggle("failed", isFailure);
  }

  /**
   * @param {string} verdict
   * @param {Node[]} results
   */
  show(verdict, ...results) {
    this.say(verdict);
    this.results.replaceChildren(...results);
    this.results.inert = false;
  }

  refresh() {
    if (!this.dialog.open) return;
    this.#analysis.drawControls?.();
    const inputs = JSON.stringify(this.#analysis.inputs());
    if (inputs === this.#asked) return;
    this.#asked = inputs;
    this.#pending.abort();
    const { signal } = (this.#pending = new AbortController());
    this.say(this.#analysis.waiting);
    this.results.inert = true; // it fades, and its links cannot be followed
    task(() => this.#analysis.load(signal).catch((error) => {
      if (signal.aborted) return;
      this.results.replaceChildren();
      this.say(sentence(messageOf(error)), true);
    }));
  }
}

/** @param {string} text */
export function sentence(text) {
  return text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

/**
 * What changes whenever a region or a segment does.
 * @param {State} state
 */
export function regionsVersion({ regions, segments }) {
  return [regions.map(({ version }) => version), segments];
}

/** @param {(Node | string)[]} cells */
export function row(cells) {
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

/**
 * @param {string[]} header
 * @param {HTMLTableRowElement[]} rows
 */
export function table(header, rows, id = "") {
  const head = make("tr", {}, ...header.map((cell) => make("th", {}, cell)));
  return make("div", { className: "sideways" }, make("table", id ? { id } : {}, head, ...rows));
}

/** @param {string[]} texts */
export function warnings(texts) {
  return texts.map((text) => make("p", { className: "warning" }, text));
}

/** @param {string} text */
export function note(text) {
  return make("p", { className: "quiet" }, text);
}

/**
 * Returns what makes a link to one of a result's files.
 * @param {string} endpoint
 * @param {Query} query
 */
export function linker(endpoint, query) {
  return (/** @type {string} */ file, /** @type {string} */ text) => make("a", { href: address(endpoint, { ...query, file }), download: "" }, text);
}

/** @param {Node[]} anchors */
export function links(...anchors) {
  return make("p", { className: "links" }, "Download:", ...anchors);
}

/**
 * @param {Drawn} drawn
 * @param {ReturnType<typeof linker>} link
 */
export function figure({ name, svg }, link, className = "") {
  return make("figure", { className }, make("img", { src: svgAddress(svg), alt: name }),
    make("figcaption", {}, link(`${name}.png`, "PNG"), link(`${name}.svg`, "SVG")));
}

/**
 * Fills a menu, unless that would only close it under the user's hand. It returns the value chosen.
 * @param {HTMLSelectElement} menu
 * @param {[string, string][]} choices Each is a value and its label.
 * @param {string} wanted If it is not among them, the first is chosen.
 */
export function fillMenu(menu, choices, wanted) {
  const present = [...menu.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(present) !== JSON.stringify(choices)) menu.replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
  menu.selectedIndex = Math.max(choices.findIndex(([value]) => value === wanted), 0);
  return menu.value;
}

/**
 * The page's own choice of sample, for a dialog that covers that.
 * @param {Host} host
 */
export function sampleMenu(host) {
  const menu = make("select", { onchange: () => host.showSample(menu.value) });
  const label = make("label", {}, "Sample", menu);
  const draw = () => {
    const { samples } = host.state();
    fillMenu(menu, samples.map(({ id, title }) => [id, title]), host.slice().model);
    label.hidden = samples.length < 2;
  };
  return { label, draw };
}
