// Follows and cancels a fit or a refit, and says how it ended. Nothing else writes that notice.

import { get, post } from "./api.js";
import { button, element, messageOf, pause, say, task } from "./page.js";
/** @import {Job} from "./api.js" */

const row = element("working", HTMLElement);
const progress = element("progress", HTMLProgressElement);
// Cancel may appear under the second click of a double-click on the button that started the job.
button("cancel").onclick = (event) => event.detail < 2 && task(() => post("cancel", {}, {}));

/**
 * @param {string} text
 * @param {boolean} [isFailure]
 */
export function sayOutcome(text, isFailure = false) {
  say("outcome", text);
  element("outcome", HTMLElement).classList.toggle("failed", isFailure);
}

/** @param {Job} job */
function showProgress({ epoch, epochs }) {
  const isTraining = epoch > 0 && epoch < epochs;
  if (isTraining) Object.assign(progress, { max: epochs, value: epoch });
  else progress.removeAttribute("value");
  sayOutcome(isTraining ? `Epoch ${epoch} of ${epochs}` : epoch === 0 ? "Reading and preprocessing…" : "Colouring and saving…");
  row.hidden = false;
}

/** @param {Job} job */
function showEnd({ state, title, error }) {
  if (state === "failed") sayOutcome(`The fit failed: ${error}`, true);
  else sayOutcome({ done: `The fit is done: ${title}.`, cancelled: "The fit was cancelled." }[state] ?? "");
}

/**
 * Shows the progress of the job that is running, if any, or why the last one failed.
 * @param {boolean} started Whether this page has just started it, so that it may have ended already.
 * @returns {Promise<Job | null>} The job, if it ends with a model.
 */
export async function followJob(started) {
  let isOurs = started;
  try {
    for (;;) {
      const /** @type {Job} */ job = await get("job", {});
      if (job.state !== "running") {
        if (isOurs || job.state === "failed") showEnd(job);
        return isOurs && job.state === "done" ? job : null;
      }
      isOurs = true;
      showProgress(job);
      await pause(150);
    }
  } catch (error) {
    if (isOurs) sayOutcome(`The fit may have stopped. ${messageOf(error)}`, true);
    return null;
  } finally {
    row.hidden = true;
  }
}
