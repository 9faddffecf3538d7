// The box that holds the region's name. What is typed there is saved however the user leaves it.

import { element } from "./page.js";

const box = element("name", HTMLInputElement);
/** The name that the box had before the typing. */
let saved = "";

export function isNaming() {
  return box.value !== saved;
}

/** @param {string} name */
export function showName(name) {
  if (!isNaming()) box.value = saved = name;
  box.disabled = name === "";
}

/** Returns a new name that has been typed, once. */
export function takeName() {
  const [typed, before] = [box.value.trim(), saved];
  box.value = saved = typed || before;
  return saved === before ? null : saved;
}

/**
 * @param {() => void} onType
 * @param {() => void} onLeave
 */
export function watchName(onType, onLeave) {
  box.oninput = onType;
  box.onchange = box.onblur = onLeave;
  box.onkeydown = (event) => {
    if (isNaming()) event.stopPropagation(); // until the name is saved, Ctrl+Z is the text's own
    if (event.key === "Escape") box.value = saved;
    if (event.key === "Escape" || event.key === "Enter") onLeave();
  };
}
