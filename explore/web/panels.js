// The ways in which a panel is kept equal to the facts that it shows. session.js has the rules.

import { Refusal } from "./api.js";
import { settled, status } from "./edits.js";
import { coalesced, element } from "./page.js";
import { change, shown, state, view, watch } from "./session.js";
import { slicer } from "./slicer.js";
/** @import {View} from "./session.js" */

/**
 * Draws now, and whenever some facts differ, as JSON, from those last drawn.
 * @template T
 * @param {() => T} read
 * @param {(facts: T) => void} draw
 */
export function when(read, draw) {
  /** @type {string | null} */
  let drawn = null;
  watch(() => {
    const facts = read();
    if (drawn === (drawn = JSON.stringify(facts))) return;
    draw(facts);
  });
}

/**
 * Is like when, for drawing that needs the server. Loads never overlap, and the last is of the present facts.
 * @template T
 * @param {() => T} read It must give whatever the answer depends on, such as a region's version.
 * @param {(facts: T, outdated: AbortSignal) => Promise<unknown>} load It may pass the signal to a slow request.
 * @param {(error: unknown) => void} [onFailure] Without it, the page complains.
 */
export function following(read, load, onFailure) {
  let current = new AbortController();
  let isUnanswered = false;
  const refresh = coalesced(async () => {
    const { signal } = (current = new AbortController());
    try {
      await load(read(), signal);
    } catch (error) {
      // The model may be ahead of the state. If so, the facts are about to change.
      if (!signal.aborted && error instanceof Refusal) await settled();
      if (signal.aborted) return;
      isUnanswered = !(error instanceof Refusal);
      if (!onFailure) throw error;
      onFailure(error);
    }
  });
  when(read, () => {
    current.abort();
    refresh();
  });
  when(() => status.trouble, (trouble) => isUnanswered && !trouble && refresh());
}

/**
 * Returns a function that repeats its last answer for as long as it is asked the same.
 * @template Q, T
 * @param {(query: Q) => Promise<T>} fetch
 * @returns {(query: Q) => Promise<T>}
 */
export function remembering(fetch) {
  /** @type {{key: string, answer: T} | null} */
  let last = null;
  return async (query) => {
    const key = JSON.stringify(query);
    if (last?.key === key) return last.answer;
    last = null;
    const answer = await fetch(query);
    last = { key, answer };
    return answer;
  };
}

/**
 * Ties a checkbox, a box or a menu of fixed choices to one of the view's facts.
 * @param {string} id
 * @param {keyof View} fact
 */
export function bind(id, fact) {
  const control = /** @type {HTMLInputElement} */ (element(id, HTMLElement));
  const property = control.type === "checkbox" ? "checked" : "value";
  control.addEventListener("input", () => change({ [fact]: control[property] }));
  watch(() => control[property] !== view[fact] && Object.assign(control, { [property]: view[fact] }));
}

/**
 * Returns controls that are tied to the view's slice.
 * @param {string} prefix That of their ids.
 */
export function sliceControls(prefix) {
  const { controls, show } = slicer(prefix, change);
  watch(() => show(state.shape, shown()));
  return controls;
}

/**
 * Keeps a dialog open for as long as the view names it.
 * @param {string} id
 * @param {string} closer The id of its button.
 */
export function bindDialog(id, closer) {
  const dialog = element(id, HTMLDialogElement);
  element(closer, HTMLButtonElement).onclick = () => change({ dialog: "" });
  dialog.onclose = () => !dialog.open && view.dialog === id && change({ dialog: "" });
  when(() => view.dialog === id, (isOpen) => (isOpen ? dialog.showModal() : dialog.close()));
}
