// The panel that tries counts of segments, shows the evidence and the markers of each, and keeps one.

import { get, pngAddress, svgAddress } from "./api.js";
import { make, messageOf, task } from "./page.js";
import { linker, links, note, Panel, regionsVersion, row, sampleMenu, sentence, table } from "./panel.js";
/** @import {Query} from "./api.js" */
/** @import {Host, Table} from "./panel.js" */

/**
 * @typedef {{summary: string, count: number, png: string, colours: Record<string, string>, checks: Table, evidence?: string}} Segmentation
 * @typedef {Table & {heldOut: string, figures: string[]}} Markers
 */

const [MOST_SLID, MOST] = [16, 64];
const AUTOMATIC = 0;

/**
 * @param {Segmentation} found
 * @param {[number, number]} pixelSides
 */
function evidenceOf({ png, colours, checks, evidence }, [across, down]) {
  const picture = make("img", { src: pngAddress(png), alt: "The map of the segments" });
  picture.onload = () => picture.style.setProperty("--shape", String(picture.naturalWidth / picture.naturalHeight / (down / across || 1)));
  const rows = (checks.rows ?? []).map(([name, ...cells]) => {
    const swatch = make("i", {});
    swatch.style.background = colours[name];
    return row([make("span", {}, swatch, name), ...cells]);
  });
  const verdicts = table(checks.header, rows, "segments-checks");
  verdicts.title = "Each segment against the one most like it, in held-out data. The difference in composition is in units of one pixel's noise, and its score in standard errors";
  return make("div", { id: "segments-evidence" }, make("div", { id: "segments-map" }, picture), verdicts,
    ...(evidence ? [make("img", { src: svgAddress(evidence), alt: "The evidence for the count" })] : []));
}

/**
 * @param {Markers} markers
 * @param {Query} query
 */
function markersOf({ header, rows, heldOut, figures }, query) {
  const confirmed = heldOut ? ` Markers are listed only if held-out data (${heldOut}) confirm them.` : "";
  return [
    table(header, (rows ?? []).map(row), "segments-table"),
    note(`A marker's d is how many standard deviations it lies above the other segments' pixels.${confirmed}`),
    links(linker("download", query)("markers.csv", "Markers (CSV)")),
    make("div", { className: "figures" }, ...figures.map((svg) => make("figure", {}, make("img", { src: svgAddress(svg), alt: "A chart of the segments" })))),
  ];
}

/**
 * Returns what opens the panel.
 * @param {Host} host
 */
export function segmentsPanel(host) {
  /** @type {number | null} The count that is being tried. With none, the panel shows the model's own segments. */
  let tried = null;
  /** How many the last result had. */
  let found = 1;
  let isKeeping = false;

  const sample = sampleMenu(host);
  const slider = make("input", { id: "count-slider", type: "range", min: "1", max: String(MOST_SLID), ariaLabel: "Count" });
  const count = make("input", { id: "count", type: "number", min: "1", max: String(MOST), ariaLabel: "Count" });
  const automatic = make("button", { id: "automatic", title: "Find the materials that held-out data confirm" }, "Automatic");
  const keep = make("button", { id: "segment", className: "primary", title: "Save these in the model, in place of its segments" });

  /** @returns {number | null} */
  const trial = () => tried ?? (Object.keys(host.state().segments).length > 0 ? null : AUTOMATIC);
  /** @returns {Query} */
  const query = () => ({ ...host.slice(), ...(trial() !== null && { count: Number(trial()) }) });

  function drawControls() {
    sample.draw();
    slider.valueAsNumber = tried || found;
    count.placeholder = String(found);
    if (document.activeElement !== count) count.value = tried ? String(tried) : "";
    automatic.disabled = trial() === AUTOMATIC;
    keep.disabled = isKeeping || trial() === null;
    keep.textContent = trial() === null ? "Kept as regions" : "Keep as regions";
  }

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const [asked, { hasCube, pixelSides }] = [query(), host.state()];
    const /** @type {Segmentation} */ result = await get("segmentation", asked, signal);
    found = result.count;
    drawControls();
    const markers = make("div", {}, note(hasCube ? "Finding the markers…" : "Markers need the cube: start the explorer with it."));
    const status = "count" in asked ? "These are not kept yet." : "Each is a region, to rename, merge or compare.";
    panel.show(`${sentence(result.summary)} ${status}`, evidenceOf(result, pixelSides[host.slice().axis]), make("h3", {}, "Shares and markers"), markers);
    if (hasCube) markers.replaceChildren(...markersOf(await get("segments", asked, signal), asked));
  }

  const controls = [sample.label, make("label", {}, "Count", slider, count), automatic, keep];
  const inputs = () => [query(), regionsVersion(host.state())];
  const panel = new Panel("segmenting", "Segments", controls, { inputs, load, drawControls, waiting: "Segmenting…" });
  panel.closer.id = "close-segments";
  panel.closer.autofocus = true;
  panel.verdict.id = "segments-verdict";

  /** @param {number | null} wanted */
  function attempt(wanted) {
    tried = wanted;
    panel.refresh();
  }

  slider.oninput = () => attempt(slider.valueAsNumber);
  count.oninput = () => count.validity.valid && attempt(Number(count.value));
  count.onblur = drawControls;
  count.onkeydown = ({ key }) => {
    if (key === "Enter" && count.reportValidity()) keep.click();
  };
  automatic.onclick = () => attempt(AUTOMATIC);
  keep.onclick = () => task(async () => {
    const kept = tried;
    isKeeping = true;
    drawControls();
    try {
      await host.keepSegments(kept ?? AUTOMATIC);
      if (tried === kept) tried = null;
    } catch (error) {
      panel.say(sentence(messageOf(error)), true);
    }
    isKeeping = false;
    panel.refresh();
  });
  return () => {
    tried = null;
    panel.open();
  };
}
