// @ts-check
// The script tag for other people's sites. It counts the page, and fills each [data-headcount] element. It sets no
// cookie. It may run several times in one page: once for each tag.

/** @import { Answer } from "./shared.js" */
import { pageKey } from "../common/pagekey.js";
import { followChoice, isOptedOut, optOut, watchChoice } from "./optout.js";
import { ask, isValid, query, read } from "./requests.js";
import { shared, warn } from "./shared.js";

// No key is empty or holds a control character, so these can stand for the whole site and for another site's page.
const SITE = "";
const ELSEWHERE = "\n";

/** @param {string} event @param {unknown} isPending */
const after = (event, isPending) => new Promise((go) => (isPending ? document.addEventListener(event, go) : go(0)));
const shown = after("prerenderingchange", /** @type {{prerendering?: boolean}} */ (document).prerendering);
const parsed = shown.then(() => after("DOMContentLoaded", document.readyState === "loading"));

/** @type {<Found extends HTMLElement>(selector: string) => NodeListOf<Found>} */
const all = (selector) => document.querySelectorAll(selector);

const canonicalLink = () => /** @type {HTMLLinkElement | undefined} */ (all("link[rel~=canonical]")[0]);

/** Resolves an address as a link does. Unlike new URL, it never throws. @param {string} href */
const resolve = (href) => Object.assign(document.createElement("a"), { href });

/** @param {{host: string}} address */
const siteOf = ({ host }) => host.replace(/^www\./, "");

/** Calls back after every change of the address that loads no page. @param {() => void} changed */
function watchAddress(changed) {
  // Only this event tells of a router that took history.pushState before the script loaded.
  const { navigation } = /** @type {{navigation?: EventTarget}} */ (window);
  navigation?.addEventListener?.("currententrychange", changed);
  for (const method of /** @type {const} */ (["pushState", "replaceState"])) {
    const original = history[method];
    history[method] = function (...args) {
      original.apply(this, args);
      changed();
    };
  }
  // This follows a change of the fragment too.
  addEventListener("popstate", changed);
}

/** @param {HTMLScriptElement} [script] */
async function start(script) {
  if (!script?.dataset.group) return warn("the script tag needs data-group");
  const { group, key: ownKey, spa, oncePer, count: counting, canonical = "false" } = script.dataset;
  const api = String(new URL(`v1/counters/${encodeURIComponent(group)}`, script.src));
  const counts = counting !== "false";
  const byLink = canonical !== "false";
  /** @param {string} address */
  const keyAt = (address) => pageKey(resolve(address), spa === "hash");
  const here = () => (byLink && canonicalLink()?.href) || location.href;
  // A link may stand after the tag.
  if (byLink) await parsed;

  /** The route that is showing, and the key that elements with none of their own show there. */
  let route = "";
  let page = "";
  /** The answers for this route, by key. @type {Map<string, Answer>} */
  let known;
  /** The keys whose figures each element shows or awaits. @type {WeakMap<HTMLElement, string[]>} */
  let assigned;

  const elements = () => [...all("[data-headcount]")].filter(({ dataset }) => (dataset.group || group) === group);

  /**
   * The keys that an element may mean: its data-key, and else the page that this links to.
   * @param {HTMLElement} element
   */
  function keysOf({ dataset: { key, scope } }) {
    if (scope === "site") return [SITE];
    if (!key) return [page];
    const site = /\/|\.html$/.test(key) && siteOf(resolve(key));
    if (!site) return [key];
    return [key, [location, resolve(here()), resolve("")].map(siteOf).includes(site) ? keyAt(key) : ELSEWHERE];
  }

  /** Puts the placeholder back in an element that shows another key's figure. @param {HTMLElement} element */
  function clear(element) {
    const filled = shared.filled.get(element);
    if (!filled || filled[0] === keysOf(element)[0]) return;
    shared.filled.delete(element);
    element.replaceChildren(...filled[1]);
  }

  /** Forgets every figure, and moves to the route that is showing. @param {string} [key] */
  function reset(key) {
    route = keyAt(here());
    page = key || ownKey || route;
    known = new Map();
    assigned = new WeakMap();
    elements().forEach(clear);
  }

  /** Fills the elements that are new, or whose key is. @returns {Answer} */
  async function fill() {
    await parsed;
    const due = elements().filter((element) => assigned.get(element)?.[0] !== keysOf(element)[0]);
    const missing = new Set(due.flatMap(keysOf).filter((key) => isValid(key) && !known.has(key)));
    if (missing.delete(SITE)) known.set(SITE, ask(`${api}/totals`));
    read(api, [...missing], known);
    await Promise.all(due.map(show));
  }

  /** @param {HTMLElement} element */
  async function show(element) {
    const keys = keysOf(element);
    assigned.set(element, keys);
    clear(element);
    if (!keys.some(isValid)) warn("a key is over 512 bytes or holds a control character");
    const answers = await Promise.all(keys.map((key) => known.get(key)));
    // The exact key wins if it has visits. If its read failed, that is unknown.
    const figures = answers[0]?.total === 0 || !isValid(keys[0]) ? answers.pop() : answers[0];
    const number = figures?.[element.dataset.headcount || "total"];
    // A slow reply must not overwrite that of a later route.
    if (typeof number !== "number" || assigned.get(element) !== keys) return;
    if (!shared.filled.has(element)) shared.filled.set(element, [keys[0], [...element.childNodes]]);
    element.textContent = number.toLocaleString();
  }

  /** The visits that any tag has sent from the page that is showing. */
  function sentFromHere() {
    if (keyAt(shared.address) !== route) shared.sent = new Map();
    shared.address = here();
    return shared.sent;
  }

  /** Counts the page, unless another tag has. @returns {Answer | undefined} */
  function count(sent = sentFromHere()) {
    followChoice();
    if (isOptedOut()) return;
    let url = `${api}/visits${query([page])}`;
    const id = url;
    // An iPad calls itself a Mac, but no Mac has a touch screen.
    if (/Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1) url += "&device=mobile";
    if (oncePer) url += `&once_per=${encodeURIComponent(oncePer)}`;
    const answer = sent.get(id) ?? shown.then(() => ask(url, "POST"));
    sent.set(id, answer);
    known.set(page, answer);
    return answer;
  }

  async function followRoute() {
    followChoice();
    if (route === keyAt(here())) return;
    reset();
    // By the reply, the app has replaced the old route's elements, which then cost no read.
    if (counts) await count();
    fill();
  }

  shared.tags.push({
    counts,
    async visit(key, sent) {
      reset(key);
      await count(sent);
      return fill();
    },
    refresh() {
      reset(route === keyAt(here()) ? page : "");
      return fill();
    },
  });

  reset();
  if (counts) count();
  fill();
  if (!spa) return;
  if (spa !== "hash" && spa !== "history") return warn('data-spa must be "history" or "hash"');
  watchAddress(followRoute);
  // An app draws a route's elements, and changes its canonical link, whenever its data arrives. In a browser without
  // the Navigation API, this is also the only sign of a router that watchAddress cannot see.
  new MutationObserver(() => (followRoute(), fill()))
    .observe(document, { childList: true, subtree: true, attributeFilter: ["data-key", "href"] });
}

/** A module has no currentScript, and runs once however many tags name it. */
async function startModules() {
  await parsed;
  /** @type {NodeListOf<HTMLScriptElement>} */
  const scripts = all('script[type=module][src*="/embed.js"][data-group]');
  await (scripts.length ? Promise.all([...scripts].map(start)) : start());
}

watchChoice();
const current = /** @type {HTMLScriptElement | null} */ (document.currentScript);
const started = current ? start(current) : startModules();

Object.assign(window, {
  headcount: {
    /** Counts a visit, by default to the page that is showing. @param {string} [key] */
    async visit(key) {
      // With no pause, the visit is to the address that was showing at the call.
      if (!shared.tags.length) await started;
      // A tag that only shows another group's figures stays out, unless all counting is done by hand.
      const counting = shared.tags.some((tag) => tag.counts);
      const sent = new Map();
      await Promise.all(shared.tags.map((tag) => (tag.counts || !counting ? tag.visit(key, sent) : tag.refresh())));
    },
    /** Reads every element's figure again, and counts nothing. */
    async refresh() {
      await started;
      await Promise.all(shared.tags.map((tag) => tag.refresh()));
    },
    optOut,
  },
});
