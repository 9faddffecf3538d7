// Wires the controls to the session.

import { download, get, post } from "./api.js";
import { compare } from "./comparison.js";
import { Editor, page } from "./edits.js";
import { watchFigure } from "./figure.js";
import { followJob } from "./job.js";
import { isNaming, showName, takeName, watchName } from "./naming.js";
import { button, complain, element, input, make, offer, pause, say, select, task } from "./page.js";
import { RegionList } from "./regions.js";
import { watchSegments } from "./segments.js";
import { Session } from "./session.js";
import { readSettings, showSettings, watchSettings } from "./settings.js";
/** @import {State} from "./api.js" */

const session = new Session((shape) => {
  Object.values(shape)[0].slice = { axis: view.axis, index: view.index };
  edit("select", { add: [shape], options: readSettings() });
});
const view = session.view;
// Whether or not an edit works, the page then shows what is saved.
const editor = new Editor(session, (outcome) => {
  if (outcome) remember({ region: outcome.id });
  return loadRegions();
});
const list = new RegionList(takeUp, showActions);
const downloads = element("downloads", HTMLElement);
/** Whether Ctrl+Z is busy with a polygon's corners, so that one too many takes back nothing else. */
let isTakingBackCorners = false;

/** @param {Partial<typeof view>} changes */
function remember(changes) {
  Object.assign(view, changes);
  const address = new URL(location.href);
  address.searchParams.delete("token"); // the cookie has it now
  address.hash = String(new URLSearchParams(Object.entries(view).map(([key, value]) => [key, String(value)])));
  history.replaceState(null, "", address);
}

/**
 * @param {string} endpoint
 * @param {object} body
 */
function edit(endpoint, body) {
  isTakingBackCorners = false;
  editor.edit(endpoint, body);
  showSaving();
}

function saveName() {
  const newName = takeName();
  if (newName) edit("rename", { newName });
  showSaving();
}

/** @returns {Promise<State>} */
function fetchState() {
  return get("state", { model: view.model, page });
}

/** If the server does not answer, the page returns to what it last said. */
async function loadRegions() {
  const before = session.state;
  try {
    session.state = await fetchState();
  } finally {
    const state = session.state;
    if (state && state.id !== before?.id) showModel(state, before);
    else if (state) showRegions(state);
  }
}

/** Keeps the page in step with the model's file, between the user's gestures. */
async function followFile() {
  const interval = 700;
  const { drawing } = session.map;
  const isDragging = () => drawing.tool !== "polygon" && drawing.points.length > 0;
  const isFree = () => editor.idle && !session.trial && !isNaming() && !isDragging();
  for (;;) {
    await pause(interval);
    if (!isFree()) continue;
    const state = await fetchState().catch(() => null);
    if (state) showSaving();
    else say("saving", "the explorer does not answer");
    if (state && isFree() && JSON.stringify(state) !== JSON.stringify(session.state)) editor.inTurn(loadRegions);
  }
}

function showSaving() {
  const state = session.state;
  let text = state?.saved ? "saved in the model" : "kept in memory";
  if (editor.failed) text = "last change not saved";
  if (state?.trouble) text = state.trouble;
  if (isNaming()) text = "Enter saves the name";
  if (editor.unsaved > 0) text = "saving…";
  say("saving", text);
  element("saving", HTMLElement).classList.toggle("failed", editor.failed || Boolean(state?.trouble));
}

/** @param {State} state */
function showHistory({ undo, redo }) {
  Object.assign(button("undo"), { disabled: !undo, title: `Undo ${undo} (Ctrl+Z)` });
  Object.assign(button("redo"), { disabled: !redo, title: `Redo ${redo} (Ctrl+Shift+Z)` });
  say("history", [editor.said, undo && `Undo takes back ${undo}`].filter(Boolean).join(". "));
}

/** @param {State} state */
function showRegions(state) {
  const region = session.region;
  remember({ region: region?.id ?? 0 });
  // The form belongs to the user while they hold a slider, or have moved on.
  if (!session.trial && editor.waiting === 0) showSettings(region, state.rigidities);
  showName(session.name);
  showSaving();
  showHistory(state);
  list.show(state, view.region);
  showShapeSlices();
  say("advice", region ? "Draw again to add to this region, or press New." : "Draw on the map to start a region. Double-click closes a polygon.");
  showActions();
  offer("model", state.models.map(({ id }) => id), view.model, state.models.map(({ title }) => title));
  element("models", HTMLElement).hidden = state.models.length < 2;
  offer("sample", state.samples.map(({ id }) => id), view.model, state.samples.map(({ title }) => title));
  element("samples", HTMLElement).hidden = button("compare-samples").hidden = state.samples.length < 2;
  const wasSegments = session.layer === "segments";
  session.offerLayers();
  if (wasSegments) session.refreshPalette();
  session.refreshSelection();
  session.refreshSpectrum();
}

function showActions() {
  const [hasRegion, hasCube] = [Boolean(session.region), Boolean(session.state?.hasCube)];
  button("delete").disabled = !hasRegion;
  button("refit").disabled = !hasRegion || !hasCube;
  button("compare").disabled = !hasCube || compared().length === 0;
  button("compare-samples").disabled = !hasCube;
  button("merge").disabled = list.ticked.length < 2;
  for (const choice of downloads.querySelectorAll("button")) {
    choice.disabled = (choice.dataset.needs === "region" && !hasRegion) || (choice.dataset.needs === "cube" && !hasCube);
  }
}

/** In a volume, offers the slices that the region's shapes lie on. */
function showShapeSlices() {
  const shapes = session.state?.shape.length === 3 ? (session.region?.shapes ?? []) : [];
  const slices = new Map(shapes.map((shape) => {
    const { axis = "depth", index = 0 } = Object.values(shape)[0].slice ?? {};
    return [`${axis} ${index}`, () => showSlice(axis, index)];
  }));
  element("slices", HTMLElement).replaceChildren(...[...slices].map(([name, onclick]) => make("button", { onclick, title: "Go to the shapes on this slice" }, name)));
}

/** @param {number} region 0 leaves no region in hand, so that the next shape starts one. */
function takeUp(region) {
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur(); // so that its change goes to the old region
  showSettings(session.state?.regions.find(({ id }) => id === region), session.state?.rigidities ?? []);
  session.trial = null;
  editor.inTurn(() => {
    remember({ region });
    return loadRegions();
  });
}

function compared() {
  const names = list.ticked.map(({ name }) => name);
  return names.length > 0 || !session.region ? names : [session.name];
}

/** @param {string} axis @param {number} index */
function showSlice(axis, index) {
  const last = (session.state?.shape[["row", "col", "depth"].indexOf(axis)] ?? 1) - 1;
  remember({ axis, index: Math.min(Math.max(Math.round(index) || 0, 0), last) });
  select("axis").value = axis;
  for (const id of ["index", "index-value"]) Object.assign(input(id), { max: last, value: view.index });
  session.map.abandon();
  session.refreshSlice();
}

/**
 * @param {State} state
 * @param {State | null} before
 */
function showModel(state, before) {
  if (state.id !== view.model) {
    if (before) complain("Another model has replaced this one in its file, and is now on show.");
    remember({ model: state.id, region: 0 });
  }
  const isSameModel = state.samples.some(({ id }) => id === before?.id);
  if (!isSameModel) list.untick();
  session.leaveModel(isSameModel);
  document.title = `${state.name || "Model"} · somrpm`;
  say("title", state.name || "somrpm");
  say("summary", state.summary);
  say("histogram-key", `full: ${Math.round(state.fullCell).toLocaleString("en")} px`);
  element("fits", HTMLElement).hidden = !state.hasCube;
  element("rigidities", HTMLElement).hidden = state.rigidities.length < 2;
  element("slicing", HTMLElement).hidden = state.shape.length < 3;
  remember({
    scheme: offer("scheme", state.rigidities.length > 0 ? ["cielab", "rgb", "faithful"] : ["faithful"], view.scheme || state.scheme),
    rigidity: offer("rigidity", state.rigidities.map(String), view.rigidity),
  });
  session.refreshPalette();
  showSlice(state.shape.length < 3 ? "depth" : view.axis, view.index);
  showRegions(state);
}

/**
 * @param {string} model
 * @param {boolean} [keepsRegion] Whether it is another image of the same model.
 */
async function switchModel(model, keepsRegion) {
  const isBusy = () => session.map.drawing.points.length > 0 || session.trial;
  while (isBusy()) await pause(100); // a gesture ends on the model that it began on
  saveName();
  editor.inTurn(() => {
    remember({ model, region: keepsRegion ? view.region : 0 });
    editor.said = "";
    return loadRegions();
  });
}

/**
 * A refit takes the place of its model on show. Any other fit only joins the menu.
 * @param {boolean} started
 */
async function followRefit(started) {
  const done = await followJob(started);
  if (done?.isRefit) await switchModel(done.model);
}

/** @param {string} tool */
function chooseTool(tool) {
  const map = session.map;
  [map.canvas.dataset.tool, map.isPanning] = [tool, tool === "pan"];
  if (!map.isPanning && tool !== map.drawing.tool) { // a polygon's corners outlast a pan
    map.drawing.tool = tool;
    map.abandon();
  }
  for (const choice of element("tools", HTMLElement).querySelectorAll("button")) {
    choice.ariaPressed = String(choice.dataset.tool === tool);
    choice.onclick = () => chooseTool(choice.dataset.tool ?? "");
  }
}

/** @param {string} file */
function save(file) {
  const isWhole = /^(report|pixels)/.test(file) || (!session.dim && /^(similarity|som|histogram)/.test(file));
  const asShown = input("log").checked ? file.replace(/^spectrum(?=\.(png|svg))/, "spectrum-log") : file;
  return download({ ...view, region: isWhole ? "" : session.name, file: asShown });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") session.map.abandon();
  const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) {
    button("redo").click();
  } else if (session.map.drawing.points.pop()) {
    isTakingBackCorners = true;
    session.map.draw();
  } else if (isTakingBackCorners) {
    say("history", "The polygon has no more corners. The Undo button goes further back.");
  } else {
    button("undo").click();
  }
}

/** @type {typeof session.trial} */
let submitted = null;
watchSettings(() => Number(view.rigidity), (event) => {
  if (!session.region && editor.unsaved === 0) return;
  session.trial = readSettings();
  session.trialStart ??= event.timeStamp;
  session.refreshSelection();
}, () => {
  if (session.trial && session.trial !== submitted) edit("select", { options: (submitted = session.trial) });
});

for (const id of ["scheme", "rigidity"]) {
  select(id).onchange = () => {
    remember({ [id]: select(id).value });
    session.refreshPalette();
  };
}
for (const id of ["model", "sample"]) {
  select(id).onchange = () => {
    session.map.abandon();
    switchModel(select(id).value, id === "sample");
  };
}
select("axis").onchange = input("index").oninput = () => showSlice(select("axis").value, input("index").valueAsNumber);
input("index-value").oninput = () => input("index-value").value && showSlice(view.axis, input("index-value").valueAsNumber);
input("index-value").onblur = () => (input("index-value").valueAsNumber = view.index);
select("layer").onchange = () => session.showLayer(select("layer").value);
for (const choice of downloads.querySelectorAll("button")) {
  choice.onclick = () => {
    downloads.hidePopover();
    editor.inTurn(async () => void task(() => save(choice.dataset.file ?? "")));
  };
}
watchFigure(session, compared);
watchSegments(session, async (count) => {
  await editor.apart("segment", { count });
  session.showLayer("segments");
});
watchName(showSaving, saveName);
input("dim").onchange = () => session.draw();
button("fit").onclick = () => session.map.fit();
input("denoised").onchange = () => session.refreshSlice();
input("formula").onkeydown = ({ key }) => {
  if (key === "Enter") task(() => session.showFormula(input("formula").value));
};
button("like").onclick = () => task(() => session.listAlike());
button("ion").onclick = () => session.showLayer("similarity");
button("new").onclick = () => takeUp(0);
button("undo").onclick = () => edit("undo", {});
button("redo").onclick = () => edit("redo", {});
button("delete").onclick = () => {
  button("delete").disabled = true; // so that a double-click asks once
  edit("delete", {});
};
button("merge").onclick = () => {
  button("merge").disabled = true;
  edit("merge", { parts: list.ticked.map(({ id, name, version }) => ({ id, name, version })) });
};
button("compare").onclick = () => {
  editor.inTurn(async () => void task(() => compare(view.model, compared(), "", (channel) => session.showChannel(channel))));
};
button("compare-samples").onclick = () => {
  editor.inTurn(async () => void task(() => compare(view.model, [], session.name, (channel) => session.showChannel(channel))));
};
button("refit").onclick = (event) => {
  if (event.detail > 1) return;
  const identify = editor.witness();
  editor.inTurn(async () => {
    await post("refit", { model: view.model }, identify());
    task(() => followRefit(true));
  });
};
document.onkeydown = onKey;
for (const leaving of ["beforeunload", "pagehide"]) {
  window.addEventListener(leaving, (event) => {
    if (editor.unsaved > 0) return event.preventDefault();
    const newName = takeName();
    if (newName) editor.editAndLeave("rename", { newName });
  });
}

const remembered = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
Object.assign(view, remembered, { index: Number(remembered.index) || 0, region: Number(remembered.region) || 0 });
chooseTool("polygon");
editor.inTurn(async () => {
  // An address from an earlier run may name a model that this one does not have.
  const /** @type {State} */ { id } = await get("state", { model: view.model }).catch(() => ({}));
  if (id !== view.model) remember({ model: "", region: 0 });
  await loadRegions();
  followRefit(false).catch(complain);
  followFile();
});
