// The menu of analyses. Their panels set themselves up as they are imported.

import "./checks.js";
import "./groups.js";
import "./mixture.js";
import { button, element } from "./page.js";
import "./segments.js";
import { change, state, view, watch } from "./session.js";

const menu = element("analyses", HTMLElement);

for (const [id, changes] of Object.entries({ checks: { checks: true }, unmix: { dialog: "unmixing" }, groups: { dialog: "grouping" } })) {
  button(id).onclick = () => {
    menu.hidePopover();
    change(changes);
  };
  watch(() => Object.assign(button(id), { disabled: !state.hasCube, title: state.hasCube ? "" : "Start the explorer with the cube" }));
}
button("list-places").onclick = () => change({ checks: true });
watch(() => {
  button("groups").hidden = state.samples.length < 2;
  button("list-places").hidden = view.layer !== "novelty" || view.checks;
});
