// The first page: a look at the cube, the form that fits it, and its fits side by side.
//
// The server owns the fits and the job. The tab's history owns what the user has chosen, so that Back and a reload
// find it whole. The controls only report changes: draw sets them from those two.

import { address, get, pngAddress, post } from "./api.js";
import { followJob, sayOutcome } from "./job.js";
import { describeLayer } from "./layers.js";
import { button, coalesced, element, input, make, messageOf, offer, pause, say, select, shaped, task } from "./page.js";
import { lastIndex, slicer } from "./slicer.js";
import { SpectrumView } from "./spectrum.js";
/** @import {Fit, Fits, Job, Look, Settings} from "./api.js" */

const MOST_SHOWN = 3;
const FIELDS = /** @type {const} */ (["steps", "size", "epochs", "seed", "rigidity", "scheme"]);
const spectrum = new SpectrumView(element("spectrum", HTMLCanvasElement), () => {});

const defaults = {
  sample: 0, kind: "", axis: "", steps: "", size: "", epochs: "200", seed: "0", rigidity: "0", scheme: "cielab",
  slice: { axis: "depth", index: 0 },
  /** @type {string[] | null} The titles of the fits on show, the latest chosen last. By default, the last two. */
  shown: null,
};
/** @type {typeof defaults} */
const chosen = { ...defaults, ...history.state };
/** @type {Fits} */
let bench = { samples: [], kinds: [], fits: [], saved: false, notes: [] };
/** @type {Look & {slice: typeof defaults.slice} | null} That of the chosen sample. The maps follow its slice. */
let look = null;
let isFitting = false;
/** @type {Job | null} The last that this page saw end well, until another starts. */
let done = null;

/** @param {Partial<typeof defaults>} changes */
function choose(changes) {
  history.replaceState(Object.assign(chosen, changes), "");
  draw();
}

const slices = slicer("", (changes) => {
  choose({ slice: { ...chosen.slice, ...changes } });
  refreshLook();
});

/** The chosen slice, as far as the chosen sample has it. */
function slice() {
  const { shape } = bench.samples[chosen.sample];
  const axis = shape.length < 3 ? "depth" : chosen.slice.axis;
  return { axis, index: Math.min(chosen.slice.index, lastIndex(shape, axis)) };
}

const sliceOnShow = () => look?.slice ?? slice();
const titles = () => bench.fits.map(({ title }) => title);
const shown = () => chosen.shown?.filter((title) => titles().includes(title)) ?? titles().slice(1 - MOST_SHOWN);
/** @param {Fit} fit */
const modelOf = (fit) => fit.ids[chosen.sample];
/** @param {Fit} fit */
const linkTo = (fit) => `index.html#${new URLSearchParams({ model: modelOf(fit) })}`;

/** @param {Settings} settings */
function phrasesOf({ steps, size, epochs, seed, rigidity, scheme }) {
  return [steps || "as measured", `${size} a side`, `${epochs} epochs`, `seed ${seed}`, `rigidity ${rigidity}`, scheme];
}

/** @param {Fit} fit */
function describe({ settings }) {
  const [steps, ...others] = phrasesOf(settings);
  return `${steps}; ${others.map((phrase) => phrase.replaceAll(" ", "\u00a0")).join(", ")}`;
}

/**
 * Gives a fit's steps, and each other setting in which the fits differ.
 * @param {Fit} fit
 */
function distinguish({ settings }) {
  const all = bench.fits.map((other) => phrasesOf(other.settings));
  return phrasesOf(settings).filter((phrase, i) => i === 0 || all.some((other) => other[i] !== phrase)).join(", ");
}

/**
 * @param {string} source
 * @param {string} detail
 * @param {Node | string} title
 */
function card(source, detail, title) {
  const picture = shaped(make("img", { src: source, alt: "" }), bench.samples[chosen.sample].pixelSides[sliceOnShow().axis]);
  return make("figure", {}, make("div", {}, picture), make("figcaption", {}, make("b", {}, title), make("br", {}), detail));
}

function cards() {
  const maps = bench.fits.filter(({ title }) => shown().includes(title)).map((fit) => {
    const source = address("download", { model: modelOf(fit), ...sliceOnShow(), file: "similarity.png" });
    return card(source, describe(fit), make("a", { href: linkTo(fit) }, `${fit.title} →`));
  });
  return look ? [card(pngAddress(look.total.png), describeLayer(look.total), look.total.title), ...maps] : maps;
}

/** @param {Settings} settings */
function startFrom(settings) {
  const kind = bench.kinds.find(({ axis, steps }) => axis === settings.axis && steps === settings.steps)?.name ?? "";
  choose({ ...Object.fromEntries(FIELDS.map((id) => [id, String(settings[id])])), axis: settings.axis, kind });
}

/** @param {Fit} fit */
function listItem(fit) {
  const tick = make("input", { type: "checkbox", checked: shown().includes(fit.title), title: "Show it beside the others" });
  tick.onchange = () => {
    const others = shown().filter((title) => title !== fit.title);
    choose({ shown: tick.checked ? [...others, fit.title].slice(-MOST_SHOWN) : others });
  };
  const reuse = make("button", { title: `Start from its settings: ${describe(fit)}`, onclick: () => startFrom(fit.settings) },
    fit.title, " ", make("span", { className: "quiet" }, distinguish(fit)));
  return make("li", {}, tick, reuse, make("a", { href: linkTo(fit) }, "Open"));
}

let listed = "";

/** Leaves the same fits alone, since a click on one may be under way. */
function drawFits() {
  const wanted = JSON.stringify([bench, shown(), chosen.sample, look?.slice]);
  if (wanted === listed) return;
  listed = wanted;
  element("fitted", HTMLElement).replaceChildren(...bench.fits.map(listItem).reverse());
  element("gallery", HTMLElement).replaceChildren(...cards());
  const advice = bench.fits.length > 0 ? "Open a fit to segment it, draw regions and make figures." : "Say what the data are, and press Fit.";
  say("advice", [advice, ...bench.notes].join(" "));
}

function drawForm() {
  select("preset").value = chosen.kind;
  for (const id of FIELDS) {
    const control = id === "scheme" ? select(id) : input(id);
    if (control.value !== chosen[id]) control.value = chosen[id]; // or else the caret would move
  }
  button("start").disabled = isFitting;
  element("warnings", HTMLElement).replaceChildren(...(done?.warnings ?? []).map((text) => make("p", { className: "warning" }, text)));
}

function draw() {
  drawForm();
  if (bench.samples.length === 0) return;
  const { name, summary, shape } = bench.samples[chosen.sample];
  document.title = `${name} · somrpm`;
  say("title", name);
  say("summary", look?.leftOut ? `${summary}; a fit leaves out ${look.leftOut}` : summary);
  say("fitting", bench.samples.length > 1 ? `A new fit of all ${bench.samples.length} samples` : "A new fit");
  slices.show(shape, slice());
  say("spectrum-title", look ? `Mean of all pixels${bench.samples.length > 1 ? ` in ${name}` : ""}` : "Reading the cube…");
  say("saving", bench.saved ? "each is saved in a folder of its own" : "kept in memory");
  drawFits();
}

const refreshLook = coalesced(async () => {
  const [sample, wanted] = [chosen.sample, slice()];
  const /** @type {Look} */ found = await get("look", { sample, ...wanted });
  if (sample !== chosen.sample) return;
  look = { ...found, slice: wanted };
  spectrum.show(look.spectrum, "Scroll to zoom");
  draw();
});

let asked = 0;

async function refreshFits() {
  const turn = ++asked;
  const /** @type {Fits} */ found = await get("fits", {});
  if (turn !== asked) return;
  bench = found;
  if (done && !titles().includes(done.title)) { // it has been deleted
    done = null;
    sayOutcome("");
  }
  draw();
}

/** @param {() => Promise<unknown>} [start] Without it, the job is one that is running already, if any. */
async function follow(start) {
  if (isFitting) return;
  [isFitting, done] = [true, null];
  sayOutcome("");
  draw();
  try {
    await start?.().catch((error) => {
      throw new Error(`No fit was started: ${messageOf(error)}`);
    });
    const job = await followJob(Boolean(start));
    if (!job) return;
    const others = shown().filter((title) => title !== job.title);
    await refreshFits();
    done = job;
    choose({ shown: [...others, job.title].slice(1 - MOST_SHOWN) });
  } catch (error) {
    sayOutcome(messageOf(error), true);
  } finally {
    isFitting = false;
    draw();
  }
}

/** Another tab may fit, and the user may delete a fit's folder. */
async function followServer() {
  for (;;) {
    await pause(1000);
    if (isFitting || document.hidden) continue;
    try {
      const /** @type {Job} */ job = await get("job", {});
      await (job.state === "running" ? follow() : refreshFits());
    } catch {
      say("saving", "the explorer does not answer");
    }
  }
}

for (const id of FIELDS) {
  const control = id === "scheme" ? select(id) : input(id);
  control.oninput = () => choose({ [id]: control.value });
}
select("preset").onchange = () => {
  const kind = bench.kinds.find(({ name }) => name === select("preset").value);
  choose({ kind: kind?.name ?? "", axis: kind?.axis ?? "", steps: kind?.steps ?? "" });
};
select("sample").onchange = () => {
  look = null;
  spectrum.clear("");
  choose({ sample: select("sample").selectedIndex });
  refreshLook();
};
element("recipe", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  const { axis, steps, seed, scheme, size, epochs, rigidity } = chosen;
  const settings = { axis, steps, seed, scheme, size: Number(size), epochs: Number(epochs), rigidity: Number(rigidity) };
  task(() => follow(() => post("fit", {}, settings)));
};

element("summary", HTMLElement).after(slices.controls);
drawForm();
task(async () => {
  bench = await get("fits", {});
  select("preset").append(...bench.kinds.map(({ name, field, axis }) => make("option", { value: name }, `${field}, by ${axis}`)));
  const sample = offer("sample", bench.samples.map((_, i) => String(i)), String(chosen.sample), bench.samples.map(({ name }) => name));
  element("samples", HTMLElement).hidden = bench.samples.length < 2;
  choose({ sample: Number(sample) });
  followServer();
  await Promise.all([refreshLook(), follow()]);
});
