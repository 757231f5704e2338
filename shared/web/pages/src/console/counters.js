// @ts-check
// The console's view of a group: its most visited counters, and the days of the whole site or of one counter.

import { serverNow } from "../common/api.js";
import { bar, el, fill, say } from "../common/dom.js";
import { groupsToOffer, may } from "./access.js";
import { lastDays } from "./calendar.js";
import { dailyChart } from "./chart.js";
import { groupPicker, readGroups } from "./groups.js";
import { PACE, livePanel, until } from "./requests.js";
import { snippets } from "./snippets.js";
import { words } from "./text.js";
import { button, empty, hint, linkTo, query, tabs, title } from "./widgets.js";

/** @import { Count, Day, View } from "./types.js" */
/** @typedef {{ group: string, counter: string, period: string, days: string }} Place As in the address. */

const PERIODS = { today: "Today", week: "Week", month: "Month", all: "All time" };
/** @type {Record<string, number>} */
const PERIOD_DAYS = { today: 1, week: 7, month: 30 };
const CHART_DAYS = ["7", "30", "90", "365"];
const TOP_SIZES = [10, 50, 200, 1000];
const GROUP_ITEM = "headcount-group";

/** @param {View} view */
export function countersView(view) {
  const body = el("div", { class: "stack" });
  const picker = groupPicker();
  let group = view.params.get("group") ?? sessionStorage.getItem(GROUP_ITEM) ?? "";

  /** @param {string[]} listed */
  function offer(listed, complete = true) {
    const groups = groupsToOffer(view.status, listed);
    group ||= groups[0] ?? "";
    picker.show(groups, group);
    if (group && !body.querySelector(".columns")) body.replaceChildren(groupColumns(view, group));
    if (group || !complete) return;
    const text = "A group appears here after its first visit. Name one to get its snippets.";
    body.replaceChildren(el("div", { class: "card" }, empty("No group yet", text)));
  }

  // A group that is known already is shown at once, and also if the list cannot be read.
  const lists = may(view.status.key, "listCounts");
  offer([], !lists);
  const read = () => readGroups(view);
  const listing = lists && livePanel(view, { body: el("div"), pace: PACE.costly, read, draw: offer });
  const head = el("div", { class: "view-head" }, title("Counters"), picker.node);
  return [head, body, el("div", { hidden: Boolean(group) }, listing && listing.nodes)];
}

/**
 * Keeps a part of the page drawn for the place, and starts it afresh when what it depends on changes. Its reads end
 * with it, so an old reply is never drawn under a new heading.
 * @param {View} view
 * @param {HTMLElement} node
 * @param {(view: View) => Node[]} build
 */
function redrawn(view, node, build) {
  let end = new AbortController();
  /** @type {string | undefined} */
  let drawnFor;
  return (/** @type {string} */ dependencies) => {
    if (dependencies === drawnFor) return;
    end.abort();
    [end, drawnFor] = [new AbortController(), dependencies];
    node.replaceChildren(...build(until(view, end.signal)));
  };
}

/** @type {(view: View, group: string) => HTMLElement} */
function groupColumns(view, group) {
  sessionStorage.setItem(GROUP_ITEM, group);
  /** @type {(name: string, values: string[]) => string | undefined} */
  const oneOf = (name, values) => values.find((value) => value === view.params.get(name));
  /** @type {Place} */
  const place = {
    group, counter: view.params.get("counter") ?? "",
    period: oneOf("period", Object.keys(PERIODS)) ?? "all", days: oneOf("days", CHART_DAYS) ?? "30",
  };
  const reads = may(view.status.key, "listCounts");
  const isPublic = view.status.counters?.public_groups.includes(group) ?? false;
  const [ranking, figures] = [el("div", { class: "stack" }), el("div", { class: "stack" })];
  const snippetCard = el("section", { id: "snippets", class: "card stack" });
  const heading = el("h2", { dir: "auto" });
  const toSite = button("‹ Whole site", () => go({ counter: "" }), { id: "to-site", class: "slim" });
  const length = el("select", { "aria-label": "Days shown", hidden: !reads },
    CHART_DAYS.map((days) => el("option", { value: days, selected: days === place.days }, `${days} days`)));
  length.addEventListener("change", () => go({ days: length.value }));

  const showRanking = redrawn(view, ranking, (own) => (reads ? topList(own, place) : []));
  const showFigures = redrawn(view, figures, (own) => (reads || place.counter
    ? figuresAndChart(own, { ...place }, reads)
    : [hint("This key reads one counter at a time. Enter its key above.")]));
  const showSnippets = redrawn(view, snippetCard, () => snippets(group, place.counter, isPublic));

  function show() {
    say(heading, place.counter || (reads ? "Whole site" : group));
    toSite.hidden = !place.counter || !reads;
    showRanking(place.period);
    showFigures(`${place.days} ${place.counter}`);
    showSnippets(place.counter);
    for (const link of ranking.querySelectorAll("a")) {
      link.ariaCurrent = link.dataset.key === place.counter ? "true" : null;
    }
  }

  /**
   * Moves within the view without making it anew, which keeps the list's length and the focus.
   * @param {Partial<Place>} change
   */
  function go(change) {
    Object.assign(place, change);
    history.pushState(null, "", linkTo({ view: "counters", ...place }));
    show();
  }

  ranking.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ counter: link.dataset.key });
    heading.scrollIntoView({ block: "nearest" });
  });
  show();
  return el("div", { class: reads ? "columns list-first" : "columns alone" },
    el("section", { id: "top", class: "card stack", hidden: !reads },
      el("div", { class: "spread" }, el("h2", {}, "Most visited"), hint("at the last flush")),
      tabs("Period", PERIODS, place.period, (period) => go({ period })), ranking),
    el("div", { class: "stack" },
      el("section", { id: "counter", class: "card stack" },
        el("div", { class: "card-head" }, heading, toSite, length), figures),
      snippetCard));
}

const groupPath = (/** @type {string} */ group) => `/v1/counters/${encodeURIComponent(group)}`;

/** Days end at midnight in the deployment's zone, which need not be the browser's. */
const zoneOf = (/** @type {View} */ view) => view.status.counters?.time_zone ?? "UTC";

/** @type {(view: View, place: Place) => Node[]} */
function topList(view, place) {
  const days = PERIOD_DAYS[place.period];
  const list = el("ol", { class: "top-list" });
  const nothing = days
    ? empty("No visits in this period", "Visits appear here at the next flush.")
    : empty("Nothing counted yet", "A counter appears here at the first flush after its first visit.");
  let size = 0;
  const more = button("Show more", () => {
    size = Math.min(size + 1, TOP_SIZES.length - 1);
    panel.again();
  }, { id: "show-more" });
  const panel = livePanel(view, {
    // A period's ranking reads every counter that was active in it.
    body: el("div", { class: "stack" }, list, nothing, more), pace: days ? PACE.costly : PACE.steady,
    read() {
      const range = days ? lastDays(days, serverNow(), zoneOf(view)) : {};
      return view.api("GET", `${groupPath(place.group)}/top?${query({ limit: TOP_SIZES[size], ...range })}`);
    },
    /** @param {{ counters: { key: string, total: number, visits?: number }[], next?: string }} page */
    draw({ counters, next }) {
      const visits = counters.map((entry) => entry.visits ?? entry.total);
      fill(list, counters.map(({ key }, i) => {
        const href = linkTo({ view: "counters", ...place, counter: key });
        return el("li", {}, el("a", { href, "data-key": key, "aria-current": key === place.counter && "true" },
          el("span", { class: "spread" }, el("bdi", {}, key), " ", el("strong", {}, words.number(visits[i]))),
          bar(visits[i], visits[0])));
      }));
      [list.hidden, nothing.hidden] = [!counters.length, counters.length > 0];
      more.hidden = !next || size === TOP_SIZES.length - 1;
    },
  });
  return panel.nodes;
}

/** @type {(view: View, place: Place, withDays: boolean) => Node[]} */
function figuresAndChart(view, { group, counter: key, days: length }, withDays) {
  const [path, zone] = [groupPath(group), zoneOf(view)];
  const stats = el("dl", { class: "stats" });
  const chart = dailyChart();
  const caption = el("span", {}, `${key ? "" : "As of the last flush. "}Days end at midnight, ${zone}`);
  const legend = el("p", { class: "legend" }, chart.legend, caption);

  /** @returns {Promise<Count>} */
  const readCount = async () =>
    (key ? (await view.api("GET", `${path}?${query({ key })}`)).counters[0] : view.api("GET", `${path}/totals`));

  /** @returns {Promise<Day[]>} */
  async function readDays() {
    const range = query({ key, ...lastDays(Number(length), serverNow(), zone) });
    return withDays ? (await view.api("GET", `${path}${key ? "" : "/totals"}/history?${range}`)).days : [];
  }

  return livePanel(view, {
    body: el("div", { class: "stack" }, stats, withDays ? [chart.node, legend] : []),
    pace: PACE.steady,
    read: () => Promise.all([readCount(), readDays()]),
    draw([{ total, today, pc, mobile, other }, days]) {
      const shown = { Total: total, Today: today, PC: pc, Mobile: mobile, ...(other && { Other: other }) };
      fill(stats, Object.entries(shown).map(([name, value]) =>
        el("div", {}, el("dt", {}, name), " ", el("dd", {}, words.number(value)), " ")));
      if (withDays) chart.show(days);
    },
  }).nodes;
}
