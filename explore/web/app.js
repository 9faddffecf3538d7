// The model's page: its menus, tools, actions and keys. The other panels set themselves up as they are imported.

import { download } from "./api.js";
import "./comparison.js";
import { edit, foreseen, keepInStep, letGo, settled, turnTo } from "./edits.js";
import "./figure.js";
import "./findings.js";
import { followJob, sayOutcome } from "./job.js";
import { OF_NEURONS } from "./layers.js";
import { button, complain, element, offer, pause, say, select, task } from "./page.js";
import { bind, sliceControls } from "./panels.js";
import { besideMap, map } from "./pictures.js";
import "./regions.js";
import { besideSample, change, layers, schemes, shown, state, view, watch } from "./session.js";
import { spectrum } from "./spectra.js";
import "./tuning.js";

const tools = element("tools", HTMLElement).querySelectorAll("button");
const downloads = element("downloads", HTMLElement);

/** @param {Record<string, boolean>} visible By the elements' ids. */
function reveal(visible) {
  for (const [id, isVisible] of Object.entries(visible)) element(id, HTMLElement).hidden = !isVisible;
}

/** @type {(id: string, choices: {id: string, title: string}[], wanted: string) => void} */
const offerTitled = (id, choices, wanted) => offer(id, choices.map((choice) => choice.id), wanted, choices.map(({ title }) => title));

function drawHeader() {
  const { name, summary, without, models, samples, rigidities } = state;
  document.title = `${name || "Model"} · somrpm`;
  say("title", name || "somrpm");
  const described = [without.length > 0 && `Without ${without.join(", ")}`, summary].filter(Boolean).join(". ");
  say("summary", described);
  element("summary", HTMLElement).title = `${described}. QE is the quantisation error, and TE the topographic error`;
  say("histogram-key", `full: ${Math.round(state.fullCell).toLocaleString("en")} px`);
  offerTitled("model", models, models.some(({ id }) => id === view.model) ? view.model : state.id);
  offerTitled("sample", samples, view.model);
  offerTitled("beside-sample", [{ id: "", title: "none" }, ...samples.filter(({ id }) => id !== state.id)], view.beside);
  offer("scheme", schemes(), shown().scheme);
  offer("rigidity", rigidities.map(String), shown().rigidity);
  reveal({ fits: state.hasCube, models: models.length > 1, samples: samples.length > 1, rigidities: rigidities.length > 1 });
}

function drawTools() {
  const { layer, channel, ion } = shown();
  offer("layer", Object.keys(layers()), layer, Object.values(layers()));
  for (const tool of tools) tool.ariaPressed = String(tool.dataset.tool === view.tool);
  reveal({
    formula: state.hasCube, "beside-pane": Boolean(besideSample()),
    caption: !OF_NEURONS.includes(layer), denoising: channel.length + ion.length > 0, like: layer === "ion",
  });
}

function drawActions() {
  const { inHand, ticked, chosen } = foreseen();
  button("refit").disabled = button("compare").disabled = !state.hasCube || chosen.length === 0;
  button("refit").title = `Train a new model on the pixels outside ${chosen.map(({ name }) => name).join(", ") || "the ticked regions, or the current one"}`;
  Object.assign(button("compare-samples"), { disabled: !state.hasCube, hidden: state.samples.length < 2 });
  button("merge").disabled = ticked.length < 2;
  for (const choice of downloads.querySelectorAll("button")) {
    choice.disabled = (choice.dataset.needs === "region" && !inHand.id) || (choice.dataset.needs === "cube" && !state.hasCube);
  }
}

/**
 * A refit takes the place of its model on show. Any other fit only joins the menu.
 * @param {boolean} started
 */
async function followRefit(started) {
  const done = await followJob(started);
  if (!done?.isRefit) return;
  while (map.drawing.points.length > 0 || view.trial) await pause(100); // a gesture ends on the model that it began on
  turnTo(done.model);
}

/** @param {string} file */
async function save(file) {
  letGo();
  await settled();
  const isWhole = /^(report|pixels)/.test(file) || (!view.dim && /^(similarity|som|histogram)/.test(file));
  await download({ ...shown(), ...spectrum.channelsInView(), log: view.log, region: isWhole ? "" : foreseen().inHand.name, file });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") map.abandon();
  const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  const isRedo = key === "y" || event.shiftKey;
  if (!isRedo && map.drawing.points.pop()) map.draw();
  else if (!event.repeat) edit(isRedo ? "redo" : "undo"); // a key that is held stops at a polygon's first corner
}

for (const draw of [drawHeader, drawTools, drawActions]) watch(draw);
button("fit").after(sliceControls(""));
bind("dim", "dim");
bind("denoised", "denoised");
for (const [id, fact] of Object.entries({ scheme: "scheme", rigidity: "rigidity", layer: "layer", "beside-sample": "beside" })) {
  select(id).oninput = () => change({ [fact]: select(id).value });
}
for (const id of ["model", "sample"]) select(id).oninput = () => turnTo(select(id).value);
for (const tool of tools) tool.onclick = () => change({ tool: tool.dataset.tool });
for (const choice of downloads.querySelectorAll("button")) {
  choice.onclick = () => {
    downloads.hidePopover();
    task(() => save(choice.dataset.file ?? ""));
  };
}
button("fit").onclick = () => [map, besideMap].forEach((each) => each.fit());
button("close-layer").onclick = () => change({ layer: "similarity" });
button("merge").onclick = () => edit("merge");
button("refit").onclick = (event) => event.detail < 2 && task(async () => {
  sayOutcome("");
  if (!(await edit("refit"))) await followRefit(true);
});
document.onkeydown = onKey;

keepInStep();
settled().then(() => followRefit(false)).catch(complain);
document.body.inert = false;
