// The panel that unmixes the pixels into pure spectra.

import { get } from "./api.js";
import { make } from "./page.js";
import { figure, linker, links, Panel, regionsVersion, row, sampleMenu, sentence, table } from "./panel.js";
/** @import {Query} from "./api.js" */
/** @import {Drawn, Host, Table} from "./panel.js" */

/** @typedef {{summary: string, shares: Table, figures: Drawn[], folder: string}} Mixture The folder is the sample's. */

/**
 * Returns what opens the panel.
 * @param {Host} host
 */
export function mixturePanel(host) {
  const sample = sampleMenu(host);
  const count = make("input", { id: "materials", type: "number", min: "1", max: "40", placeholder: "auto" });
  const fromRegions = make("input", { id: "pure-regions", type: "checkbox" });
  const title = "Take the mean spectra of two or more ticked regions as pure";

  /** @returns {Query} */
  const query = () => ({ ...host.slice(), ...(fromRegions.checked ? { name: host.ticked() } : { count: Number(count.value) }) });

  function drawControls() {
    sample.draw();
    fromRegions.disabled = host.ticked().length < 2;
    fromRegions.checked &&= !fromRegions.disabled;
    count.disabled = fromRegions.checked;
  }

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const asked = query();
    const /** @type {Mixture} */ { summary, shares, figures, folder } = await get("mixture", asked, signal);
    const [link, rows] = [linker("mixture", asked), shares.rows ?? []];
    const tiff = (/** @type {number} */ i) => link(`${folder}abundance-${i}.tif`, "TIFF");
    const listing = make("div", {}, table([...shares.header, "Map"], rows.map((cells, i) => row([...cells, tiff(i)])), "mean-shares"),
      links(link("endmembers.csv", "Endmembers (CSV)"), link(`${folder}abundances.npy`, "Abundances (NPY)"), link(`${folder}unexplained.npy`, "Unexplained (NPY)")));
    const [first, ...others] = figures.map((drawn) => figure(drawn, link));
    panel.show(sentence(summary), make("div", { className: "figures" }, first, make("div", {}, listing, ...others.slice(0, 1)), ...others.slice(1)));
  }

  const controls = [sample.label, make("label", {}, "Materials", count), make("label", { title }, fromRegions, "From the ticked regions")];
  const inputs = () => [query(), fromRegions.checked && regionsVersion(host.state())];
  const panel = new Panel("unmixing", "Unmixing", controls, { inputs, load, drawControls, waiting: "Unmixing…" });
  panel.closer.autofocus = true;
  count.oninput = fromRegions.onchange = () => panel.refresh();
  return () => panel.open();
}
