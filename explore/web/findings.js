// Wires the panels of findings to their buttons.

import { checksPanel } from "./checks.js";
import { groupsPanel } from "./groups.js";
import { mixturePanel } from "./mixture.js";
import { button, element, make } from "./page.js";
import { refreshPanels } from "./panel.js";
import { segmentsPanel } from "./segments.js";
/** @import {Host} from "./panel.js" */

/**
 * Returns what the page must call whenever its state or its view has changed.
 * @param {Host} host
 */
export function watchFindings(host) {
  const menu = element("analyses", HTMLElement);
  /** @type {(id: string, text: string, open: () => void) => HTMLButtonElement} */
  const choice = (id, text, open) => make("button", {
    id, disabled: true,
    onclick: () => {
      menu.hidePopover();
      open();
    },
  }, text);
  const groups = choice("groups", "Test groups of samples…", groupsPanel(host));
  const choices = [
    choice("checks", "Noise share and unusual places", checksPanel(host)),
    choice("unmix", "Unmix into pure spectra…", mixturePanel(host)),
    groups,
  ];
  menu.append(...choices);
  button("segments").onclick = segmentsPanel(host);
  return () => {
    const { hasCube, samples } = host.state();
    for (const item of choices) Object.assign(item, { disabled: !hasCube, title: hasCube ? "" : "Start the explorer with the cube" });
    groups.hidden = samples.length < 2;
    refreshPanels();
  };
}
