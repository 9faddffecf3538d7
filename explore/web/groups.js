// The dialog in which samples are put into groups and batches, and the groups are tested.

import { call, get } from "./api.js";
import { foreseen } from "./edits.js";
import { make, messageOf, offer, task } from "./page.js";
import { bind, sliceControls, when } from "./panels.js";
import { addDialog, figure, Findings, heading, linker, links, note, regionsVersion, row, sentence, table, warnings } from "./results.js";
import { change, shown, state, view, watch } from "./session.js";
import { channelView } from "./spectra.js";
/** @import {Drawn} from "./results.js" */

/**
 * @typedef {"group" | "batch"} Column
 * @typedef {{region: string, channel: number, label: string, group: string, fold: string, p: string, q: string, isDiscovery: boolean}} Test
 * @typedef {{summary: string, notes: string[], header: string[], tests: Test[], figures: Drawn[]}} Groups
 */

const COLUMNS = /** @type {const} */ (["group", "batch"]);
const ADVICE = [
  "Give each sample a group, or load a design, and press Test. The sample is the replicate, so each group needs two or more.",
  "A sample with no group is excluded. A batch is a day, slide or animal that several samples share.",
];

const design = make("div", { className: "sideways" });
const suggestions = make("datalist", { id: "design-words" });
const reference = make("select", { id: "reference", title: "The group that the others are compared with" });
const within = make("select", { id: "tested-in", title: "Testing fewer regions gains power" });
const raw = make("input", { id: "raw-means", type: "checkbox" });
const file = make("input", { id: "design-file", type: "file", accept: ".csv,.tsv,.txt", hidden: true });
const findings = new Findings();

const samples = () => state.samples.map(({ title }) => title);
/** @type {(column: Column) => string[]} One for each sample. */
const entries = (column) => samples().map((sample) => view.design[`${column} of ${sample}`] ?? "");
/** @type {(column: Column) => string[]} */
const distinct = (column) => [...new Set(entries(column).map((text) => text.trim().replace(/\s+/g, " ")))].filter(Boolean);

/** @param {Record<string, string>} changes */
function assign(changes) {
  change({ design: { ...view.design, ...changes }, isTested: false });
}

/**
 * @param {Column} column
 * @param {string} sample
 */
function boxFor(column, sample) {
  const name = `${column} of ${sample}`;
  const box = make("input", { type: "text", name, ariaLabel: name, oninput: () => assign({ [name]: box.value }) });
  box.setAttribute("list", suggestions.id);
  box.onfocus = () => suggestions.replaceChildren(...distinct(column).map((text) => new Option(text)));
  return box;
}

/** The regions that can be tested: each choice has its value, its label and their names. */
function scopes() {
  const ticked = foreseen().ticked.flatMap(({ saved }) => saved?.name ?? []);
  return [
    { value: "", label: state.regions.length > 0 ? "every region" : "whole samples", names: [] },
    ...(ticked.length > 1 ? [{ value: "ticked", label: "the ticked regions", names: ticked }] : []),
    ...state.regions.map(({ id, name }) => ({ value: String(id), label: name, names: [name] })),
  ];
}

function drawForm() {
  for (const box of design.querySelectorAll("input")) {
    const text = view.design[box.name] ?? "";
    if (box.value !== text) box.value = text; // or else the caret would move
  }
  offer(reference.id, ["", ...distinct("group")], view.reference, ["control, or else the first", ...distinct("group")]);
  offer(within.id, scopes().map(({ value }) => value), view.testedIn, scopes().map(({ label }) => label));
}

function facts() {
  const { model, axis, index } = shown();
  const query = {
    model, axis, index, group: entries("group"), batch: entries("batch"), raw: view.rawMeans,
    reference: distinct("group").includes(view.reference) ? view.reference : "",
    name: scopes().find(({ value }) => value === view.testedIn)?.names ?? [],
  };
  return view.isTested ? { query, version: regionsVersion() } : {};
}

/** @param {Test} test */
function testRow({ region, channel, label, group, fold, p, q, isDiscovery }) {
  const onclick = () => change({ ...channelView(channel), dialog: "", dim: false });
  const made = row([region, channel < 0 ? label : make("button", { onclick, title: "Show its image" }, label), group, fold, p, q]);
  made.classList.toggle("discovery", isDiscovery);
  return made;
}

async function loadDesign() {
  try {
    const names = samples();
    const response = await call("design", { model: state.id }, { method: "POST", body: file.files?.[0] });
    const /** @type {Record<Column, string[]>} */ loaded = await response.json();
    assign(Object.fromEntries(COLUMNS.flatMap((column) => names.map((sample, i) => [`${column} of ${sample}`, loaded[column][i]]))));
    change({ isTested: true });
  } catch (error) {
    findings.say(sentence(`The design was not loaded: ${messageOf(error)}`), true);
  }
  file.value = "";
}

const settings = make("div", { className: "form" },
  make("label", { htmlFor: reference.id }, "Reference"), reference, make("label", { htmlFor: within.id }, "Test in"), within,
  make("label", { className: "wide", title: "Leave each sample's gain, and any baseline, in its means" }, raw, " Raw values"));
const loader = make("button", { type: "button", onclick: () => file.click(), title: "A table with the columns sample, group, and perhaps batch or pair" }, "Load a design…");
const form = make("form", { id: "design", autocomplete: "off" }, design, suggestions, settings,
  make("span", { className: "row" }, make("button", { id: "test-groups", className: "primary" }, "Test"), loader, file));
addDialog("grouping", "close-groups", heading("Groups of samples", sliceControls("grouping-")), make("div", { id: "study" }, form, make("div", {}, findings.verdict, findings.results)));

when(samples, (names) => {
  const rows = names.map((name) => row([make("span", { title: name }, name), ...COLUMNS.map((column) => boxFor(column, name))]));
  design.replaceChildren(table(["Sample", "Group", "Batch or pair"], rows));
});
watch(drawForm);
bind(raw.id, "rawMeans");
findings.follow(() => view.dialog === "grouping" && facts(), "Testing…", async ({ query }, outdated) => {
  if (!query) return findings.show("", ...ADVICE.map(note));
  const /** @type {Groups} */ result = await get("groups", query, outdated);
  const link = linker("groups", query);
  findings.show(sentence(result.summary), ...warnings(result.notes),
    table(result.header, result.tests.map(testRow), "tests"),
    links(link("groups.csv", "Channels (CSV)"), link("group-shares.csv", "Fractions (CSV)"), link("groups.json", "Summary (JSON)"), link("design.csv", "Design (CSV)")),
    ...result.figures.map((drawn) => figure(drawn, link)));
});

reference.oninput = () => change({ reference: reference.value });
within.oninput = () => change({ testedIn: within.value });
file.onchange = () => task(loadDesign);
form.onsubmit = (event) => {
  event.preventDefault();
  change({ isTested: true });
};
