// @ts-check
// How the console reads and writes: panels that keep themselves current, and actions that report how they ended.

import { Refusal, Unknown, insist, watch } from "../common/api.js";
import { $, el, say } from "../common/dom.js";
import { explain } from "./refusals.js";
import { words } from "./text.js";
import { button } from "./widgets.js";

/** @import { View } from "./types.js" */

/** How often a panel reads, in milliseconds: while its figures change, and while they do not. */
export const PACE = {
  quick: { fastest: 2000, slowest: 10_000 },
  steady: { fastest: 10_000, slowest: 60_000 },
  costly: { fastest: 60_000, slowest: 300_000 },
};

/**
 * Keeps `body` drawn from `read`. After a failure, what was last read stays on screen under the message, unless the
 * service refused it.
 * @template T
 * @param {View} view
 * @param {{ body: HTMLElement, pace: typeof PACE.quick, read: () => Promise<T>, draw: (value: T) => void }} panel
 */
export function livePanel({ signal, events }, { body, pace, read, draw }) {
  const note = el("p", { class: "note", "data-tone": "bad", hidden: true });
  const waiting = el("div", { class: "empty", role: "status" },
    el("span", { class: "spinner" }), el("p", {}, words.loading));
  body.hidden = true;
  let reads = 0;
  const watcher = watch(async () => {
    const mine = ++reads;
    const [result] = await Promise.allSettled([read()]);
    if (mine !== reads || signal.aborted) return null;
    waiting.remove();
    if (result.status === "fulfilled") {
      say(note, "");
      body.hidden = false;
      draw(result.value);
      return result.value;
    }
    const refused = result.reason instanceof Refusal;
    say(note, explain(result.reason) + (refused ? "" : " Trying again…"));
    body.hidden ||= refused;
    if (!refused) watcher.again(Math.min(pace.fastest, PACE.steady.fastest));
    return null;
  }, { ...pace, signal });
  events.addEventListener("recovered", () => watcher.again(), { signal });
  return { nodes: [el("div", { class: "notes", role: "status" }, note), waiting, body], again: () => watcher.again() };
}

/**
 * Reads until there is an answer, and draws that for good.
 * @template T
 * @param {View} view
 * @param {{ body: HTMLElement, read: () => Promise<T>, draw: (value: T) => void }} panel
 */
export function loadedPanel(view, { body, read, draw }) {
  const loaded = new AbortController();
  const drawOnce = (/** @type {T} */ value) => {
    loaded.abort();
    draw(value);
  };
  return livePanel(until(view, loaded.signal), { body, read, draw: drawOnce, pace: PACE.steady });
}

/**
 * The view, for a part of it that may end sooner.
 * @type {(view: View, signal: AbortSignal) => View}
 */
export const until = (view, signal) => ({ ...view, signal: AbortSignal.any([view.signal, signal]) });

/**
 * Makes a handler of failures that turns the refusals with these codes into null.
 * @type {(...codes: string[]) => (failure: unknown) => null}
 */
export const unless = (...codes) => (failure) => {
  if (failure instanceof Refusal && codes.includes(failure.code)) return null;
  throw failure;
};

/** A write that was given up with its outcome unknown. */
class Unsettled extends Unknown {}

/**
 * The place in a card where its actions report, and the means to run them.
 * @param {View} view
 */
export function feedback(view) {
  const text = el("p", { class: "note", hidden: true });
  const stopButton = button("Stop trying", () => stop.abort());
  let stop = new AbortController();
  let busy = false;
  /** Whether the message only says that the service did not answer, which is no longer so once it does. */
  let passing = false;
  stopButton.hidden = true;
  view.events.addEventListener("recovered", () => passing && report(""), { signal: view.signal });

  /** @param {string} message */
  function report(message, tone = "bad") {
    passing = false;
    say(text, message, tone);
  }

  /**
   * Makes a listener that runs one action at a time, and reports its failure.
   * @param {() => Promise<unknown>} run
   */
  const action = (run) => async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (busy) return;
    const trigger = /** @type {HTMLElement} */ ((event instanceof SubmitEvent && event.submitter) || event.target);
    [busy, trigger.ariaDisabled] = [true, "true"];
    report("");
    try {
      await run();
    } catch (failure) {
      const unsettled = failure instanceof Unsettled;
      // The card is gone once its view is, and whoever left must still hear of a write that may have happened.
      if (unsettled && view.signal.aborted) say($("notice"), explain(failure));
      report(explain(failure), unsettled ? "warn" : "bad");
      passing = failure instanceof Unknown && !unsettled;
    } finally {
      [busy, trigger.ariaDisabled] = [false, null];
    }
  };

  /**
   * Repeats a write until its outcome is known, the user stops it, or the view is left.
   * @template T
   * @param {string} doubt What may be so if it ends unknown, such as "The poll may have been closed".
   * @param {(signal: AbortSignal) => Promise<T>} request
   * @param {{ once?: boolean }} [options] Set `once` for a write that is not safe to repeat.
   * @returns {Promise<T>}
   */
  async function attempt(doubt, request, { once } = {}) {
    stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, view.signal]);
    let retried = false;
    const onRetry = () => {
      report("No answer yet. Asking again…", "warn");
      [retried, stopButton.hidden] = [true, false];
    };
    try {
      return await (once ? request(signal) : insist(() => request(signal), onRetry, signal));
    } catch (failure) {
      // A refusal that ends the session says nothing about the tries before it.
      if (!(failure instanceof Unknown || (retried && signal.aborted))) throw failure;
      throw new Unsettled(`${signal.aborted ? "Stopped" : "No answer came"}. ${doubt} all the same`);
    } finally {
      report("");
      stopButton.hidden = true;
    }
  }

  /**
   * Attempts a write that is one request.
   * @type {(doubt: string, method: string, path: string, body?: object) => Promise<unknown>}
   */
  const write = (doubt, method, path, body) => attempt(doubt, (signal) => view.api(method, path, { body, signal }));

  const node = el("div", { class: "notes feedback", role: "status" }, text, stopButton);
  return { node, report, action, attempt, write };
}
