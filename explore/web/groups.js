// The panel in which samples are put into groups and batches, and the groups are tested.

import { call, get } from "./api.js";
import { make, messageOf, task } from "./page.js";
import { figure, fillMenu, linker, links, note, Panel, regionsVersion, row, sentence, table, warnings } from "./panel.js";
/** @import {Query} from "./api.js" */
/** @import {Drawn, Host} from "./panel.js" */

/**
 * @typedef {{group: string[], batch: string[]}} Design Each has one for each sample.
 * @typedef {{region: string, channel: number, label: string, group: string, fold: string, p: string, q: string, isDiscovery: boolean}} Test
 * @typedef {{summary: string, notes: string[], reference: string, tests: Test[], figures: Drawn[]}} Groups
 */

const COLUMNS = /** @type {const} */ (["group", "batch"]);
const ADVICE = "Give each sample a group, or load a design, and press Test. Each group needs two samples or more, and a sample with no group is left out. A batch is a day, slide or animal that several samples share.";

/** The tab's storage owns the design, so that it outlasts a reload and serves every fit of the same samples. */
class DesignTable {
  element = make("div", { className: "sideways" });
  #suggestions = COLUMNS.map((column) => make("datalist", { id: `known-${column}` }));
  /** @type {string[]} */
  #samples = [];
  /** @type {HTMLInputElement[][]} Those of each sample. */
  #boxes = [];

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  get #key() {
    return `design of ${JSON.stringify(this.#samples)}`;
  }

  /** @returns {Design} */
  get design() {
    const blank = () => this.#samples.map(() => "");
    return JSON.parse(sessionStorage.getItem(this.#key) ?? "null") ?? { group: blank(), batch: blank() };
  }

  set design(design) {
    sessionStorage.setItem(this.#key, JSON.stringify(design));
    this.onChange();
  }

  /** @param {"group" | "batch"} column */
  distinct(column) {
    return [...new Set(this.design[column].map((text) => text.trim().replace(/\s+/g, " ")))].filter(Boolean);
  }

  /**
   * @param {"group" | "batch"} column
   * @param {number} i
   */
  #box(column, i) {
    const box = make("input", { type: "text", name: column, ariaLabel: `The ${column} of ${this.#samples[i]}` });
    box.setAttribute("list", `known-${column}`);
    box.onfocus = () => this.#suggestions[COLUMNS.indexOf(column)].replaceChildren(...this.distinct(column).map((text) => new Option(text)));
    box.oninput = () => {
      const { design } = this;
      design[column][i] = box.value;
      this.design = design;
    };
    return box;
  }

  /** @param {string[]} samples */
  draw(samples) {
    if (JSON.stringify(samples) !== JSON.stringify(this.#samples)) {
      this.#samples = samples;
      this.#boxes = samples.map((_, i) => COLUMNS.map((column) => this.#box(column, i)));
      const rows = samples.map((name, i) => row([make("span", { title: name }, name), ...this.#boxes[i]]));
      this.element.replaceChildren(table(["Sample", "Group", "Batch or pair"], rows), ...this.#suggestions);
    }
    const { design } = this;
    this.#boxes.forEach((boxes, i) => boxes.forEach((box, j) => {
      if (box.value !== design[COLUMNS[j]][i]) box.value = design[COLUMNS[j]][i]; // or else the caret would move
    }));
  }
}

/**
 * Returns what opens the panel.
 * @param {Host} host
 */
export function groupsPanel(host) {
  /** Whether the design has been submitted since it last changed. */
  let isTested = false;
  const samples = new DesignTable(() => setTested(false));
  const reference = make("select", { id: "reference", title: "The group that the others are set against" });
  const within = make("select", { id: "tested-regions", title: "Testing fewer regions gains power" });
  const raw = make("input", { type: "checkbox" });
  const file = make("input", { id: "design-file", type: "file", accept: ".csv,.tsv,.txt", hidden: true });

  function names() {
    if (within.value === "ticked") return host.ticked();
    return host.state().regions.filter(({ id }) => String(id) === within.value).map(({ name }) => name);
  }

  /** @returns {Query} */
  const query = () => ({ ...host.slice(), ...samples.design, reference: reference.value, name: names(), raw: raw.checked });
  /** @type {(value: string, label: string) => [string, string]} */
  const choice = (value, label) => [value, label];

  function drawControls() {
    const { samples: all, regions } = host.state();
    samples.draw(all.map(({ title }) => title));
    fillMenu(reference, [choice("", "control, or else the first"), ...samples.distinct("group").map((group) => choice(group, group))], reference.value);
    fillMenu(within, [
      choice("", regions.length > 0 ? "every region" : "whole samples"),
      ...(host.ticked().length > 1 ? [choice("ticked", "the ticked regions")] : []),
      ...regions.map(({ id, name }) => choice(String(id), name)),
    ], within.value);
  }

  /** @param {Test} test */
  function testRow({ region, channel, label, group, fold, p, q, isDiscovery }) {
    const onclick = () => {
      panel.dialog.close();
      host.showChannel(channel);
    };
    const made = row([region, channel < 0 ? label : make("button", { onclick, title: "Show its image" }, label), group, fold, p, q]);
    made.classList.toggle("discovery", isDiscovery);
    return made;
  }

  /** @param {AbortSignal} signal */
  async function load(signal) {
    if (!isTested) return panel.show("", note(ADVICE));
    const asked = query();
    const /** @type {Groups} */ result = await get("groups", asked, signal);
    const link = linker("groups", asked);
    panel.show(sentence(result.summary), ...warnings(result.notes),
      table(["Region", "Channel", "Group", `Over ${result.reference} (95%)`, "p", "q"], result.tests.map(testRow), "tests"),
      links(link("groups.csv", "Channels (CSV)"), link("group-shares.csv", "Shares (CSV)"), link("groups.json", "Summary (JSON)"), link("design.csv", "Design (CSV)")),
      ...result.figures.map((drawn) => figure(drawn, link)));
  }

  const inputs = () => [isTested && query(), isTested && regionsVersion(host.state())];
  const panel = new Panel("grouping", "Groups of samples", [], { inputs, load, drawControls, waiting: "Testing…" });

  /** @param {boolean} wanted */
  function setTested(wanted) {
    isTested = wanted;
    panel.refresh();
  }

  file.onchange = () => task(async () => {
    try {
      const response = await call("design", { model: host.slice().model }, { method: "POST", body: file.files?.[0] });
      samples.design = await response.json();
    } catch (error) {
      panel.say(`The design was not loaded: ${messageOf(error)}.`, true);
    }
    file.value = "";
  });
  reference.onchange = within.onchange = raw.onchange = () => panel.refresh();
  const form = make("form", { id: "design", autocomplete: "off" }, samples.element,
    make("div", { className: "form" }, make("label", { htmlFor: reference.id }, "Reference"), reference, make("label", { htmlFor: within.id }, "Test in"), within,
      make("label", { className: "wide", title: "Leave each sample's gain, and any baseline, in its means" }, raw, " Raw values")),
    make("span", { className: "row" }, make("button", { id: "test-groups", className: "primary" }, "Test"),
      make("button", { type: "button", onclick: () => file.click(), title: "A table with the columns sample, group, and perhaps batch or pair" }, "Load a design…"), file));
  form.onsubmit = (event) => {
    event.preventDefault();
    setTested(true);
  };
  panel.dialog.append(make("div", { id: "study" }, form, make("div", {}, panel.verdict, panel.results)));
  return () => panel.open();
}
