// @ts-check
// The script tag for other people's sites. It counts the page, and fills each [data-headcount] element. It sets no
// cookie, and stores nothing but the owner's opt-out. It may run several times in one page: once for each tag.

/** @typedef {Record<string, unknown>} Figures A counter's or a group's reply. */
/** @typedef {Promise<Figures | void>} Answer Figures on their way. A request that failed gives none. */

/**
 * @typedef {object} Tag
 * @property {boolean} counts
 * @property {(key: string | undefined, sent: Map<string, Answer>) => Answer} visit
 * @property {() => Answer} refresh
 */

/**
 * What the tags of one page share.
 * @typedef {object} Shared
 * @property {Tag[]} tags
 * @property {URL} address Where the browser was when the visits were sent.
 * @property {Map<string, Answer>} sent The visits, by URL without options, so that a second tag repeats none.
 */

const KEYS_PER_READ = 100;
// API Gateway takes 10 KB of URL and headers.
const QUERY_BYTES = 7000;
const KEY_BYTES = 512;
// No key is empty, so this one can stand for the whole site.
const SITE = "";

// A symbol, since an element with the id "headcount" would also appear as window.headcount.
const globals = /** @type {Record<symbol, Shared>} */ (/** @type {unknown} */ (window));
const shared = (globals[Symbol.for("headcount")] ??= { tags: [], address: new URL(location.href), sent: new Map() });

/** @param {{message: string}} error */
const warn = ({ message }) => console.warn(`Headcount: ${message}`);

/** @param {string} event @param {unknown} isPending */
const after = (event, isPending) => new Promise((go) => (isPending ? document.addEventListener(event, go) : go(0)));
const shown = after("prerenderingchange", "prerendering" in document && document.prerendering);
const parsed = shown.then(() => after("DOMContentLoaded", document.readyState === "loading"));

/**
 * Each run of escapes is decoded apart, so a stray % spoils nothing else.
 * @param {string} text
 */
const decode = (text) =>
  text.replace(/(%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run;
    }
  });

/**
 * The key under which an address is counted. `counters import --paths` has the same rule, in userfile.PageKey.
 * @param {URL | Location} address
 * @param {boolean} [withRoute] Whether the fragment names a route, as in /#/inbox.
 */
function pageKey({ pathname, hash }, withRoute) {
  const path = decode(pathname).replace(/\/(index\.html)?\/*$/, "") || "/";
  const route = withRoute && !/^#headcount=/.test(hash) ? decode(hash.split("?")[0]).replace(/\/+$/, "") : "";
  return /^#!?$/.test(route) ? path : path + route;
}

/** Follows #headcount=off and #headcount=on, and says whether this browser has opted out. */
function optedOut() {
  const choice = /^#headcount=(on|off)$/.exec(location.hash)?.[1];
  try {
    if (choice === "off") localStorage.setItem("headcount", choice);
    if (choice === "on") localStorage.removeItem("headcount");
    return localStorage.getItem("headcount") === "off";
  } catch {
    // The browser blocks storage, so the choice lasts for this page alone.
    return choice === "off";
  }
}

/**
 * With no header and no body, a request needs no preflight.
 * @param {string} url
 * @returns {Answer}
 */
const ask = (url, method = "GET") =>
  fetch(url, { method, credentials: "omit", keepalive: method === "POST" })
    .then(async (reply) => {
      const body = await reply.json();
      if (!reply.ok) throw Error(body.detail ?? reply.status);
      return body;
    })
    .catch(warn);

/**
 * Reads keys in as few requests as their limits allow, and puts each one's answer in known.
 * @param {string} api
 * @param {string[]} keys
 * @param {Map<string, Answer>} known
 */
function read(api, keys, known) {
  /** @param {string[]} batch */
  const query = (batch) => String(new URLSearchParams(batch.map((key) => ["key", key])));
  while (keys.length) {
    let size = Math.min(keys.length, KEYS_PER_READ);
    while (query(keys.slice(0, size)).length > QUERY_BYTES) size--;
    const batch = keys.splice(0, size);
    const reply = ask(`${api}?${query(batch)}`);
    batch.forEach((key, i) => known.set(key, reply.then((body) => /** @type {Figures[]} */ (body?.counters)?.[i])));
  }
}

/**
 * One bad key would fail its whole read.
 * @param {string} key
 */
const isValid = (key) => new Blob([key]).size <= KEY_BYTES && !/\p{Cc}/u.test(key);

/**
 * The keys that an element's data-key may mean: itself, and else the page that it links to.
 * @param {string} key
 * @param {boolean} withRoute
 */
function meanings(key, withRoute) {
  try {
    return /\/|\.html$/.test(key) ? [key, pageKey(new URL(key, document.baseURI), withRoute)] : [key];
  } catch {
    return [key];
  }
}

/** Calls back after every change of the address that loads no page. @param {() => void} changed */
function watchAddress(changed) {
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

/**
 * The visits that any tag has sent from the page that is showing.
 * @param {boolean} withRoute
 */
function sentFromHere(withRoute) {
  if (pageKey(shared.address, withRoute) !== pageKey(location, withRoute)) {
    shared.address = new URL(location.href);
    shared.sent = new Map();
  }
  return shared.sent;
}

/** @param {HTMLScriptElement} script */
function start({ src, dataset: options }) {
  if (!options.group) return warn(Error("the script tag needs data-group"));
  const api = String(new URL(`v1/counters/${encodeURIComponent(options.group)}`, src));
  const counts = options.count !== "false";
  const withRoute = options.spa === "hash";
  const currentRoute = () => pageKey(location, withRoute);

  /** The route that is showing, and the key that elements with none of their own show there. */
  let route = "";
  let page = "";
  /** The answers for this route, by key. @type {Map<string, Answer>} */
  let known = new Map();
  /** The keys whose figures each element shows or awaits. @type {WeakMap<HTMLElement, string[]>} */
  let assigned = new WeakMap();

  /** Forgets every figure, and moves to the route that is showing. @param {string} [key] */
  function reset(key) {
    route = currentRoute();
    page = key || options.key || route;
    known = new Map();
    assigned = new WeakMap();
  }

  /** @param {DOMStringMap} element */
  function keysOf({ key, scope }) {
    if (scope === "site") return [SITE];
    return key ? meanings(key, withRoute) : [page];
  }

  /** Fills the elements that are new, or whose key is. @returns {Answer} */
  async function fill() {
    await parsed;
    /** @type {Map<HTMLElement, string[]>} */
    const due = new Map();
    for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-headcount]"))) {
      if ((element.dataset.group || options.group) !== options.group) continue;
      const keys = keysOf(element.dataset);
      if (assigned.get(element)?.[0] === keys[0]) continue;
      assigned.set(element, keys);
      due.set(element, keys.filter(isValid));
      if (!keys.some(isValid)) warn(Error("a key is over 512 bytes or holds a control character"));
    }
    const missing = new Set([...due.values()].flat().filter((key) => !known.has(key)));
    if (missing.delete(SITE)) known.set(SITE, ask(`${api}/totals`));
    read(api, [...missing], known);
    await Promise.all([...due].map(([element, keys]) => show(element, keys)));
  }

  /** @param {HTMLElement} element @param {string[]} keys */
  async function show(element, keys) {
    const asked = assigned.get(element);
    const answers = await Promise.all(keys.map((key) => known.get(key)));
    // The exact key wins if it has visits. If its read failed, that is unknown.
    const figures = answers[answers[0]?.total === 0 ? answers.length - 1 : 0];
    const number = figures?.[element.dataset.headcount || "total"];
    // A slow reply must not overwrite that of a later route.
    if (typeof number === "number" && assigned.get(element) === asked) element.textContent = number.toLocaleString();
  }

  /** Counts the page, unless another tag has. @param {Map<string, Answer>} sent @returns {Answer | undefined} */
  function count(sent) {
    if (optedOut()) return;
    let url = `${api}/visits?${new URLSearchParams({ key: page })}`;
    const id = url;
    // An iPad calls itself a Mac, but no Mac has a touch screen.
    if (/Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1) url += "&device=mobile";
    if (options.oncePer) url += `&once_per=${encodeURIComponent(options.oncePer)}`;
    const answer = sent.get(id) ?? shown.then(() => ask(url, "POST"));
    sent.set(id, answer);
    known.set(page, answer);
    return answer;
  }

  shared.tags.push({
    counts,
    async visit(key, sent) {
      reset(key);
      await count(sent);
      return fill();
    },
    refresh() {
      reset(route === currentRoute() ? page : "");
      return fill();
    },
  });

  reset();
  if (counts) count(sentFromHere(withRoute));
  fill();
  if (!options.spa) return;
  if (!withRoute && options.spa !== "history") return warn(Error('data-spa must be "history" or "hash"'));
  watchAddress(async () => {
    if (route === currentRoute()) return;
    reset();
    // By the reply, the app has replaced the old route's elements, which then cost no read.
    if (counts) await count(sentFromHere(withRoute));
    fill();
  });
  // An app draws a route's elements whenever its data arrives.
  new MutationObserver(fill).observe(document, { childList: true, subtree: true, attributeFilter: ["data-key"] });
}

/** A module has no currentScript, and runs once however many tags name it. */
async function startModules() {
  await parsed;
  /** @type {NodeListOf<HTMLScriptElement>} */
  const scripts = document.querySelectorAll('script[type=module][src*="/embed.js"][data-group]');
  if (!scripts.length) warn(Error("the script tag needs data-group"));
  scripts.forEach(start);
}

optedOut();
addEventListener("hashchange", optedOut);
const current = /** @type {HTMLScriptElement | null} */ (document.currentScript);
const started = current ? start(current) : startModules();

Object.assign(window, {
  headcount: {
    /** Counts a visit, by default to the page that is showing. @param {string} [key] */
    async visit(key) {
      if (started) await started;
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
  },
});
