// Helpers for the document: elements, canvases, messages and tasks.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new TypeError(`the page has no ${kind.name} #${id}`);
  return found;
}

/** @param {string} id */
export const button = (id) => element(id, HTMLButtonElement);
/** @param {string} id */
export const input = (id) => element(id, HTMLInputElement);
/** @param {string} id */
export const select = (id) => element(id, HTMLSelectElement);

/**
 * Fills a menu, and returns the value chosen: the wanted one if it is there, or else the first.
 * @param {string} id
 * @param {string[]} values
 * @param {string} wanted
 */
export function offer(id, values, wanted, labels = values) {
  const menu = select(id);
  const isFilled = menu.length === values.length && [...menu.options].every(({ value, textContent }, i) => value === values[i] && textContent === labels[i]);
  // An open menu would close, or lose its place, if it were touched.
  if (!isFilled) menu.replaceChildren(...values.map((value, i) => new Option(labels[i], value)));
  const place = Math.max(values.indexOf(wanted), 0);
  if (menu.selectedIndex !== place) menu.selectedIndex = place;
  menu.disabled = values.length < 2;
  return menu.value;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children Strings become text, never markup.
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Tells the style sheet the true shape of a picture that has a dot for each pixel.
 * @param {HTMLImageElement} picture
 * @param {number[]} pixelSides The metres across and down a pixel, or zeros.
 */
export function shaped(picture, [across, down]) {
  picture.onload = () => picture.style.setProperty("--shape", String(picture.naturalWidth / picture.naturalHeight / (down / across || 1)));
  return picture;
}

/**
 * Clears a canvas, and returns a context that draws sharply in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return context;
}

/**
 * @param {MouseEvent} event
 * @returns {[number, number]} The pointer's place on the element that is listening.
 */
export function pointerAt(event) {
  const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

/**
 * @param {WheelEvent} event
 * @returns {number} How much it asks to magnify.
 */
export function wheelFactor(event) {
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  return Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002));
}

/**
 * Returns the largest of 1, 2 or 5 times a power of ten that is at most a limit.
 * @param {number} limit
 */
export function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((multiple) => multiple * power <= limit) ?? 1);
}

/** @param {number} value */
export function brief(value) {
  const [rounded, size] = [Number(value.toPrecision(9)), Math.abs(value)];
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e6);
  return isPlain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

let messageTimer = 0;

/** @param {unknown} error */
export function complain(error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  const message = element("message", HTMLElement);
  message.textContent = messageOf(error);
  message.hidden = false;
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => (message.hidden = true), 8000);
}

let running = 0;

/**
 * Marks the page as busy while work goes on, and shows its failure.
 * @param {() => Promise<unknown>} work
 */
export async function task(work) {
  document.body.ariaBusy = String(++running > 0);
  try {
    await work();
  } catch (error) {
    complain(error);
  } finally {
    document.body.ariaBusy = String(--running > 0);
  }
}

/**
 * Returns a trigger for work that reads the present state. Triggers during one
 * run ask for just one more, so a slider never builds up a queue.
 * @param {() => Promise<unknown>} work
 */
export function coalesced(work) {
  let active = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (active) return;
    for (active = true; wanted; ) {
      wanted = false;
      await task(work);
    }
    active = false;
  };
}
