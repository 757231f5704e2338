// The console's view of a group: its most visited counters, and one of them in detail.

import { serverNow } from "../api.js";
import { dailyChart } from "./chart.js";
import { bar, el, fill, say } from "../dom.js";
import { snippets } from "./snippets.js";
import { ID_PATTERN, ID_RULE, empty, field, linkTo, livePanel, title, words } from "./widgets.js";

const DAY = 86_400_000;
const RANGES = [7, 30, 90, 365];
const TOP_SIZES = [10, 50, 200, 1000];
const GROUP_ITEM = "headcount-group";

export function countersView({ api, status, params, signal }) {
  const { public_groups: publicGroups, time_zone: zone } = status.counters;
  const group = params.get("group") ?? sessionStorage.getItem(GROUP_ITEM) ?? publicGroups[0];
  const head = el("div", { class: "view-head" }, title("Counters"), finder(group, publicGroups));
  if (!group) {
    return [head, el("div", { class: "card" }, empty("Name a group", "No group is public here. Enter the one that your backend counts visits in."))];
  }
  sessionStorage.setItem(GROUP_ITEM, group);

  const path = `/v1/counters/${encodeURIComponent(group)}`;
  const detailCard = el("section", { id: "counter", class: "card stack", hidden: true });
  const snippetCard = el("section", { id: "snippets", class: "card stack" });
  const list = el("ol", { class: "top-list" });
  const nothing = empty("Nothing counted yet", "A counter appears here at the first flush after its first visit.");
  const more = el("button", { type: "button", click: () => (size++, top.again()) }, "Show more");
  let selected, leaving, size = 0, counters = [];

  function select(key) {
    selected = key;
    snippetCard.replaceChildren(...snippets(group, key, publicGroups.includes(group)));
    if (!key) return;
    leaving?.abort();
    leaving = new AbortController();
    detailCard.hidden = false;
    detailCard.replaceChildren(...detail({ api, path, key, zone, signal: AbortSignal.any([signal, leaving.signal]) }));
  }

  // Choosing from the list keeps the list, and so its length and the focus.
  function choose(event) {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    select(new URLSearchParams(link.hash.slice(1)).get("counter"));
    drawList();
    detailCard.querySelector("h2").scrollIntoView({ block: "nearest" });
  }
  list.addEventListener("click", choose);

  const drawList = () => fill(list, counters.map(({ key, total }) => el("li", {},
    el("a", { href: linkTo({ view: "counters", group, counter: key }), "aria-current": key === selected && "true" },
      el("span", { class: "spread" }, el("bdi", {}, key), " ", el("strong", {}, words.number(total))),
      bar(total, counters[0].total)))));

  const top = livePanel({
    body: el("div", { class: "stack" }, list, nothing, more), fastest: 10_000, slowest: 60_000, signal,
    read: () => api("GET", `${path}/top?limit=${TOP_SIZES[size] ?? TOP_SIZES.at(-1)}`),
    draw(page) {
      counters = page.counters;
      if (!selected && counters.length) select(counters[0].key);
      nothing.hidden = !(list.hidden = !counters.length);
      more.hidden = !page.next || size >= TOP_SIZES.length - 1;
      drawList();
    },
  });
  select(params.get("counter"));
  return [head, el("div", { class: "columns list-first" },
    el("section", { id: "top", class: "card stack" },
      el("div", { class: "spread" }, el("h2", {}, "Most visited"), el("span", { class: "quiet small" }, "at the last flush")), top.nodes),
    el("div", { class: "stack" }, detailCard, snippetCard))];
}

function finder(group, publicGroups) {
  const groupInput = el("input", { name: "group", value: group, list: "groups", required: true, pattern: ID_PATTERN, title: ID_RULE, autocapitalize: "none", size: 10 });
  const keyInput = el("input", { name: "counter", placeholder: "Any key (optional)", autocapitalize: "none" });
  const submit = (event) => {
    event.preventDefault();
    location.hash = linkTo({ view: "counters", group: groupInput.value, counter: keyInput.value });
  };
  return el("form", { class: "finder", role: "search", submit },
    field("Group", groupInput),
    el("datalist", { id: "groups" }, publicGroups.map((value) => el("option", { value }, "public"))),
    field("Counter", keyInput),
    el("button", {}, "Show"));
}

/** The `length` days that end today in the deployment's zone, which need not be the browser's. */
function lastDays(length, timeZone) {
  const parts = new Intl.DateTimeFormat("en", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" }).formatToParts(serverNow());
  const to = ["year", "month", "day"].map((type) => parts.find((part) => part.type === type).value).join("-");
  return { from: new Date(Date.parse(to) - (length - 1) * DAY).toISOString().slice(0, 10), to };
}

let range = 30;

function detail({ api, path, key, zone, signal }) {
  const stats = el("dl", { class: "stats" });
  const chart = dailyChart();
  const caption = el("span");
  const panel = livePanel({
    body: el("div", { class: "stack" }, stats, chart.node, el("p", { class: "legend" }, chart.legend, caption)), fastest: 5000, slowest: 60_000, signal,
    read: () => Promise.all([
      api("GET", `${path}?${new URLSearchParams({ key })}`),
      api("GET", `${path}/history?${new URLSearchParams({ key, ...lastDays(range, zone) })}`),
    ]),
    draw([{ counters: [count] }, { days }]) {
      const figures = [["Total", count.total], ["Today", count.today], ["PC", count.pc], ["Mobile", count.mobile]];
      if (count.other) figures.push(["Other", count.other]);
      fill(stats, figures.map(([name, value]) => el("div", {}, el("dt", {}, name), " ", el("dd", {}, words.number(value)), " ")));
      chart.show(days);
      say(caption, `Days end at midnight, ${zone}`);
    },
  });
  const change = (event) => {
    range = Number(event.target.value);
    panel.again();
  };
  return [
    el("div", { class: "spread" },
      el("h2", { dir: "auto" }, key),
      el("select", { "aria-label": "Days shown", change }, RANGES.map((days) => el("option", { value: days, selected: days === range }, `${days} days`)))),
    ...panel.nodes,
  ];
}
