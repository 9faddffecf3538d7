// The parts that the panels of findings are made of: a frame that follows its analysis, and tables, figures and links.

import { address, svgAddress } from "./api.js";
import { turnTo } from "./edits.js";
import { make, messageOf, offer } from "./page.js";
import { bindDialog, following, sliceControls } from "./panels.js";
import { state, view, watch } from "./session.js";
/** @import {Query} from "./api.js" */

/**
 * @typedef {{header: string[], rows: string[][] | null}} Table
 * @typedef {{name: string, svg: string}} Drawn Its files have that name.
 */

/** A line that sums up an analysis, and its results. */
export class Findings {
  verdict = make("p", { className: "verdict", ariaLive: "polite" });
  results = make("div", { className: "results" });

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

  /**
   * Repeats the analysis whenever what it rests on changes. The old results fade meanwhile, and their links are dead.
   * @template T
   * @param {() => T | false} read It gives false while nothing is to be shown.
   * @param {string} waiting
   * @param {(facts: T, outdated: AbortSignal) => Promise<unknown>} load
   */
  follow(read, waiting, load) {
    following(read, async (facts, outdated) => {
      if (facts === false) return this.show("");
      this.say(waiting);
      this.results.inert = true;
      await load(facts, outdated);
    }, (error) => {
      this.show("");
      this.say(sentence(messageOf(error)), true);
    });
  }
}

/**
 * @param {string} title
 * @param {Node[]} controls
 */
export function heading(title, ...controls) {
  return make("h2", {}, make("span", { className: "title" }, title), ...controls);
}

/**
 * Adds a dialog to the page, which is open for as long as the view names it.
 * @param {string} id
 * @param {string} closer The id to give its button.
 * @param {HTMLElement} head
 * @param {Node[]} body
 */
export function addDialog(id, closer, head, ...body) {
  head.append(make("button", { id: closer, autofocus: true }, "Close"));
  document.body.append(make("dialog", { id, className: "panel" }, head, ...body));
  bindDialog(id, closer);
}

/**
 * Adds the page's own choices of sample and slice to the heading of a dialog, which covers those.
 * @param {string} dialog
 */
export function offerPlaces(dialog) {
  const menu = make("select", { id: `${dialog}-sample`, oninput: () => turnTo(menu.value) });
  const label = make("label", {}, "Sample", menu);
  document.querySelector(`#${dialog} .title`)?.after(label, sliceControls(`${dialog}-`));
  watch(() => {
    offer(menu.id, state.samples.map(({ id }) => id), view.model, state.samples.map(({ title }) => title));
    label.hidden = state.samples.length < 2;
  });
}

/** What changes whenever a region or a segment does. */
export function regionsVersion() {
  return [state.segmentsVersion, state.regions.map(({ version }) => version)];
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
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
 * @returns {(file: string, text: string) => HTMLAnchorElement}
 */
export function linker(endpoint, query) {
  return (file, text) => make("a", { href: address(endpoint, { ...query, file }), download: "" }, text);
}

/** @param {(Node | string)[]} anchors */
export function links(...anchors) {
  return make("p", { className: "links" }, "Download:", ...anchors);
}

/**
 * @param {Drawn} drawn
 * @param {ReturnType<typeof linker>} link
 */
export function figure({ name, svg }, link) {
  return make("figure", {}, make("img", { src: svgAddress(svg), alt: name }),
    make("figcaption", {}, link(`${name}.png`, "PNG"), link(`${name}.svg`, "SVG")));
}
