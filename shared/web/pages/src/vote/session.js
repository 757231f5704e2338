// @ts-check
// One voter's requests to one poll. It holds the token and the facts, and reports each change of the facts.

/** @import { Ballot, BestTime, Poll } from "../common/types.js" */
/** @import { Answer, Attempt, Draft, Facts } from "./facts.js" */
import { Refusal, Unknown, call, insist, serverNow, serviceURL, watch } from "../common/api.js";
import {
  NOTHING_KNOWN, afterEdit, afterRead, afterRefusal, afterSend, afterWrite, fulfils, sameBallot,
} from "./facts.js";
import { canRemember, stored } from "./storage.js";

/** The service may answer a voter from a read that is a second old. */
const STALE = 1100;

/** @param {string} token */
function hasExpired(token) {
  try {
    const { exp } = JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")));
    // The Date header, and so serverNow, is rounded down to the second.
    return (exp > 1e12 ? exp : exp * 1000) <= serverNow() + 1000;
  } catch {
    return false;
  }
}

/** @type {(error: unknown) => boolean} */
const isDenial = (error) => error instanceof Refusal && (error.status === 401 || error.status === 403);

/**
 * @param {string} id
 * @param {string | null} linkToken The token in the page's address. Without one, the voter may be a guest.
 * @param {(facts: Facts) => void} onChange
 */
export function openSession(id, linkToken, onChange) {
  const path = `/v1/polls/${id}`;
  /** @type {ReturnType<typeof stored<string>>} */
  const guestToken = stored("localStorage", `headcount guest ${serviceURL(path)}`);
  /** @type {ReturnType<typeof stored<Draft>>} */
  const savedDraft = stored("sessionStorage", `headcount draft ${serviceURL(path)} ${linkToken?.slice(-12) ?? ""}`);

  /** @type {Facts} */
  let facts = { ...NOTHING_KNOWN, draft: savedDraft.get(), forgetful: !linkToken && !canRemember() };
  let token = linkToken;
  let refusedToken = "";
  /** A read that began before this may be older than the voter's last write. */
  let freshFrom = 0;
  let reads = 0;
  /** The poll as the last read gave it, in JSON. */
  let lastSeen = "";
  /** The best times may come from an older read than the slots, so a change calls for two looks at them. */
  let bestLooksDue = 0;
  const stop = new AbortController();

  /** @param {Partial<Facts>} changes */
  function update(changes) {
    if ("draft" in changes && changes.draft !== facts.draft) savedDraft.set(changes.draft ?? null);
    facts = { ...facts, ...changes, pass: token ? (linkToken ? "link" : "guest") : null };
    onChange(facts);
  }

  /** Takes the guest token that this browser has, which another tab may only just have got. */
  function recallGuest() {
    const kept = token || linkToken ? null : guestToken.get();
    if (kept && kept !== refusedToken) token = kept;
  }

  async function becomeGuest() {
    recallGuest();
    if (token) return;
    /** @type {{token: string}} */
    const issued = await call(null, "POST", `${path}/guests`);
    recallGuest();
    if (token) return;
    token = issued.token;
    update({ forgetful: !guestToken.set(token) });
  }

  /** @returns {Promise<Ballot | null>} */
  async function readBallot() {
    try {
      return await call(token, "GET", `${path}/ballot`);
    } catch (error) {
      if (error instanceof Refusal && error.code === "ballot_not_found") return null;
      throw error;
    }
  }

  /** @returns {Promise<{times: BestTime[]}>} */
  const readBestTimes = () => call(token, "GET", `${path}/best-times`);

  /** @param {boolean} returned Whether the tab or the network has just come back. */
  async function refresh(returned) {
    const [began, mine] = [performance.now(), ++reads];
    const outdated = () => facts.attempt?.phase === "sending" || began < freshFrom || mine !== reads;
    if (outdated()) return;
    try {
      recallGuest();
      /** @type {Poll} */
      const poll = await call(token, "GET", path);
      const seen = JSON.stringify(poll);
      // A ballot can change unseen in the poll, but cannot appear without changing it.
      const ballotDue = token && (facts.ballot || facts.attempt?.phase === "lost" || returned || seen !== lastSeen);
      const ballot = ballotDue ? await readBallot() : facts.ballot;
      if (poll.schedule && seen !== lastSeen) bestLooksDue = 2;
      const best = poll.schedule && bestLooksDue ? (await readBestTimes()).times : facts.best;
      if (outdated()) return;
      [lastSeen, bestLooksDue] = [seen, Math.max(bestLooksDue - 1, 0)];
      update({ ...afterRead(facts, poll, ballot), best });
      // Getting the token now saves a round trip in the race. Later, only those who take part use up the limit.
      if (poll.status === "scheduled" && poll.guests && !linkToken && !facts.guestLimit) await becomeGuest();
      return [poll, ballot];
    } catch (error) {
      if (!outdated()) readFailed(error);
    }
  }

  /** @param {unknown} error */
  function readFailed(error) {
    if (!(error instanceof Refusal || error instanceof Unknown)) throw error;
    if (isDenial(error) && token) return dropToken(token);
    if (isDenial(error) && facts.linkFault) stop.abort();
    const code = error instanceof Refusal && error.code;
    if (code === "guest_limit") return update({ guestLimit: true });
    // The page goes on reading whatever the fault, since a deleted poll can be made again.
    update({ readFault: isDenial(error) ? "denied" : code === "poll_not_found" ? "missing" : "offline" });
  }

  /**
   * Goes on without a token that the service has turned down, since a public poll can still be shown. A guest who has
   * no ballot loses nothing by getting another.
   * @param {string} refused
   */
  function dropToken(refused) {
    [token, refusedToken] = [null, refused];
    const fault = hasExpired(refused) ? "expired" : "wrongLink";
    update({ linkFault: linkToken || facts.ballot ? fault : null });
    watcher.again();
  }

  /** @type {(poll: Poll, wanted: Answer | null) => Promise<Ballot | null>} */
  async function store(poll, wanted) {
    if (!wanted) return call(token, "DELETE", `${path}/ballot`);
    const body = { choices: wanted.choices, name: poll.show_names ? wanted.name.trim() : undefined };
    return call(token, "PUT", `${path}/ballot`, { body: { ...body, poll_created_at: poll.created_at } });
  }

  /**
   * One try at a write. It first reads a ballot that may have been changed elsewhere, and leaves a changed one alone.
   * A newcomer to a race has nothing to overwrite, and no time to spare.
   * @type {(poll: Poll, attempt: Attempt, earlier: Attempt | null) => Promise<Facts>}
   */
  async function tryWrite(poll, attempt, earlier) {
    if (!token) await becomeGuest();
    if (attempt.before || poll.schedule) {
      const ballot = await readBallot();
      // An unanswered try, of this write or of the one before, may have been stored.
      const isOwnWork = [attempt.retried && attempt, earlier].some((own) => own && fulfils(ballot, own.wanted));
      if (!isOwnWork && !sameBallot(ballot, attempt.before)) {
        return afterRead({ ...facts, attempt: null }, poll, ballot);
      }
    }
    const ballot = await store(poll, attempt.wanted);
    return afterWrite(facts, attempt, ballot);
  }

  /** @param {Answer | null} wanted Null withdraws. */
  async function write(wanted) {
    const { poll } = facts;
    if (!poll || facts.attempt?.phase === "sending") return;
    const earlier = facts.attempt?.phase === "unknown" ? facts.attempt : null;
    /** @type {Attempt} */
    let attempt = { wanted, before: facts.ballot, phase: "sending" };
    update(afterSend(facts, attempt));
    const onRetry = () => update(afterSend(facts, (attempt = { ...attempt, retried: true })));
    try {
      update(await insist(() => tryWrite(poll, attempt, earlier), onRetry));
    } catch (error) {
      writeFailed(attempt, error);
    }
    [freshFrom, lastSeen] = [performance.now() + STALE, ""];
    watcher.again(STALE + 50);
  }

  /** @type {(attempt: Attempt, error: unknown) => void} */
  function writeFailed(attempt, error) {
    if (isDenial(error) && token) {
      update({ attempt: attempt.retried ? { ...attempt, phase: "unknown" } : null });
      dropToken(token);
    } else if (error instanceof Refusal) {
      update(afterRefusal(facts, attempt, error.code));
    } else {
      update(afterSend(facts, { ...attempt, phase: "unknown" }));
    }
  }

  const watcher = watch(refresh, { fastest: 2000, slowest: 20_000, signal: stop.signal });
  return {
    edit: (/** @type {Partial<Answer>} */ change) => update(afterEdit(facts, change)),
    /** The voter has pressed the button with an answer that cannot be sent. */
    object: () => update({ pressed: true }),
    cast: (/** @type {Answer} */ { choices, name }) => write({ choices, name }),
    withdraw: () => write(null),
    calendarFile: () => call(token, "GET", `${path}/chosen.ics`, { read: (reply) => reply.blob() }),
  };
}
