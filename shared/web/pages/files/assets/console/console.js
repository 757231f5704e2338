// The console's frame: signing in, the flush lag, and which view the fragment names.

import { Refusal, call, watch } from "../api.js";
import { countersView } from "./counters.js";
import { createView } from "./create.js";
import { $, say } from "../dom.js";
import { pollView } from "./poll.js";
import { pollsView } from "./polls.js";
import { explain, words } from "./widgets.js";

const KEY_ITEM = "headcount-api-key";
// Flushes run every 30 seconds, so a visit this old has missed several.
const LATE_SECONDS = 120;
const views = new Map([["counters", countersView], ["polls", pollsView], ["poll", pollView], ["new", createView]]);

/** Set while signed in. */
let session;
let leaving = new AbortController();

async function signIn(key) {
  session?.end.abort();
  const end = new AbortController();
  const mine = (session = { end });
  mine.api = (method, path, options) => call(key, method, path, options).catch((error) => {
    if ([401, 403].includes(error.status) && session === mine) signOut("That is not this deployment's API key.");
    throw error;
  });
  try {
    mine.status = await mine.api("GET", "/v1/status");
  } catch (error) {
    if (session === mine) askForKey(explain(error));
    $("key").value = error instanceof Refusal ? "" : key;
    return;
  }
  if (session !== mine) return;
  sessionStorage.setItem(KEY_ITEM, key);
  showFrame(true);
  say($("version"), `Headcount ${mine.status.version}`);
  $("to-counters").hidden = !mine.status.counters;
  if (mine.status.counters) watchHealth(mine);
  route();
}

function signOut(reason) {
  sessionStorage.removeItem(KEY_ITEM);
  askForKey(reason);
}

function askForKey(reason) {
  session?.end.abort();
  session = null;
  leaving.abort();
  showFrame(false);
  say($("sign-in-error"), reason);
  document.title = "Sign in · Headcount";
  $("key").focus();
}

function showFrame(signedIn) {
  $("view").replaceChildren();
  $("key").value = "";
  $("loading").hidden = $("health").hidden = true;
  $("sign-in").hidden = signedIn;
  $("sections").hidden = $("sign-out").hidden = $("version").hidden = !signedIn;
}

function watchHealth({ api, status, end }) {
  let known = status;
  watch(async () => {
    const counters = (known ?? (await api("GET", "/v1/status").catch(() => null)))?.counters;
    known = null;
    if (end.signal.aborted) return;
    if (!counters) say($("health"), "Flush lag unknown", "warn");
    else if (!counters.cache_up) say($("health"), "Redis is down", "bad");
    else if (!counters.pending) say($("health"), "All visits stored", "good");
    else {
      const lag = Math.round(counters.flush_lag_seconds);
      say($("health"), `Flush lag ${words.number(lag)} s · ${words.number(counters.pending)} pending`, lag < LATE_SECONDS ? "good" : "warn");
    }
    return $("health").textContent;
  }, { fastest: 10_000, slowest: 60_000, signal: end.signal });
}

function route(event) {
  const params = new URLSearchParams(location.hash.slice(1));
  if (params.has("key")) {
    const key = params.get("key");
    params.delete("key");
    history.replaceState(null, "", location.pathname + (params.size ? `#${params}` : ""));
    return signIn(key);
  }
  if (!session?.status) return;
  let name = views.has(params.get("view")) ? params.get("view") : "counters";
  if (name === "counters" && !session.status.counters) name = "polls";
  $("to-counters").ariaCurrent = name === "counters" ? "page" : null;
  $("to-polls").ariaCurrent = name === "counters" ? null : "page";
  leaving.abort();
  leaving = new AbortController();
  $("view").replaceChildren(...views.get(name)({ api: session.api, status: session.status, params, signal: leaving.signal }));
  // Nothing loads when the view changes, so the focus tells a screen reader that it has.
  if (event) $("view").querySelector("h1").focus();
}

$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn($("key").value.trim());
});
$("sign-out").addEventListener("click", () => signOut());
addEventListener("hashchange", route);

if (new URLSearchParams(location.hash.slice(1)).has("key")) route();
else if (sessionStorage.getItem(KEY_ITEM)) signIn(sessionStorage.getItem(KEY_ITEM));
else askForKey();
