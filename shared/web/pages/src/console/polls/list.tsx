// The list of polls, and the search among them.

import { seats, statusPill } from "../../common/summary.js";
import {
  Empty, Panel, type Poll, Select, Shared, Title, VERBATIM, api, go, goWithFields, here, isID, linkTo, may, oneOf,
  useLive, useStatus, words,
} from "../kit/index.ts";
import { JOBS } from "./definition.ts";
import { jobOf } from "./facts.ts";

// Listing reads the seat blocks of every poll on the page.
const PAGE_SIZE = 20;
const SEARCHED_PER_PAGE = 200;

export function PollsView() {
  const { key } = useStatus();
  return <>
    <div class="view-head">
      <Title>Polls</Title>
      {may(key, "managePoll") && <a class="button primary" href="#view=new">New poll</a>}
    </div>
    {may(key, "listBallots") ? <List /> : <form class="card finder" onSubmit={goWithFields({ view: "poll" })}>
      <label class="field">This key cannot list polls. Enter an id <input name="id" required {...VERBATIM} /></label>
      <button class="primary">Open</button>
    </form>}
  </>;
}

/** The service finds polls by the start of their id. It has no index of titles, so each page is looked through. */
async function readPage(text: string, page: { status?: Poll["status"]; cursor?: string; signal: AbortSignal }) {
  const [byID, { polls, next }] = await Promise.all([
    isID(text) && !page.cursor ? api("GET /v1/polls", { ...page, prefix: text, limit: PAGE_SIZE }) : { polls: [] },
    api("GET /v1/polls", { ...page, limit: text ? SEARCHED_PER_PAGE : PAGE_SIZE }),
  ]);
  const plain = (words: string) => words.normalize("NFKC").toLowerCase();
  const found = [...byID.polls, ...polls.filter(({ id, title }) => plain(`${id}\n${title}`).includes(plain(text)))];
  return { polls: [...new Map(found.map((poll) => [poll.id, poll])).values()], next };
}

function List() {
  const { cursor, search = "", status: asked } = here();
  const status = oneOf(words.status, asked);
  const place = { view: "polls", search, status };
  const live = useLive((signal) => readPage(search.trim(), { status, cursor, signal }),
    { subject: [search, status, cursor], pace: search ? "costly" : "steady" });

  const nothing = (next?: string) => (cursor || search || status || next
    ? <Empty title="No poll matches">{next ? "The next page has more to look through." : "The list ends here."}</Empty>
    : <Empty title="No polls yet">Run a vote, a sign-up, a coupon drop, a sale or an appointment.</Empty>);
  return <section class="card stack">
    <form class="finder search" role="search" onSubmit={goWithFields(place)}>
      <input name="search" type="search" aria-label="Title or id" placeholder="Title or id" defaultValue={search} />
      <button>Search</button>
      <Select label="Status" names={{ "": "Any status", ...words.status }} value={status ?? ""}
        onChange={(to) => go({ ...place, status: to })} />
    </form>
    <Panel live={live}>{({ polls, next }) => <>
      {polls.length ? <ul class="poll-list">{polls.map(entry)}</ul> : nothing(next)}
      {(cursor || next) && <div class="actions">
        {cursor && <a class="button" href={linkTo(place)}>First page</a>}
        {next && <a class="button" href={linkTo({ ...place, cursor: next })}>Next page</a>}
      </div>}
    </>}</Panel>
  </section>;
}

const entry = (poll: Poll) => <li key={poll.id}><a href={linkTo({ view: "poll", id: poll.id })}>
  <span>
    <strong dir="auto">{poll.title}</strong> <span class="quiet small">{JOBS[jobOf(poll)].name} · {poll.id}</span>
  </span>
  <Shared nodes={statusPill(poll, words)} />
  <Shared class="taken" nodes={seats(poll, words)} />
</a></li>;
