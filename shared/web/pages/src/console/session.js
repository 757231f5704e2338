// @ts-check
// One signed-in key: the calls made with it, and what is known of the service.

import { Refusal, Unknown, call, watch } from "../common/api.js";

/** @import { Api, Status } from "./types.js" */

/**
 * Reads the status with a key, and goes on reading it until the signal ends the session.
 * @param {string} key
 * @param {object} owner
 * @param {AbortSignal} owner.signal
 * @param {(status: Status | null) => void} owner.onStatus Gets null while the service does not answer.
 * @param {() => void} owner.onKeyRefused
 */
export async function openSession(key, { signal, onStatus, onKeyRefused }) {
  /** @type {Status} */
  const first = await call(key, "GET", "/v1/status", { signal });
  const events = new EventTarget();
  let [down, checking, checks] = [false, false, 0];

  /** @type {Api} */
  const send = (method, path, options) => call(key, method, path, options).catch((failure) => {
    if (failure instanceof Refusal && failure.status === 401 && !signal.aborted) onKeyRefused();
    throw failure;
  });

  const watcher = watch(async () => {
    checking = true;
    /** @type {Status | null} */
    const status = checks++ ? await send("GET", "/v1/status", { signal }).catch(() => null) : first;
    checking = false;
    if (signal.aborted) return null;
    const recovered = down && status;
    down = !status;
    onStatus(status);
    if (recovered) events.dispatchEvent(new Event("recovered"));
    // A result that differs each time keeps the reads frequent during an outage.
    return status ?? checks;
  }, { fastest: 10_000, slowest: 60_000, signal });

  /**
   * One route may fail alone, so only the status says whether the service is down. It is asked as soon as another call
   * suggests that its last word no longer holds.
   * @param {boolean} answered
   */
  const notice = (answered) => answered === down && !checking && watcher.again();

  /** @type {Api} */
  async function api(method, path, options) {
    try {
      const reply = await send(method, path, options);
      notice(true);
      return reply;
    } catch (failure) {
      if (failure instanceof Unknown && !options?.signal?.aborted) notice(false);
      throw failure;
    }
  }

  return { api, status: first, events };
}
