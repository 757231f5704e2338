// @ts-check
// The console's frame: signing in, the header, and which view the fragment names.

import { Refusal } from "../common/api.js";
import { $, el, fill, say } from "../common/dom.js";
import { sections } from "./access.js";
import { countersView } from "./counters.js";
import { eraseView } from "./erase.js";
import { health } from "./health.js";
import { keysView } from "./keys.js";
import { pollView } from "./poll.js";
import { createView, editView } from "./pollform.js";
import { pollsView } from "./polls.js";
import { explain } from "./refusals.js";
import { openSession } from "./session.js";
import { empty, linkTo, note, title } from "./widgets.js";

/** @import { Status, View } from "./types.js" */

const KEY_ITEM = "headcount-api-key";
const WRONG_KEY = "That is not this deployment's API key, or it has been revoked.";
/** @type {Record<string, string>} */
const SECTION_NAMES = { counters: "Counters", polls: "Polls", keys: "Keys", erase: "Erase" };
/**
 * Each view, with the section that it belongs to.
 * @type {Map<string, [string, (view: View) => Node[]]>}
 */
const VIEWS = new Map([
  ["counters", ["counters", countersView]],
  ["polls", ["polls", pollsView]],
  ["poll", ["polls", pollView]],
  ["new", ["polls", createView]],
  ["edit", ["polls", editView]],
  ["keys", ["keys", keysView]],
  ["erase", ["erase", eraseView]],
]);

const keyField = /** @type {HTMLInputElement} */ ($("key"));
/** @type {Awaited<ReturnType<typeof openSession>> | undefined} */
let session;
let signedIn = new AbortController();
let inView = new AbortController();

function leaveView() {
  inView.abort();
  document.querySelector("dialog")?.close();
}

/** Ends the session and its view, and with them every read and every retry. */
function leave() {
  signedIn.abort();
  leaveView();
  session = undefined;
  for (const id of ["view", "health", "alerts"]) $(id).replaceChildren();
}

/** @param {string} key */
async function signIn(key) {
  leave();
  const { signal } = (signedIn = new AbortController());
  try {
    const opened = await openSession(key, { signal, onStatus: showHealth, onKeyRefused: refuseKey });
    if (signal.aborted) return;
    session = opened;
  } catch (failure) {
    if (signal.aborted) return;
    if (failure instanceof Refusal && [401, 403].includes(failure.status)) refuseKey();
    else askForKey(explain(failure), key);
    return;
  }
  sessionStorage.setItem(KEY_ITEM, key);
  const { version, key: scoped } = session.status;
  say($("version"), `Headcount ${version}${scoped ? ` · signed in with the key “${scoped.name}”` : ""}`);
  showFrame();
  showView();
}

/** Half-filled forms stay, for when a good key has been entered. */
function refuseKey() {
  sessionStorage.removeItem(KEY_ITEM);
  askForKey(WRONG_KEY);
}

function askForKey(reason = "", key = "") {
  leave();
  showFrame();
  say($("sign-in-error"), reason);
  document.title = "Sign in · Headcount";
  keyField.value = key;
  keyField.focus();
}

function showFrame() {
  keyField.value = "";
  $("loading").hidden = true;
  $("sign-in").hidden = Boolean(session);
  for (const id of ["sections", "sign-out", "version"]) $(id).hidden = !session;
}

/** @param {Status | null} status */
function showHealth(status) {
  const { pills, alerts } = health(status);
  fill($("health"), pills.map(({ text, tone }) => el("span", { class: "pill", "data-tone": tone }, text)));
  fill($("alerts"), alerts.map(({ text, tone }) => note(tone, text)));
}

const fragment = () => new URLSearchParams(location.hash.slice(1));

function showView() {
  if (!session) return;
  const { api, status, events } = session;
  const [params, offered] = [fragment(), sections(status)];
  const asked = VIEWS.get(params.get("view") ?? "");
  const [section, build] = (asked && offered.includes(asked[0]) ? asked : VIEWS.get(offered[0])) ?? ["", nothingToShow];
  fill($("sections"), offered.map((name) =>
    el("a", { id: `to-${name}`, href: linkTo({ view: name }), "aria-current": name === section && "page" },
      SECTION_NAMES[name])));
  leaveView();
  const { signal } = (inView = new AbortController());
  $("view").replaceChildren(...build({ api, status, params, signal, events }));
}

const nothingToShow = () => [
  title("Nothing to show"),
  empty("This key is for counters", "The deployment has only polls. Sign in with another key."),
];

/** Signs in with a key that the fragment brings, and takes it out of the address. */
function takeKeyFromAddress() {
  const params = fragment();
  const key = params.get("key");
  if (key === null) return false;
  params.delete("key");
  history.replaceState(null, "", location.pathname + (params.size ? `#${params}` : ""));
  signIn(key);
  return true;
}

$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(keyField.value.trim());
});
$("sign-out").addEventListener("click", () => {
  askForKey();
  for (const item of Object.keys(sessionStorage)) if (item.startsWith("headcount-")) sessionStorage.removeItem(item);
});
addEventListener("hashchange", () => {
  say($("notice"), "");
  if (takeKeyFromAddress()) return;
  showView();
  // Nothing loads when the view changes, so the focus tells a screen reader that it has.
  $("view").querySelector("h1")?.focus();
});

if (!takeKeyFromAddress()) {
  const kept = sessionStorage.getItem(KEY_ITEM);
  if (kept) signIn(kept);
  else askForKey();
}
