// The first page: a look at the cube, the form that fits it, and its fits side by side.

import { address, get, pngAddress, post } from "./api.js";
import { followJob } from "./job.js";
import { describeLayer } from "./layers.js";
import { button, coalesced, element, input, make, offer, say, select, task } from "./page.js";
import { SpectrumView } from "./spectrum.js";
/** @import {Fit, Fits, Look, Settings} from "./api.js" */

const MOST_SHOWN = 3;
const spectrum = new SpectrumView(element("spectrum", HTMLCanvasElement), () => {});
/** @type {Fits} */
let bench = { samples: [], kinds: [], fits: [], saved: false, notes: [] };
/** @type {Look | null} */
let look = null;
/** @type {string[]} The titles of the fits on show, the latest chosen last. */
let shown = [];

const sample = () => Number(select("sample").value);
/** @param {Fit} fit */
const modelOf = (fit) => fit.ids[sample()] ?? fit.ids[0];
/** @param {Fit} fit */
const linkTo = (fit) => `index.html#${new URLSearchParams({ model: modelOf(fit) })}`;

/** @param {Settings} settings */
function describe({ steps, size, epochs, seed, rigidity, scheme }) {
  return `${steps || "as measured"}; ${size} a side, ${epochs} epochs, seed ${seed}, rigidity ${rigidity}, ${scheme}`;
}

/**
 * @param {string} source
 * @param {string} detail
 * @param {Node | string} title
 */
function card(source, detail, title) {
  const picture = make("img", { src: source, alt: "" });
  const [across, down] = bench.samples[sample()].pixelSides.depth;
  picture.onload = () => picture.style.setProperty("--shape", String(picture.naturalWidth / picture.naturalHeight / (down / across || 1)));
  return make("figure", {}, make("div", {}, picture), make("figcaption", {}, make("b", {}, title), make("br", {}), detail));
}

function showGallery() {
  const cards = bench.fits.filter(({ title }) => shown.includes(title)).map((fit) => {
    const source = address("download", { model: modelOf(fit), file: "similarity.png" });
    return card(source, describe(fit.settings), make("a", { href: linkTo(fit) }, `${fit.title} →`));
  });
  if (look) cards.unshift(card(pngAddress(look.total.png), describeLayer(look.total), look.total.title));
  element("gallery", HTMLElement).replaceChildren(...cards);
}

/** @param {Fit} fit */
function listItem(fit) {
  const tick = make("input", { type: "checkbox", checked: shown.includes(fit.title), title: "Show it beside the others" });
  tick.onchange = () => {
    shown = tick.checked ? [...shown, fit.title].slice(-MOST_SHOWN) : shown.filter((title) => title !== fit.title);
    showFits();
  };
  const reuse = make("button", { title: `Start from its settings: ${describe(fit.settings)}`, onclick: () => fill(fit.settings) },
    fit.title, " ", make("span", { className: "quiet" }, fit.settings.steps));
  return make("li", {}, tick, reuse, make("a", { href: linkTo(fit) }, "Open"));
}

function showFits() {
  element("fitted", HTMLElement).replaceChildren(...bench.fits.map(listItem).reverse());
  const advice = bench.fits.length > 0 ? "Open a fit to segment it, draw regions and make figures." : "Say what the data are, and press Fit.";
  say("advice", [advice, ...bench.notes].join(" "));
  showGallery();
}

/** @param {Settings} settings */
function fill(settings) {
  for (const id of /** @type {const} */ (["steps", "size", "epochs", "seed", "rigidity"])) input(id).value = String(settings[id]);
  select("scheme").value = settings.scheme;
  select("preset").value = bench.kinds.find(({ axis, steps }) => axis === settings.axis && steps === settings.steps)?.name ?? "";
}

const chosenKind = () => bench.kinds.find(({ name }) => name === select("preset").value);

const refreshLook = coalesced(async () => {
  const { name, summary } = bench.samples[sample()];
  document.title = `${name} · somrpm`;
  say("title", name);
  say("summary", summary);
  look = /** @type {Look} */ (await get("look", { sample: sample() }));
  if (look.leftOut) say("summary", `${summary}; a fit leaves out ${look.leftOut}`);
  say("spectrum-title", "Mean of all pixels");
  spectrum.show(look.spectrum);
  showFits();
});

/** @param {boolean} started Whether this page has just started the fit. */
async function follow(started) {
  button("start").disabled = true;
  try {
    if (!(await followJob(started))) return;
  } finally {
    button("start").disabled = false;
  }
  bench = await get("fits", {});
  shown = [...shown, ...bench.fits.slice(-1).map(({ title }) => title)].slice(1 - MOST_SHOWN);
  showFits();
}

select("preset").onchange = () => (input("steps").value = chosenKind()?.steps ?? "");
// Another tab may have fitted meanwhile.
window.onfocus = () => task(async () => {
  const { fits } = /** @type {Fits} */ (await get("fits", {}));
  if (JSON.stringify(fits) === JSON.stringify(bench.fits)) return; // a click may be under way
  bench.fits = fits;
  showFits();
});
select("sample").onchange = refreshLook;
element("recipe", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  button("start").disabled = true;
  const numbers = Object.fromEntries(["size", "epochs", "seed", "rigidity"].map((id) => [id, Number(input(id).value)]));
  task(async () => {
    await post("fit", {}, { ...numbers, axis: chosenKind()?.axis, steps: input("steps").value, scheme: select("scheme").value }).finally(() => (button("start").disabled = false));
    await follow(true);
  });
};

task(async () => {
  bench = await get("fits", {});
  shown = bench.fits.slice(1 - MOST_SHOWN).map(({ title }) => title);
  select("preset").append(...bench.kinds.map(({ name, field, axis }) => make("option", { value: name }, `${field}, by ${axis}`)));
  offer("sample", bench.samples.map((_, i) => String(i)), "0", bench.samples.map(({ name }) => name));
  element("samples", HTMLElement).hidden = bench.samples.length < 2;
  say("saving", bench.saved ? "each is saved in a folder of its own" : "kept in memory");
  showFits();
  await Promise.all([refreshLook(), follow(false)]);
});
