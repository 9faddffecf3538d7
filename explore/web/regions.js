// The list of regions, their history, and whether they are saved.

import { edit, foreseen, isWaiting, status, takeUp } from "./edits.js";
import { button, element, make, say } from "./page.js";
import { when } from "./panels.js";
import { change, state, view, watch } from "./session.js";

const list = element("regions", HTMLElement);
const byName = new Intl.Collator("en", { numeric: true });
/** @type {Map<number, ReturnType<typeof makeRow>>} A row lasts as long as its region, so a save never breaks a click. */
const rows = new Map();

/** @param {number} id */
function makeRow(id) {
  const tick = make("input", { type: "checkbox", title: "Tick regions to compare, merge, remove or outline them" });
  tick.onchange = () => change({ ticks: tick.checked ? [...view.ticks, id] : view.ticks.filter((other) => other !== id) });
  // The press acts, since it may save a name, and so move the rows. A click with no count is the keyboard's.
  const choose = make("button", { onpointerdown: () => takeUp(id), onclick: (event) => event.detail === 0 && takeUp(id) });
  const [swatch, count] = [make("i", {}), make("span", { className: "quiet" })];
  const item = make("li", {}, tick, swatch, choose, count);
  item.dataset.id = String(id);
  return { item, tick, swatch, choose, count };
}

function describeRows() {
  const { regions, inHand } = foreseen();
  return regions.toSorted((a, b) => byName.compare(a.name, b.name)).map(({ id, name, saved }) => ({
    id, name, pixels: saved?.pixels ?? 0, isTicked: view.ticks.includes(id), isInHand: id === inHand.id,
    colour: saved && Object.hasOwn(state.segments, saved.name) ? state.segments[saved.name] : "",
  }));
}

when(describeRows, (described) => {
  for (const [id, { item }] of rows) {
    if (described.some((row) => row.id === id)) continue;
    item.remove();
    rows.delete(id);
  }
  described.forEach(({ id, name, pixels, isTicked, isInHand, colour }, place) => {
    const row = rows.get(id) ?? makeRow(id);
    rows.set(id, row);
    if (row.choose.textContent !== name) row.choose.textContent = row.choose.title = name;
    row.tick.checked = isTicked;
    row.swatch.style.background = colour;
    row.count.textContent = pixels.toLocaleString("en");
    row.item.ariaCurrent = String(isInHand);
    if (list.children[place] !== row.item) list.insertBefore(row.item, list.children[place] ?? null);
  });
});
when(() => foreseen().inHand.id, (id) => rows.get(id)?.item.scrollIntoView({ block: "nearest" }));

function describeSaving() {
  if (status.trouble) return "the explorer does not answer";
  if (isWaiting()) return "saving…";
  if (view.typed !== null) return "Enter saves the name";
  if (status.refusal) return "last change not saved";
  return state.trouble || (state.saved ? "saved in the model" : "kept in memory");
}

watch(() => {
  const { undo, redo } = state;
  say("saving", describeSaving());
  element("saving", HTMLElement).title = status.trouble || status.refusal || state.trouble;
  element("saving", HTMLElement).classList.toggle("failed", Boolean(status.trouble || status.refusal || state.trouble));
  Object.assign(button("undo"), { disabled: !undo && !isWaiting(), title: `Undo ${undo} (Ctrl+Z)` });
  Object.assign(button("redo"), { disabled: !redo && !isWaiting("undo"), title: `Redo ${redo} (Ctrl+Shift+Z)` });
  say("history", [status.said, undo && `Undo takes back ${undo}`].filter(Boolean).join(". "));
  say("advice", foreseen().inHand.id ? "Draw again to add to this region, or press New." : "Draw on the map to start a region. Double-click closes a polygon.");
});

button("new").onclick = () => takeUp(0);
button("undo").onclick = () => edit("undo");
button("redo").onclick = () => edit("redo");
