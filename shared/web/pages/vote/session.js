// One voter's dealings with one poll: what is known, and the requests that change it.

import { Refusal, Unknown, call, insist, serverNow, watch } from "./api.js";
import { contradicts, including, moved, refusedWith } from "./standing.js";

// The service may answer a voter from a read that is a second old.
const STALE = 1100;

function hasExpired(token) {
  try {
    const claims = JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")));
    // The Date header, and so serverNow, is rounded down to the second.
    return claims.exp * 1000 <= serverNow() + 1000;
  } catch {
    return false;
  }
}

/**
 * Keeps a state up to date, and passes it to `onChange`:
 *   poll, ballot, best  what is known; best is null while it is being read
 *   token               null once the service has turned it down
 *   linkFault           why: "expired" or "wrongLink"
 *   dead                why there is no poll to show
 *   offline             whether the last read failed
 *   writing, outcome    whether a write is under way, and how the last one went
 */
export function joinPoll(id, token, onChange) {
  const path = `/v1/polls/${id}`;
  const state = { token, poll: null, ballot: null, best: null, writing: false };
  const update = (changes) => onChange(Object.assign(state, changes));
  const stop = new AbortController();
  let ballotKnown = false;
  // A read that began before this may be older than the voter's last write.
  let freshFrom = 0;
  let reads = 0;
  // The best times may come from an older read than the slots, so a change calls for two looks.
  let bestDue = 0;
  let tallies;

  const get = (route = "") => call(state.token, "GET", path + route);
  const readBallot = () => get("/ballot").catch((error) => (error.code === "ballot_not_found" ? null : Promise.reject(error)));

  async function refresh(returned) {
    const [began, mine] = [performance.now(), ++reads];
    const outdated = () => state.writing || began < freshFrom || mine !== reads;
    if (outdated()) return;
    try {
      // The voter may have used the link elsewhere while this tab was hidden.
      const ballotDue = state.token && (returned || !ballotKnown);
      let [poll, ballot] = await Promise.all([get(), ballotDue ? readBallot() : state.ballot]);
      if (state.token && !ballotDue && contradicts(poll, ballot)) ballot = await readBallot();
      const behind = contradicts(poll, ballot);
      const seen = JSON.stringify([poll.taken, poll.slots]);
      if (poll.schedule && seen !== tallies) bestDue = 2;
      const best = behind ? null : bestDue ? (await get("/best-times")).times : state.best;
      if (outdated()) return;
      [ballotKnown, tallies, bestDue] = [true, seen, behind ? bestDue : Math.max(bestDue - 1, 0)];
      update({ poll: including(poll, ballot), ballot, best, offline: false, dead: null });
      return poll;
    } catch (error) {
      if (outdated()) return;
      if (error instanceof Refusal) turnedAway(error);
      else if (error instanceof Unknown) update({ offline: true, dead: state.poll ? null : "unreachable" });
      else throw error;
    }
  }

  function turnedAway(error) {
    const denied = error.status === 401 || error.status === 403;
    if (denied && state.token) {
      // A public poll can still be shown without the token.
      Object.assign(state, { linkFault: hasExpired(state.token) ? "expired" : "wrongLink", token: null });
      return watcher.again();
    }
    stop.abort();
    update({ dead: denied ? (state.linkFault ?? "needsLink") : "missing" });
  }

  async function write(method, body, done) {
    if (state.writing) return;
    const before = state.ballot;
    update({ writing: true, outcome: { name: "sending" } });
    let changes;
    try {
      const ballot = await insist(() => call(state.token, method, `${path}/ballot`, { body }), () => update({ outcome: { name: "retrying" } }));
      changes = { ballot, poll: moved(state.poll, before, ballot), best: null, outcome: { name: done } };
    } catch (error) {
      ballotKnown = false;
      if ([401, 403, 404].includes(error.status)) {
        update({ writing: false, outcome: null });
        return turnedAway(error);
      }
      const outcome = error instanceof Refusal ? { name: "refused", code: error.code } : { name: "unknown" };
      changes = { poll: refusedWith(state.poll, error.code), outcome };
    }
    [freshFrom, tallies] = [performance.now() + STALE, null];
    update({ ...changes, writing: false });
    watcher.again(STALE + 50);
  }

  const watcher = watch(refresh, { fastest: 2000, slowest: 20_000, signal: stop.signal });
  return {
    cast: (choices) => write("PUT", { choices }, state.ballot ? "changed" : "seated"),
    withdraw: () => write("DELETE", undefined, "withdrawn"),
  };
}
