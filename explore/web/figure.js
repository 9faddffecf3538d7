// The dialog that draws the layer on show for print.

import { call, download } from "./api.js";
import { foreseen, settled } from "./edits.js";
import { OF_NEURONS } from "./layers.js";
import { button, element, input, messageOf, say, select, task } from "./page.js";
import { bind, bindDialog, following } from "./panels.js";
import { offerPlaces } from "./results.js";
import { besideSample, change, shown, state, view, watch } from "./session.js";

const form = element("print", HTMLFormElement);
const proof = element("proof", HTMLImageElement);

function query() {
  const { title, width, dpi, ramp } = view;
  const outlined = view.outlined ? foreseen().chosen.flatMap(({ saved }) => saved ?? []) : [];
  return {
    ...shown(), title, width, dpi, ramp, beside: view.withMap && shown().layer !== "similarity", with: besideSample()?.id ?? "",
    outline: outlined.map(({ name }) => name), versions: [state.segmentsVersion, ...outlined.map(({ version }) => version)],
  };
}

/** @param {unknown} error */
const showTrouble = (error) => say("print-trouble", messageOf(error));

bindDialog("printing", "close-figure");
offerPlaces("printing");
bind("figure-title", "title");
bind("width", "width");
bind("dpi", "dpi");
bind("ramp", "ramp");
bind("beside", "withMap");
bind("outlined", "outlined");
watch(() => {
  input("beside").disabled = shown().layer === "similarity";
  input("outlined").disabled = foreseen().chosen.length === 0;
  select("ramp").disabled = [...OF_NEURONS, "overlay"].includes(shown().layer);
});

following(() => view.dialog === "printing" && query(), async (wanted) => {
  if (!wanted) return proof.removeAttribute("src");
  if (!form.checkValidity()) return;
  const figure = await (await call("download", { ...wanted, file: "figure.svg" })).blob();
  URL.revokeObjectURL(proof.src);
  proof.src = URL.createObjectURL(figure);
  await proof.decode();
  showTrouble("");
}, showTrouble);

form.onsubmit = (event) => {
  event.preventDefault();
  const format = event.submitter instanceof HTMLButtonElement ? event.submitter.value : "png";
  task(() => settled().then(() => download({ ...query(), file: `figure.${format}` })).catch(showTrouble));
};
button("figure").onclick = () => change({ dialog: "printing" });
