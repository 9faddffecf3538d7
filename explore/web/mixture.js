// The dialog that unmixes the pixels into pure spectra.

import { get } from "./api.js";
import { foreseen } from "./edits.js";
import { make } from "./page.js";
import { bind } from "./panels.js";
import { addDialog, figure, Findings, heading, linker, links, offerPlaces, row, sentence, table } from "./results.js";
import { change, shown, view, watch } from "./session.js";
/** @import {Drawn, Table} from "./results.js" */

/** @typedef {{summary: string, shares: Table, figures: Drawn[], folder: string}} Mixture The folder is the sample's. */

const count = make("input", { id: "materials", type: "number", min: "1", max: "40", placeholder: "auto" });
const fromRegions = make("input", { id: "pure-regions", type: "checkbox", oninput: () => change({ pureRegions: fromRegions.checked }) });
const findings = new Findings();

const ticked = () => foreseen().ticked.flatMap(({ saved }) => saved ?? []);
const isFromRegions = () => view.pureRegions && ticked().length > 1;

function facts() {
  const [{ model, axis, index }, regions] = [shown(), isFromRegions() ? ticked() : []];
  const query = { model, axis, index, name: regions.map(({ name }) => name), count: isFromRegions() ? "" : view.materials };
  return { query, versions: regions.map(({ version }) => version) };
}

const title = "Take the mean spectra of two or more ticked regions as endmembers";
const controls = [make("label", {}, "Endmembers", count), make("label", { title }, fromRegions, "From the ticked regions")];
addDialog("unmixing", "close-mixture", heading("Unmixing", ...controls), findings.verdict, findings.results);
offerPlaces("unmixing");
bind(count.id, "materials");
watch(() => {
  fromRegions.disabled = ticked().length < 2;
  fromRegions.checked = count.disabled = isFromRegions();
});
findings.follow(() => view.dialog === "unmixing" && facts(), "Unmixing…", async ({ query }, outdated) => {
  const /** @type {Mixture} */ { summary, shares, figures, folder } = await get("mixture", query, outdated);
  const link = linker("mixture", query);
  const rows = (shares.rows ?? []).map((cells, i) => row([...cells, link(`${folder}abundance-${i}.tif`, "TIFF")]));
  const files = links(link("endmembers.csv", "Endmembers (CSV)"), link(`${folder}abundances.npy`, "Abundances (NPY)"), link(`${folder}unexplained.npy`, "Residual (NPY)"));
  const [spectra, ...maps] = figures.map((drawn) => figure(drawn, link));
  const pixels = make("div", {}, ...maps.slice(0, 1), table([...shares.header, "Map"], rows, "mean-shares"), files, ...maps.slice(1));
  findings.show(sentence(summary), make("div", { className: "figures" }, pixels, spectra));
});
