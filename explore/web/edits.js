// Sends this page's edits in order, each with the version of its region that the user saw.

import { post } from "./api.js";
import { task } from "./page.js";
/** @import {Outcome, Region} from "./api.js" */
/** @import {Session} from "./session.js" */

/** Names this page to the server, which keeps its history. A reload keeps the name, and a duplicated tab gets its own. */
export const page = sessionStorage.getItem("page") ?? String(crypto.getRandomValues(new BigUint64Array(1))[0]);
sessionStorage.removeItem("page");
window.addEventListener("pagehide", () => sessionStorage.setItem("page", page));

export class Editor {
  /** How many steps have yet to start, and how many edits have yet to be answered. */
  waiting = 0;
  unsaved = 0;
  failed = false;
  /** What the last undo or redo did. */
  said = "";

  #session;
  #afterEdit;
  #queue = Promise.resolve();
  /** How many edits have been answered, and how many of those the state on show takes in. */
  #answered = 0;
  #shown = 0;
  /** @type {Map<number, {version: string, answered: number}>} What this page's own last edit made of each region. */
  #own = new Map();

  /**
   * @param {Session} session
   * @param {(outcome: Outcome | null) => Promise<unknown>} afterEdit Given null if it failed.
   */
  constructor(session, afterEdit) {
    this.#session = session;
    this.#afterEdit = afterEdit;
  }

  get idle() {
    return this.waiting === 0 && this.unsaved === 0;
  }

  /**
   * Runs steps that change the region in hand in the order that they were asked for.
   * @param {() => Promise<unknown>} step
   */
  inTurn(step) {
    const before = this.#queue;
    this.waiting++;
    this.#queue = task(async () => {
      await before;
      this.waiting--;
      await step();
    });
  }

  /**
   * Notes the regions as the user sees them now. The result identifies the one
   * that is later in hand: as it was seen, or as this page has changed it since.
   */
  witness() {
    const [seen, shown] = [this.#session.state?.regions ?? [], this.#shown];
    return () => {
      const id = this.#session.view.region;
      const /** @type {Region | undefined} */ region = seen.find((other) => other.id === id) ?? this.#session.region;
      const own = this.#own.get(id);
      return { id, name: region?.name, version: own && own.answered > shown ? own.version : region?.version };
    };
  }

  /**
   * Saves a change to the region in hand.
   * @param {string} endpoint
   * @param {object} body
   */
  edit(endpoint, body) {
    const session = this.#session;
    const [trial, identify] = [session.trial, this.witness()];
    this.unsaved++;
    this.inTurn(async () => {
      /** @type {Outcome | null} */
      let outcome = null;
      try {
        outcome = await post(endpoint, { model: session.view.model, page }, { ...identify(), ...body });
      } finally {
        if (outcome) this.#own.set(outcome.id, { version: outcome.version, answered: ++this.#answered });
        [this.failed, this.said] = [!outcome, outcome?.said ?? ""];
        this.unsaved--;
        if (session.trial === trial) session.trial = null;
        await this.#afterEdit(outcome);
        this.#shown = this.#answered;
      }
    });
  }

  /**
   * Saves a change that is not to the region in hand. Its failure is the caller's to show.
   * @param {string} endpoint
   * @param {object} body
   */
  apart(endpoint, body) {
    return new Promise((resolve, reject) => this.inTurn(() => post(endpoint, { model: this.#session.view.model, page }, body).then(this.#afterEdit).then(resolve, reject)));
  }

  /**
   * Saves a change as the page closes, with no wait for the answer.
   * @param {string} endpoint
   * @param {object} body
   */
  editAndLeave(endpoint, body) {
    post(endpoint, { model: this.#session.view.model, page }, { ...this.witness()(), ...body }, true).catch(() => {});
  }
}
