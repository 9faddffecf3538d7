// The controls that choose a slice of a volume. Whatever shows a slice has a set.

import { make } from "./page.js";

const AXES = ["row", "col", "depth"];

/**
 * @param {number[]} shape
 * @param {string} axis
 */
export function lastIndex(shape, axis) {
  return (shape[AXES.indexOf(axis)] ?? 1) - 1;
}

/**
 * Returns the controls, and a function that sets them. An image has no slices, and hides them.
 * @param {string} prefix That of their ids.
 * @param {(changes: {axis?: string, index?: number}) => void} onChange Its owner sets them again after a change.
 */
export function slicer(prefix, onChange) {
  const menu = make("select", { id: `${prefix}axis`, ariaLabel: "Slice axis" }, ...["depth", "row", "col"].map((axis) => new Option(axis)));
  const slider = make("input", { id: `${prefix}index`, type: "range", min: "0", ariaLabel: "Slice" });
  const box = make("input", { id: `${prefix}index-value`, type: "number", min: "0", ariaLabel: "Slice number" });
  const controls = make("span", { id: `${prefix}slicing`, className: "slicer", hidden: true }, menu, slider, box);
  menu.oninput = () => onChange({ axis: menu.value });
  for (const each of [slider, box]) each.oninput = () => each.value && onChange({ index: Math.max(Math.round(each.valueAsNumber), 0) });
  box.onblur = () => (box.value = slider.value);

  /** @type {(shape: number[], slice: {axis: string, index: number}) => void} */
  const show = (shape, { axis, index }) => {
    controls.hidden = shape.length < 3;
    if (menu.value !== axis) menu.value = axis;
    slider.max = box.max = String(lastIndex(shape, axis));
    slider.valueAsNumber = index;
    if (document.activeElement !== box) box.valueAsNumber = index;
  };
  return { controls, show };
}
