// What the page is showing, and the views of it. Each refresh fetches one part, and redraws what depends on it.

import { get, getPlane, pngAddress, post } from "./api.js";
import { LatticeView } from "./lattice.js";
import { describeLayer, layerNames, OF_NEURONS } from "./layers.js";
import { MapView } from "./map.js";
import { coalesced, element, input, messageOf, offer, say, task } from "./page.js";
import { SpectrumView } from "./spectrum.js";
/** @import {Colour, Layer, Likeness, Options, Plane, Point, Preview, Shape, State} from "./api.js" */

export class Session {
  // These are kept in the address, so that a reload finds them.
  view = { model: "", scheme: "", rigidity: "", axis: "depth", index: 0, region: 0 };
  /** @type {State | null} */
  state = null;
  /** @type {Options | null} Settings that are being tried, and are not yet saved. */
  trial = null;
  /** @type {number | null} When the oldest change that is not yet on screen was made. */
  trialStart = null;
  layer = "similarity";

  /** @type {Plane | null} */
  #plane = null;
  /** @type {Colour[]} */
  #palette = [];
  /** @type {{bits: Uint8Array, counts: number[]} | null} */
  #selection = null;
  /** @type {number[]} Those of the ion image or the overlay. */
  #channels = [];
  /** What was typed in their place. */
  #formula = "";
  /** @type {HTMLImageElement | null} The layer, if it is drawn from the cube. */
  #picture = null;
  /** @type {Point | null} */
  #pixel = null;
  #neuron = -1;
  #summarising = new AbortController();

  /** @param {(shape: Shape) => void} onShape */
  constructor(onShape) {
    this.map = new MapView(element("map", HTMLCanvasElement), onShape, (pixel) => this.#pointAtPixel(pixel));
    this.lattices = ["som", "histogram"].map((id) => new LatticeView(element(id, HTMLCanvasElement), id === "histogram", (k) => this.#pointAtNeuron(k)));
    this.spectrum = new SpectrumView(element("spectrum", HTMLCanvasElement), (channel, isAdded) => this.state?.hasCube && this.showChannel(channel, isAdded));
  }

  get dim() {
    return input("dim").checked;
  }

  get region() {
    return this.state?.regions.find(({ id }) => id === this.view.region);
  }

  /** The name of the region in hand, or "". */
  get name() {
    return this.region?.name ?? "";
  }

  get #slice() {
    const { model, axis, index } = this.view;
    return { model, axis, index };
  }

  /** What names the layer on show to the server. */
  get layerQuery() {
    const channel = ["ion", "overlay"].includes(this.layer) ? this.#channels : [];
    const ion = this.layer === "ion" && this.#formula ? [this.#formula] : [];
    return { ...this.#slice, layer: this.layer, channel, ion, denoised: input("denoised").checked };
  }

  refreshPalette = coalesced(async () => {
    const { model, scheme, rigidity } = this.view;
    this.#palette = await get("palette", { model, scheme, rigidity, layer: this.layer });
    this.draw();
  });

  /** Fetches the slice with all that lies on it, so that they change together. */
  refreshSlice = coalesced(async () => {
    const slice = this.#slice;
    [this.#plane, this.#selection, this.#picture] = await Promise.all([getPlane(slice), this.#fetchSelection(), this.#fetchLayer()]);
    this.#describePixel();
    this.draw();
  });

  refreshSelection = coalesced(async () => {
    const [start, before] = [this.trialStart, JSON.stringify(this.#slice)];
    this.trialStart = null;
    const selection = await this.#fetchSelection();
    if (before !== JSON.stringify(this.#slice)) return;
    this.#selection = selection;
    this.draw();
    if (start === null) return;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    performance.measure("selection", { start });
  });

  async #fetchSelection() {
    if (!this.region) {
      say("selected", "");
      return null;
    }
    const /** @type {Preview} */ preview = await post("preview", this.#slice, { id: this.view.region, name: this.name, options: this.trial });
    const [share, neurons] = [preview.pixels / (this.state?.measured ?? 1), preview.neurons];
    say("selected", `${preview.pixels.toLocaleString("en")} pixels (${(100 * share).toFixed(1)}%) in ${neurons} ${neurons === 1 ? "neuron" : "neurons"}`);
    const text = atob(preview.mask.bits);
    return { bits: new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)), counts: preview.counts };
  }

  /** A large cube takes a while to summarise, so a newer request abandons the one before. */
  refreshSpectrum() {
    this.#summarising.abort();
    const { signal } = (this.#summarising = new AbortController());
    if (!this.state?.hasCube) return say("spectrum-hint", "Start the explorer with the cube for spectra, channels, comparisons and refits");
    say("spectrum-title", "Reading…");
    task(async () => {
      const spectrum = await get("spectrum", { model: this.view.model, region: this.name }, signal).catch((error) => {
        if (signal.aborted) return;
        say("spectrum-title", `No spectrum: ${messageOf(error)}`);
        this.spectrum.clear();
      });
      if (!spectrum) return;
      say("spectrum-title", `Mean of ${spectrum.name}`);
      this.spectrum.show(spectrum, `Click for ${this.state?.word === "ion" ? "an" : "a"} ${this.state?.word} image; Shift-click overlays`);
    });
  }

  /**
   * @param {number} channel
   * @param {boolean} [isAdded] Whether it joins those on show, in an overlay of the last three.
   */
  showChannel(channel, isAdded) {
    const earlier = isAdded ? this.layerQuery.channel.filter((other) => other !== channel) : [];
    [this.#channels, this.#formula] = [[...earlier, channel].slice(-3), ""];
    this.showLayer(this.#channels.length > 1 ? "overlay" : "ion");
  }

  /** @param {string} text A sum, window or ratio. One that the server refuses leaves the map as it is. */
  async showFormula(text) {
    await get("layer", { ...this.layerQuery, layer: "ion", channel: [], ion: [text] });
    [this.#channels, this.#formula] = [[], text];
    this.showLayer("ion");
  }

  /** Offers the channels that look most like the ion on show. */
  async listAlike() {
    const query = this.layerQuery;
    const /** @type {Likeness[]} */ alike = await get("like", query);
    if (JSON.stringify(query) !== JSON.stringify(this.layerQuery)) return;
    const offers = alike.map(({ channel, label, correlation }) =>
      Object.assign(document.createElement("button"), { textContent: `${label} (r = ${correlation.toFixed(2)})`, onclick: () => this.showChannel(channel) }),
    );
    const none = Object.assign(document.createElement("button"), { textContent: "None beyond chance", disabled: true });
    element("alike", HTMLElement).replaceChildren(...(offers.length > 0 ? offers : [none]));
  }

  /** @param {string} layer */
  showLayer(layer) {
    element("alike", HTMLElement).replaceChildren();
    this.layer = layer;
    this.offerLayers();
    this.spectrum.mark(this.layerQuery.channel);
    this.refreshPalette();
    this.refreshSlice();
  }

  /** Returns to the similarity map, if the layer on show is no more. */
  offerLayers() {
    const names = this.state ? layerNames(this.state, this.#formula ? 1 : this.#channels.length) : {};
    input("formula").hidden = !this.state?.hasCube;
    this.layer = offer("layer", Object.keys(names), this.layer, Object.values(names));
  }

  async #fetchLayer() {
    const [caption, query] = [element("caption", HTMLElement), this.layerQuery];
    caption.hidden = OF_NEURONS.includes(this.layer);
    if (caption.hidden) return null;
    element("denoising", HTMLElement).hidden = query.channel.length + query.ion.length === 0;
    element("like", HTMLElement).hidden = this.layer !== "ion";
    const slow = setTimeout(() => say("ion", "Reading…"), 200);
    const /** @type {Layer} */ layer = await get("layer", query).finally(() => clearTimeout(slow));
    say("ion", `${layer.title}: ${[describeLayer(layer), ...(layer.notes ?? [])].join(". ")}  ×`);
    const image = Object.assign(new Image(), { src: pngAddress(layer.png) });
    await image.decode();
    return image;
  }

  /**
   * Forgets what belongs to the model on show, before another takes its place.
   * @param {boolean} keepsLayer
   */
  leaveModel(keepsLayer) {
    [this.#plane, this.#selection, this.#pixel, this.#neuron] = [null, null, null, -1];
    if (!keepsLayer) [this.layer, this.#channels, this.#formula] = ["similarity", [], ""];
    this.spectrum.mark(this.layerQuery.channel);
  }

  #neuronOfPixel() {
    const [pixel, plane] = [this.#pixel, this.#plane];
    return pixel && plane && pixel[0] < plane.width && pixel[1] < plane.height ? plane.bmu[pixel[1] * plane.width + pixel[0]] : -1;
  }

  /** @param {Point | null} pixel */
  #pointAtPixel(pixel) {
    if (String(pixel) === String(this.#pixel)) return;
    this.#pixel = pixel;
    this.#describePixel();
  }

  #describePixel() {
    const [pixel, neuron] = [this.#pixel, this.#neuronOfPixel()];
    say("pointed", pixel ? `x ${pixel[0]}, y ${pixel[1]}: ${neuron < 0 ? "masked" : `neuron ${neuron}`}` : "");
    this.#drawLattices();
    this.#refreshPointed();
  }

  /** @param {number} neuron */
  #pointAtNeuron(neuron) {
    if (neuron === this.#neuron) return;
    this.#neuron = neuron;
    say("pointed", neuron < 0 ? "" : `neuron ${neuron}: ${this.state?.counts[neuron].toLocaleString("en")} pixels`);
    this.draw();
    this.#refreshPointed();
  }

  /** Shows the pointed pixel's spectrum or, with no cube, the pointed neuron's weights. */
  #refreshPointed = coalesced(async () => {
    const [pixel, neuron] = [this.#pixel, Math.max(this.#neuron, this.#neuronOfPixel())];
    if (this.state?.hasCube) {
      const spectrum = pixel && neuron >= 0 ? await get("spectrum", { ...this.#slice, x: pixel[0], y: pixel[1] }) : null;
      say("overlay-title", spectrum && pixel ? `and the pixel at x ${pixel[0]}, y ${pixel[1]}` : "");
      this.spectrum.overlay(spectrum?.mean ?? null);
    } else if (neuron >= 0) {
      this.spectrum.show(await get("spectrum", { model: this.view.model, neuron }));
      say("spectrum-title", `Weights of neuron ${neuron}`);
    }
  });

  draw() {
    const [state, plane, { axis, index }] = [this.state, this.#plane, this.view];
    if (!state || !plane || this.#palette.length !== state.centres.length) return;
    const shapes = (this.region?.shapes ?? []).filter((shape) => {
      const { slice } = Object.values(shape)[0];
      return (slice?.axis ?? "depth") === axis && (slice?.index ?? 0) === index;
    });
    const selection = this.dim && this.#selection ? this.#selection.bits : null;
    const pixelSides = state.pixelSides[axis];
    this.map.show({ plane, palette: this.#palette, selection, neuron: this.#neuron, layer: this.#picture, shapes, pixelSides });
    this.#drawLattices();
  }

  #drawLattices() {
    if (this.#palette.length !== this.state?.centres.length) return;
    const scene = { state: this.state, palette: this.#palette, selected: (this.dim && this.#selection?.counts) || null, neuron: Math.max(this.#neuron, this.#neuronOfPixel()) };
    for (const lattice of this.lattices) lattice.show(scene);
  }
}
