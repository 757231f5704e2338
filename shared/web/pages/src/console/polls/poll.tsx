// The view of one poll. It reads the poll, and shows the cards that suit it and the key.

import { useLayoutEffect, useMemo } from "preact/hooks";

import { slotGrid } from "../../common/grid.js";
import { labels, seats, tally } from "../../common/summary.js";
import {
  Act, Card, Panel, type Poll, PollContext, Region, Shared, type Sign, Stats, Title, api, count, dotted, go, here,
  linkTo, may, useLive, useStatus, words,
} from "../kit/index.ts";
import { CodeWarnings, Codes } from "./codes.tsx";
import { JOBS } from "./definition.ts";
import { isClosedByHand, jobOf } from "./facts.ts";
import { Lookup, People } from "./people.tsx";
import { Invite, Share } from "./share.tsx";
import { Times } from "./times.tsx";

export function PollView() {
  const { id = "" } = here();
  const { key } = useStatus();
  const live = useLive((signal) => api("GET /v1/polls/{id}", { id, signal }), { pace: "quick" });
  const [shown, manages] = [live.value, may(key, "managePoll")];
  const job = shown ? JOBS[jobOf(shown)].name : "";
  const kind = { vote: job, signup: job, booking: job, appointment: job };
  const head = <div class="view-head poll-head">
    <div>
      <a class="back" href="#view=polls">‹ All polls</a>
      {shown && <Shared class="labels" nodes={labels(shown, { ...words, kind })} />}
      <Title>{shown?.title ?? (id || "Poll")}</Title>
    </div>
    {shown && manages && <Manage poll={shown} />}
  </div>;
  return <PollContext.Provider value={shown}><Region head={head}>
    <Panel live={live}>{(poll) => <>
      <CodeWarnings poll={poll} />
      {/* A poll that was deleted and made again gets new cards. */}
      <div class="columns" key={poll.created_at}>
        <div class="stack">
          <Tally poll={poll} />
          {may(key, "listBallots") && <><People poll={poll} /><Lookup poll={poll} /></>}
          <Settings poll={poll} />
        </div>
        <div class="stack">
          {poll.schedule && <Times poll={poll} />}
          {manages && poll.codes && <Codes poll={poll} />}
          {poll.public && <Share poll={poll} />}
          {manages && <Invite poll={poll} />}
        </div>
      </div>
    </>}</Panel>
  </Region></PollContext.Provider>;
}

function reopened({ status, closed_at: ended }: Poll): Sign {
  if (!ended) return { tone: "good", text: "The poll is reopened." };
  const cause = status === "closed" ? "its closing time has passed" : "every seat is taken";
  return { tone: "warn", text: `The close is undone, but ${cause}. Edit the poll to let voters in.` };
}

function Manage({ poll }: { poll: Poll }) {
  const { id, chosen } = poll;
  return <div id="manage" class="actions">
    <a id="edit-poll" class="button" href={linkTo({ view: "edit", id })}>Edit</a>
    {(chosen || isClosedByHand(poll)) && <Act id="reopen" label="Reopen" subject={`“${id}”`} done={reopened}
      effect={`Voters can take part and change their ballots again.${chosen ? " The chosen time is cleared." : ""}`}
      request={(signal) => api("POST /v1/polls/{id}/reopen", { id, signal })} />}
    {poll.status !== "closed" && <Act id="close" class="danger" label="Close poll" done="The poll is closed."
      effect="No ballot can be added or changed until you reopen it. Seats that are free go to those who wait."
      request={(signal) => api("POST /v1/polls/{id}/close", { id, signal })} />}
    <Act id="delete" class="danger" label="Delete" subject={`“${id}”`} done={() => go({ view: "polls" })}
      effect="Its ballots, waiting list and codes go with it, and cannot be brought back."
      request={(signal) => api("DELETE /v1/polls/{id}", { id, signal })} />
  </div>;
}

function Tally({ poll }: { poll: Poll }) {
  const { held = 0, taken, waiting, waitlist, options, slots } = poll;
  const grid = useMemo(() => slots && slotGrid(poll, words), [slots?.length]);
  useLayoutEffect(() => grid?.show(poll, { chosen: new Set(), editable: false }), [poll]);
  return <section id="tally" class="card stack">
    {poll.description && <p class="about" dir="auto">{poll.description}</p>}
    <Shared class="seats" nodes={seats(poll, words)} />
    {poll.hold_seconds && <Stats Confirmed={taken - held} Held={held} Waiting={waitlist ? waiting : undefined} />}
    {options && <div class="options">
      {options.map((option) =>
        <div class="option"><Shared class="option-text" nodes={tally(poll, option, words)} /></div>)}
    </div>}
    {grid && <div ref={(host) => void (host?.firstChild === grid.node || host?.replaceChildren(grid.node))} />}
  </section>;
}

function Settings({ poll }: { poll: Poll }) {
  const { schedule, hold_seconds: hold = 0, max_seats: party = 1 } = poll;
  const guests = `Anyone with the link, up to ${count(poll.guests_per_address ?? 50, "guest")} from one address`;
  const closing = poll.waitlist || hold ? "Seated voters cannot change or withdraw" : "The last seat ends the poll";
  const facts = Object.entries({
    Id: <code>{poll.id}</code>,
    Seats: dotted(words.number(poll.capacity), party > 1 && `up to ${party} on a ballot`),
    Hold: hold && (hold % 60 ? count(hold, "second") : count(hold / 60, "minute")),
    "Waiting list": poll.waitlist && `Up to ${words.number(poll.waitlist)}`,
    Voters: poll.guests ? guests : "Those with a personal link",
    Results: poll.public ? "Public" : "For voters only",
    "When full": poll.when_full === "close" ? closing : "The poll stays open",
    Choices: poll.options && `Up to ${poll.max_choices}`,
    Days: schedule && `${schedule.from} to ${schedule.to}`,
    Hours: schedule && `${schedule.day_start}–${schedule.day_end} (${schedule.time_zone})`,
    Meeting: schedule?.duration_minutes && count(schedule.duration_minutes, "minute"),
    Opens: poll.opens_at && words.moment(poll.opens_at),
    Closes: poll.closes_at && words.moment(poll.closes_at),
    Rules: dotted(poll.final && "Ballots are final", poll.codes && "Codes", poll.show_names && "Names are shown",
      poll.record_refusals && "Refusals are recorded", poll.notify && "Events go to the webhook"),
    Created: words.moment(poll.created_at),
  }).filter(([, value]) => value);
  return <Card id="settings" title="Settings">
    <dl class="facts">{facts.map(([name, value]) => <><dt>{name}</dt><dd>{value}</dd></>)}</dl>
  </Card>;
}
