// @ts-check
// One voter's requests to one poll, and the token that they carry.

/** @import { BestTime, Poll } from "../common/types.js" */
/** @import { Attempt, Entry } from "./facts.js" */
import { Refusal, call, serverNow, serviceURL } from "../common/api.js";
import { NEVER_CAME } from "./facts.js";
import { stored } from "./storage.js";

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

/** A proxy that compresses a reply marks its tag as weak, and If-Match takes no weak tag. @param {Headers} headers */
const tagOf = (headers) => headers.get("ETag")?.replace(/^W\//, "") ?? null;

/** @type {(reply: Response) => Promise<Entry>} */
const entryOf = async (reply) => (reply.status === 204
  ? { ballot: null, tag: tagOf(reply.headers), ended: "withdrawn" }
  : { ballot: await reply.json(), tag: tagOf(reply.headers), ended: undefined });

/**
 * @param {string} path The poll's.
 * @param {string | null} linkToken The token in the page's address. Without one, the voter may be a guest.
 */
export function pollRequests(path, linkToken) {
  /** @type {ReturnType<typeof stored<string>>} */
  const guestToken = stored("localStorage", `headcount guest ${serviceURL(path)}`);
  let token = linkToken;
  let refusedToken = "";

  /** Takes the guest token that this browser has, which another tab may only just have got. */
  function recallGuest() {
    const kept = token || linkToken ? null : guestToken.get();
    if (kept && kept !== refusedToken) token = kept;
    return Boolean(kept && token);
  }

  /** @returns {Promise<Entry>} */
  async function entry() {
    if (!token) return { ballot: null, tag: NEVER_CAME, ended: undefined };
    try {
      return await call(token, "GET", `${path}/ballot`, { read: entryOf });
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "ballot_not_found")) throw error;
      return { ballot: null, tag: tagOf(error.headers), ended: error.state };
    }
  }

  return {
    recallGuest,
    entry,
    hasToken: () => Boolean(token),

    /** Gets a guest token unless there is a token, and says whether the browser has refused to keep it. */
    async becomeGuest() {
      recallGuest();
      if (token) return false;
      /** @type {{token: string}} */
      const issued = await call(null, "POST", `${path}/guests`);
      recallGuest();
      if (token) return false;
      token = issued.token;
      return !guestToken.set(token);
    },

    /** Goes on without a token that the service has turned down, and says what was wrong with it. */
    dropToken() {
      [token, refusedToken] = [null, token ?? ""];
      return hasExpired(refusedToken) ? "expired" : "wrongLink";
    },

    /** @returns {Promise<Poll>} */
    poll: () => call(token, "GET", path),
    /** @returns {Promise<{times: BestTime[]}>} */
    bestTimes: () => call(token, "GET", `${path}/best-times`),
    calendarFile: () => call(token, "GET", `${path}/chosen.ics`, { read: (reply) => reply.blob() }),

    /**
     * One try at a write. It names the entry that the voter saw, so however late it comes, it undoes no later act.
     * @param {Attempt} attempt
     * @param {object | null} body Null withdraws.
     */
    async store({ before }, body) {
      const options = { headers: { "If-Match": before.tag ?? NEVER_CAME }, read: entryOf };
      if (body) return call(token, "PUT", `${path}/ballot`, { ...options, body });
      const left = await call(token, "DELETE", `${path}/ballot`, options);
      // The reply is the same if the ballot had ended in another way, and only a read tells.
      return entry().catch(() => left);
    },
  };
}
