// The queue of this page's edits, and the one loop that sends them and fetches the state.
//
// An edit leaves the queue only along with the state that shows it. The queue outlasts a reload, and the
// server makes a numbered edit once however often it is sent, so one with no answer is simply sent again.

import { get, post, Refusal } from "./api.js";
import { complain, messageOf, pause, task } from "./page.js";
import { change, handedOver, isSameModel, page, shown, state, view } from "./session.js";
/** @import {Options, Outcome, Region, Shape, State} from "./api.js" */

/**
 * @typedef {{add?: Shape[], options?: Partial<Options>, newName?: string} & Record<string, unknown>} Body
 *
 * @typedef {object} Edit An edit, with what the user had before them as they made it.
 * @property {number} number
 * @property {string} endpoint
 * @property {Body} body
 * @property {string} model
 * @property {string} rigidity
 * @property {number} region As in the view.
 * @property {number[]} ticks
 * @property {Record<number, string>} versions Of each region: as it was seen, or as this page has changed it since.
 *
 * @typedef {{id: number, name: string, settings: Options, saved?: Region}} Foreseen With id 0, it is the next region.
 */

const POLL_INTERVAL = 700;
/** @type {Options} */
const USUAL_SETTINGS = { type: "similar", invert: false, top_p: 1, dist_threshold: 0 };

// This comes first, so that what is let go as the page closes is handed over too.
window.addEventListener("pagehide", () => {
  letGo();
  if (queue.length === 1) send(queue[0], true).catch(() => {}); // the tab may never come back
});
window.addEventListener("beforeunload", (event) => queue.length > 0 && event.preventDefault());

/** @type {{queue: Edit[], count: number}} */
const edits = handedOver("edits", () => edits) ?? { queue: [], count: 0 };
const { queue } = edits;
/** @type {Map<number, (refusal: string) => void>} */
const onAnswer = new Map();
/** @type {((value?: unknown) => void)[]} */
const onSettled = [];
/** @type {(value?: unknown) => void} */
let wake = () => {};

/** What the last edit's answer said, or why it was refused; and why the state cannot be had, if it cannot. */
export const status = { said: "", refusal: "", trouble: "" };

/** @param {string} [endpoint] Whether any edit is waiting, or any of one kind. */
export function isWaiting(endpoint) {
  return queue.some((waiting) => !endpoint || waiting.endpoint === endpoint);
}

/** There are none while the state is still that of another model. */
function savedRegions() {
  return isSameModel(state.id, view.model) ? state.regions : [];
}

/**
 * Adds an edit to the queue. The server is also told the region in hand and the ticked ones.
 * @param {string} endpoint
 * @param {Body} [body]
 * @returns {Promise<string>} Once the state shows it: why it was refused, which the page has said too, or "".
 */
export function edit(endpoint, body = {}) {
  letGo();
  const [number, { model, region, ticks }] = [++edits.count, view];
  const versions = Object.fromEntries(savedRegions().map(({ id, version }) => [id, version]));
  queue.push({ number, endpoint, body, model, rigidity: shown().rigidity, region, ticks, versions });
  change({ region: -number });
  task(settled);
  return new Promise((resolve) => onAnswer.set(number, resolve));
}

/** Makes edits of the name that is being typed, and of the slider that is held. */
export function letGo() {
  const { typed, trial } = view;
  if (typed === null && !trial) return;
  change({ typed: null, trial: null });
  if (typed?.trim()) edit("rename", { newName: typed.trim() });
  if (trial) edit("select", { options: trial });
}

/** @param {number} region 0 leaves no region in hand, so that the next shape starts one. */
export function takeUp(region) {
  letGo();
  change({ region });
}

/** @param {string} model The id of another model, or of another sample. */
export function turnTo(model) {
  letGo();
  change({ model });
  task(settled);
}

/** Waits until no edit is waiting, and the state has been fetched anew. */
export function settled() {
  return new Promise((resolve) => {
    onSettled.push(resolve);
    wake();
  });
}

/**
 * @param {Region} region
 * @returns {Options} Its tuning waits for a return to the type that has one.
 */
export function settingsOf({ options, tuning }) {
  return { ...USUAL_SETTINGS, ...(tuning ?? options), type: options.type, invert: options.invert ?? false };
}

/** The regions, and the one in hand, as far as it can be told what the waiting edits will make of them. */
export function foreseen() {
  /** @type {Map<number, Foreseen>} */
  const byID = new Map(savedRegions().map((saved) => [saved.id, { id: saved.id, name: saved.name, settings: settingsOf(saved), saved }]));
  let next = { id: 0, name: "", settings: { ...USUAL_SETTINGS, ...view.next } };
  /** @type {(id: number) => Foreseen} */
  const find = (id) => byID.get(id) ?? next;
  for (const { number, endpoint, body, region: id } of queue.filter(({ model }) => isSameModel(model, view.model))) {
    const region = find(id);
    Object.assign(region.settings, body.options);
    if (region === next && body.add) [region.id, next] = [-number, { id: 0, name: "", settings: { ...USUAL_SETTINGS } }];
    if (region === next) continue;
    region.name = body.newName ?? region.name;
    if (endpoint === "delete") byID.delete(region.id);
    else byID.set(-number, region);
  }
  const [regions, inHand] = [[...byID].filter(([id]) => id > 0).map(([, region]) => region), find(view.region)];
  Object.assign(inHand.settings, view.trial);
  const ticked = regions.filter(({ id }) => view.ticks.includes(id));
  return { regions, inHand, ticked, chosen: ticked.length > 0 || inHand === next ? ticked : [inHand] };
}

/**
 * @param {Edit} waiting
 * @param {boolean} [isLeaving]
 * @returns {Promise<Outcome | null>} Null if it has no region to act on, as after an Undo that was still waiting.
 */
async function send({ number, endpoint, body, model, rigidity, region, ticks, versions }, isLeaving) {
  /** @param {number} id */
  const identify = (id) => ({ id, version: versions[id], name: state.regions.find((other) => other.id === id)?.name });
  const [hasRegion, parts] = [Boolean(versions[region]), ticks.filter((id) => versions[id]).map(identify)];
  const needs = { select: hasRegion || Boolean(body.add), rename: hasRegion, delete: hasRegion, merge: parts.length > 1, refit: hasRegion || parts.length > 0 };
  if (Object.entries(needs).some(([name, isMet]) => name === endpoint && !isMet)) return null;
  const subject = hasRegion ? identify(region) : { options: view.next };
  return post(endpoint, { model, rigidity, page, edit: number }, { ...subject, parts, ...body }, isLeaving);
}

/**
 * Takes an answered edit from the queue, and brings those after it up to date.
 * @param {Edit} done
 * @param {Outcome | Refusal | null} answer
 * @returns {Partial<import("./session.js").View>} What that changes in the view.
 */
function retire(done, answer) {
  const outcome = answer instanceof Refusal ? null : answer;
  const left = outcome?.id ?? done.region;
  queue.shift();
  for (const later of queue.filter(({ model }) => isSameModel(model, done.model))) {
    Object.assign(later.versions, outcome?.versions);
    if (later.region === -done.number) later.region = left;
  }
  Object.assign(status, { said: outcome?.said ?? "", refusal: answer instanceof Refusal ? answer.message : "" });
  if (status.refusal) complain(status.refusal);
  onAnswer.get(done.number)?.(status.refusal);
  onAnswer.delete(done.number);

  let next = view.next;
  if (done.endpoint === "select" && !done.versions[done.region]) next = outcome ? {} : { ...next, ...done.body.options };
  return { next, region: view.region === -done.number ? left : view.region };
}

/** Sends the first edit, if there is one, and shows the state that follows it. */
async function advance() {
  const first = queue.at(0);
  const answer = first && await send(first).catch((error) => (error instanceof Refusal ? error : Promise.reject(error)));
  /** @type {State} */
  let fetched;
  let model;
  do {
    model = view.model;
    fetched = await get("state", { model, page });
  } while (model !== view.model);
  status.trouble = "";
  const changes = first ? retire(first, answer ?? null) : {};
  if (fetched.id === model) return change(changes, fetched);
  complain("Another model has replaced this one in its file, and is now on show.");
  change({ model: fetched.id, typed: null, trial: null }, fetched);
}

/** Runs for as long as the page does, and so follows what others do to the model's file. */
export async function keepInStep() {
  if (queue.length > 0) task(settled);
  for (;;) {
    const woken = new Promise((resolve) => (wake = resolve));
    const asking = onSettled.length;
    try {
      await advance();
      if (queue.length > 0) continue;
      for (const resolve of onSettled.splice(0, asking)) resolve();
    } catch (error) {
      status.trouble = messageOf(error);
      change({});
    }
    await Promise.race([woken, pause(POLL_INTERVAL)]);
  }
}
