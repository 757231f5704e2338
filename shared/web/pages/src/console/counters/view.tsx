// The view of a group: its most visited counters, and the days of the whole site or of one counter.

import { useLayoutEffect, useState } from "preact/hooks";

import { serverNow } from "../../common/api.js";
import { pageKey } from "../../common/pagekey.js";
import { lastDays } from "../kit/calendar.ts";
import {
  Button, Card, Empty, Hint, ID_PATTERN, ID_RULE, Note, Panel, Select, Stats, Tabs, Title, VERBATIM, api, everyPage, go,
  goWithFields, groupsToOffer, here, kept, linkTo, may, oneOf, reaches, useLive, useStatus, words,
} from "../kit/index.ts";
import { Chart } from "./chart.tsx";
import { Snippets } from "./snippets.tsx";

const PERIODS = { today: "Today", week: "Week", month: "Month", all: "All time" };
const PERIOD_DAYS = { today: 1, week: 7, month: 30, all: 0 };
const CHART_DAYS: Record<string, string> = { 7: "7 days", 30: "30 days", 90: "90 days", 365: "365 days" };
const TOP_SIZES = [10, 50, 200, 1000];
const MAX_KEY_BYTES = 512;
// No group has this id.
const ANOTHER = "+";

type Place = { view: "counters"; group: string; counter: string; period: keyof typeof PERIODS; days: string };

/** Days end at midnight in the deployment's zone, which need not be the browser's. */
const useZone = () => useStatus().counters?.time_zone ?? "UTC";

export function CountersView() {
  const status = useStatus();
  const lists = may(status.key, "listCounts");
  const listed = useLive(async (signal) => {
    const pages = lists ? await everyPage((cursor) => api("GET /v1/counters", { limit: 1000, cursor, signal })) : [];
    return pages.flatMap((page) => page.groups.map(({ id }) => id));
  }, { pace: "costly" });
  const groups = groupsToOffer(status, listed.value ?? []);

  const { group: asked, counter = "", period, days } = here();
  // Each key has its own last group, and the address may still name that of whoever was signed in before.
  const lastGroup = `group-${status.key?.id ?? ""}`;
  const group = [asked, kept.get(lastGroup), ...groups].find((id) => id && reaches(status.key?.groups, id)) ?? "";
  useLayoutEffect(() => kept.set(lastGroup, group), [group]);
  const place: Place = {
    view: "counters", group, counter, period: oneOf(PERIODS, period) ?? "all", days: oneOf(CHART_DAYS, days) ?? "30",
  };

  const none = <Empty title="No group yet">A group appears after its first visit. Name one to get its snippets.</Empty>;
  return <>
    <div class="view-head"><Title>Counters</Title><Finder key={group} groups={groups} group={group} /></div>
    {asked && asked !== group && <Note tone="warn">This key lacks permission for the group “{asked}”.</Note>}
    {!group ? <div class="card"><Panel live={listed}>{() => none}</Panel></div> : (
      <div class={lists ? "columns list-first" : "columns alone"}>
        {lists && <Ranking key={group} place={place} />}
        <Counter place={place} lists={lists} />
      </div>
    )}
  </>;
}

function Finder({ groups, group }: { groups: string[]; group: string }) {
  const [chosen, setChosen] = useState(group || ANOTHER);
  const choose = (id: string) => ([ANOTHER, group].includes(id) ? setChosen(id) : go({ view: "counters", group: id }));
  return <form class="finder" role="search" onSubmit={goWithFields({ view: "counters", group })}>
    <label class="field">Group
      <select id="groups" value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
        {[...new Set([...groups, group])].filter(Boolean).sort().map((id) => <option value={id}>{id}</option>)}
        <option value={ANOTHER}>Another…</option>
      </select>
    </label>
    {chosen === ANOTHER && <label class="field">Its name
      <input name="group" required pattern={ID_PATTERN} title={ID_RULE} size={10} {...VERBATIM} />
    </label>}
    <label class="field">Counter <input name="counter" placeholder="Key or address" {...VERBATIM} /></label>
    <button>Show</button>
  </form>;
}

function Ranking({ place }: { place: Place }) {
  const { group, period } = place;
  const [days, zone] = [PERIOD_DAYS[period], useZone()];
  const [size, setSize] = useState(0);
  const [refreshes, setRefreshes] = useState(0);
  const live = useLive(
    (signal) => api("GET /v1/counters/{group}/top",
      { group, limit: TOP_SIZES[size], ...(days && lastDays(days, serverNow(), zone)), signal }),
    // A period's ranking reads every counter that was active in it.
    { subject: [group, period], revision: [size, refreshes], pace: days ? "costly" : "steady" });

  const age = live.readAt && <Button id="refresh" title="Read again" onClick={() => setRefreshes(refreshes + 1)}>
    read at {words.clock(live.readAt)} <span aria-hidden="true">↻</span>
  </Button>;
  // On a narrow screen the figures lie below the list.
  const revealCounter = () => document.querySelector("#counter h2")?.scrollIntoView({ block: "nearest" });
  const nothing = days ? "No visits in this period" : "Nothing counted yet";
  return <Card id="top" title="Most visited" tools={age}>
    <Tabs label="Period" names={PERIODS} value={period} onChange={(to) => go({ ...place, period: to })} />
    <Panel live={live}>{({ counters, next }) => {
      const visits = counters.map((entry) => entry.visits ?? entry.total);
      return !counters.length ? <Empty title={nothing}>Visits appear here at the next flush.</Empty> : <>
        <ol class="top-list" onClick={revealCounter}>
          {counters.map(({ key }, i) => <li key={key}>
            <a href={linkTo({ ...place, counter: key })} aria-current={key === place.counter}>
              <span class="spread"><bdi>{key}</bdi> <strong>{words.number(visits[i])}</strong></span>
              <span class="bar" aria-hidden="true" style={{ "--share": visits[i] / (visits[0] || 1) }} />
            </a>
          </li>)}
        </ol>
        {next && TOP_SIZES[size + 1] && <Button id="show-more" onClick={() => setSize(size + 1)}>Show more</Button>}
      </>;
    }}</Panel>
  </Card>;
}

/** The keys that a text may mean: itself, and if it is an address, those under which embed.js counts that page. */
function meanings(text: string) {
  // An address bar shows no scheme, and a path has no host.
  const address = text.trim().replace(/^\//, "https://site/").replace(/^[\w-]+(\.[\w-]+)+(:\d+)?\//, "https://site/");
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return [text];
  const keys = [text, pageKey(new URL(address), true), pageKey(new URL(address))];
  // An address may be longer than a key, and one bad key would fail the whole read.
  return keys.filter((key, i) => !keys.includes(key, i + 1) && (i === 2 || new Blob([key]).size <= MAX_KEY_BYTES));
}

function Counter({ place, lists }: { place: Place; lists: boolean }) {
  const { group, counter, days: length } = place;
  const zone = useZone();
  const live = useLive(async (signal) => {
    const range = { group, ...lastDays(Number(length), serverNow(), zone), signal };
    if (counter) {
      const { counters } = await api("GET /v1/counters/{group}", { group, key: meanings(counter), signal });
      const found = counters.find(({ total }) => total) ?? counters[counters.length - 1];
      return { ...found, ...(lists && (await api("GET /v1/counters/{group}/history", { ...range, key: found.key }))) };
    }
    const totals = () => api("GET /v1/counters/{group}/totals", { group, signal });
    return lists && { key: "", ...(await totals()), ...(await api("GET /v1/counters/{group}/totals/history", range)) };
  }, { subject: [group, counter, length], pace: "steady" });

  const key = live.value ? live.value.key : counter;
  const tools = lists && <>
    {counter && <a id="to-site" class="button slim" href={linkTo({ ...place, counter: "" })}>‹ Whole site</a>}
    <Select label="Days shown" names={CHART_DAYS} value={length} onChange={(days) => go({ ...place, days })} />
  </>;
  return <div class="stack">
    <Card id="counter" title={key || (lists ? "Whole site" : group)} tools={tools}>
      <Panel live={live}>{(read) => (!read ? <Hint>This key reads one counter at a time. Enter it above.</Hint> : <>
        {key !== counter && <Hint>This is the key under which the tag counts <bdi>{counter}</bdi></Hint>}
        <Stats Total={read.total} Today={read.today} PC={read.pc} Mobile={read.mobile}
          Other={read.other || undefined} />
        {read.days && <Chart days={read.days}>{!key && "As of the last flush. "}Days end at midnight, {zone}</Chart>}
      </>)}</Panel>
    </Card>
    <Snippets group={group} counter={key} />
  </div>;
}
