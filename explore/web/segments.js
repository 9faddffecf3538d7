// The dialog that tries counts of segments, shows the evidence and the markers of each, and keeps one.

import { get, pngAddress, svgAddress } from "./api.js";
import { edit, isWaiting } from "./edits.js";
import { button, make, shaped } from "./page.js";
import { addDialog, Findings, heading, linker, links, note, offerPlaces, regionsVersion, row, sentence, table } from "./results.js";
import { change, shown, state, view, watch } from "./session.js";
/** @import {Query} from "./api.js" */
/** @import {Table} from "./results.js" */

/**
 * @typedef {{summary: string, count: number, png: string, colours: Record<string, string>, checks: Table, evidence?: string}} Segmentation
 * @typedef {Table & {heldOut: string, figures: string[] | null}} Markers
 */

const [AUTOMATIC, MOST_SLID, MOST] = [0, 16, 64];
const CHECKS = "Each segment is compared with every other, and this is its weakest result. The difference is in units of one pixel's noise, and its score in standard errors. A segment below the needed score is not confirmed, nor is one that differs mainly in brightness.";

const slider = make("input", { id: "count-slider", type: "range", min: "1", max: String(MOST_SLID), ariaLabel: "Count" });
const count = make("input", { id: "count", type: "number", min: "1", max: String(MOST), ariaLabel: "Count" });
const automatic = make("button", { id: "automatic", title: "Find the materials that held-out data confirm" }, "Automatic");
const keep = make("button", { id: "segment", className: "primary", title: "Save these in the model, in place of its segments" });
const findings = new Findings();
/** How many segments the last answer had. */
let found = 1;

/** The count that is being tried, or null while the model's own segments are on show. */
const tried = () => view.count ?? (Object.keys(state.segments).length > 0 ? null : AUTOMATIC);

function drawControls() {
  slider.valueAsNumber = view.count || found;
  count.placeholder = String(found);
  if (document.activeElement !== count) count.value = view.count ? String(view.count) : "";
  automatic.disabled = tried() === AUTOMATIC;
  keep.disabled = tried() === null || isWaiting("segment");
  keep.textContent = tried() === null ? "Kept as regions" : "Keep as regions";
}

/** @param {Segmentation} segmentation */
function evidenceOf({ png, colours, checks, evidence }) {
  const sides = state.samples.find(({ id }) => id === state.id)?.pixelSides[shown().axis] ?? [0, 0];
  const picture = shaped(make("img", { src: pngAddress(png), alt: "The map of the segments" }), sides);
  const rows = (checks.rows ?? []).map(([name, ...cells]) => {
    const swatch = make("i", {});
    swatch.style.background = colours[name];
    return row([make("span", {}, swatch, name), ...cells]);
  });
  return make("div", { id: "segments-evidence" }, make("div", { id: "segments-map" }, picture),
    make("div", {}, table(checks.header, rows, "segments-checks"), note(CHECKS)),
    ...(evidence ? [make("img", { src: svgAddress(evidence), alt: "The evidence for the count" })] : []));
}

/**
 * @param {Markers} markers
 * @param {Query} query
 */
function markersOf({ header, rows, heldOut, figures }, query) {
  const confirmed = heldOut ? ` Markers are listed only if held-out data (${heldOut}) confirm them.` : "";
  const listing = make("div", {}, table(header, (rows ?? []).map(row), "segments-table"),
    note(`A percentage is the segment's share of the sample. A marker's d is how many standard deviations it lies above the other segments' pixels, or below if negative.${confirmed}`),
    links(linker("download", query)("markers.csv", "Markers (CSV)")));
  return [listing, ...(figures ?? []).map((svg) => make("figure", {}, make("img", { src: svgAddress(svg), alt: "A chart of the markers" })))];
}

function facts() {
  const [{ model, axis, index }, wanted] = [shown(), tried()];
  return { query: { model, axis, index, ...(wanted !== null && { count: wanted }) }, version: regionsVersion() };
}

addDialog("segmenting", "close-segments", heading("Segments", make("label", {}, "Count", slider, count), automatic, keep), findings.verdict, findings.results);
offerPlaces("segmenting");
watch(drawControls);
findings.follow(() => view.dialog === "segmenting" && facts(), "Segmenting…", async ({ query }, outdated) => {
  const /** @type {Segmentation} */ result = await get("segmentation", query, outdated);
  found = result.count;
  drawControls();
  const markers = make("div", { className: "abreast" }, note(state.hasCube ? "Finding the markers…" : "Markers need the cube: start the explorer with it."));
  const standing = "count" in query ? "These are not kept yet." : "Each is a region, to rename, merge or compare.";
  findings.show(`${sentence(result.summary)} ${standing}`, evidenceOf(result), markers);
  if (state.hasCube) markers.replaceChildren(...markersOf(await get("segments", query, outdated), query));
});

button("segments").onclick = () => change({ dialog: "segmenting", count: null });
slider.oninput = () => change({ count: slider.valueAsNumber });
count.oninput = () => count.validity.valid && change({ count: Number(count.value) });
count.onblur = drawControls;
count.onkeydown = ({ key }) => {
  if (key === "Enter" && count.reportValidity()) keep.click();
};
automatic.onclick = () => change({ count: AUTOMATIC });
keep.onclick = async () => {
  const kept = view.count;
  const refusal = await edit("segment", { count: kept ?? AUTOMATIC });
  if (refusal) findings.say(sentence(refusal), true);
  else change({ layer: "segments", count: view.count === kept ? null : view.count });
};
