// The form of the region in hand: its name and its settings. With no region, the settings are the next one's.

import { edit, foreseen, letGo } from "./edits.js";
import { button, element, input, make, offer, say, select } from "./page.js";
import { when } from "./panels.js";
import { change, shown, state, view, watch } from "./session.js";
/** @import {Options} from "./api.js" */

const name = input("name");

watch(() => {
  const { id, name: savedName, settings } = foreseen().inHand;
  if (name.value !== (view.typed ?? savedName)) name.value = view.typed ?? savedName;
  name.disabled = id === 0 && view.typed === null;
  button("delete").disabled = id === 0;
  select("type").value = settings.type;
  input("invert").checked = Boolean(settings.invert);
  for (const [slider, value] of /** @type {const} */ ([["top-p", settings.top_p], ["threshold", settings.dist_threshold]])) {
    if (input(slider).valueAsNumber !== value) input(slider).value = String(value);
    say(`${slider}-value`, String(value));
  }
  input("top-p").disabled = settings.type !== "similar";
  input("threshold").disabled = settings.type !== "similar" || state.rigidities.length === 0;

  const rigidities = state.rigidities.map(String);
  offer("own-rigidity", rigidities, String(settings.rigidity ?? shown().rigidity), rigidities.map((p) => `at ${p}`));
  select("own-rigidity").hidden = rigidities.length < 2;
  const isMeasured = id !== 0 && settings.type === "similar" && settings.dist_threshold !== 0;
  select("own-rigidity").style.visibility = isMeasured ? "" : "hidden"; // it keeps its room, and so the slider its length
});

// In a volume, the slices that the region's shapes lie on are offered.
when(() => (state.shape.length === 3 ? (foreseen().inHand.saved?.shapes ?? []) : []).map((shape) => Object.values(shape)[0].slice), (slices) => {
  const byName = new Map(slices.map(({ axis = "depth", index = 0 } = { index: 0 }) => [`${axis} ${index}`, () => change({ axis, index })]));
  element("slices", HTMLElement).replaceChildren(...[...byName].map(([text, onclick]) => make("button", { onclick, title: "Go to the shapes on this slice" }, text)));
});

name.oninput = () => change({ typed: name.value });
name.onchange = name.onblur = () => view.typed !== null && letGo();
name.onkeydown = (event) => {
  if (view.typed !== null) event.stopPropagation(); // until the name is saved, Ctrl+Z is the text's own
  if (event.key === "Escape") change({ typed: null });
  if (event.key === "Enter") letGo();
};

/** @type {Record<string, () => Partial<Options>>} */
const readers = {
  type: () => ({ type: select("type").value }),
  invert: () => ({ invert: input("invert").checked }),
  "top-p": () => ({ top_p: input("top-p").valueAsNumber }),
  threshold: () => ({ dist_threshold: input("threshold").valueAsNumber }),
  "own-rigidity": () => ({ rigidity: Number(select("own-rigidity").value) }),
};
for (const [id, read] of Object.entries(readers)) {
  const control = element(id, HTMLElement);
  control.oninput = (event) => {
    performance.mark("tuning", { startTime: event.timeStamp });
    change({ trial: { ...view.trial, ...read() } });
  };
  // A thumb that is dragged back to its start gives no change event.
  control.onchange = control.onblur = control.onpointerup = () => view.trial && letGo();
}
button("delete").onclick = () => edit("delete");
