// Who is in a poll: those seated, held and waiting, and what became of one voter.

import { useState } from "preact/hooks";

import {
  Act, type Ballot, Button, Card, Download, EXACT_IDS, Form, Hint, Note, Panel, type Poll, Region, Row, Select, Tabs,
  VoterField, api, count, dotted, may, unless, useForm, useLive, useStatus, words,
} from "../kit/index.ts";

const PAGE_SIZE = 25;

/** When these change, somebody has come, gone or been confirmed. */
const figuresOf = (poll: Poll) => [poll.taken, poll.held, poll.waiting, poll.codes_owed].join();

export function People({ poll }: { poll: Poll }) {
  const [{ id }, holds, waits] = [poll, Boolean(poll.hold_seconds), Boolean(poll.waitlist)];
  /** Which list is shown, and the cursor of each page up to the one on screen. */
  const [place, setPlace] = useState({ state: "seated" as "seated" | "held" | "waiting", option: "", cursors: [""] });
  const { state, option, cursors } = place;
  const live = useLive((signal) => {
    const page = { id, limit: PAGE_SIZE, cursor: cursors.at(-1), signal };
    if (state === "waiting") return api("GET /v1/polls/{id}/waitlist", page);
    return api("GET /v1/polls/{id}/ballots", { ...page, option, state: holds ? state : undefined });
  }, { subject: [state, option], revision: [figuresOf(poll), cursors], pace: "steady" });

  const show = (change: Partial<typeof place>) => setPlace({ ...place, cursors: [""], ...change });
  const turn = (label: string, to?: false | string[]) =>
    <Button name={label} aria-disabled={!to} onClick={() => to && show({ cursors: to })}>{label}</Button>;
  const lists = { seated: holds ? "Confirmed" : "Seated", held: holds && "Held", waiting: waits && "Waiting" };
  // An id may be a number, which an object would sort first.
  const options = [{ id: "", label: "Every option" }, ...(poll.options ?? [])]
    .map(({ id, label }) => [`=${id}`, label ?? id]);
  const download = <Download id={id} file="ballots.csv">Download ballots</Download>;
  return <Card id="ballots" title="Participants" tools={download}>
    <div class="filters">
      {(holds || waits) && <Tabs label="List" names={lists} value={state} onChange={(to) => show({ state: to })} />}
      {poll.options && state !== "waiting" && <Select label="Option" names={Object.fromEntries(options)}
        value={`=${option}`} onChange={(to) => show({ option: to.slice(1) })} />}
    </div>
    <Panel live={live}>{({ ballots, next }) => <>
      {ballots.length
        ? <ol class="rows">{ballots.map((ballot) => <BallotRow key={ballot.id} poll={poll} ballot={ballot} />)}</ol>
        : <Hint>{next || cursors[1] ? "Nobody on this page." : "Nobody yet."}</Hint>}
      {(next || cursors[1]) && <div class="actions">
        {turn("Previous", cursors.length > 1 && cursors.slice(0, -1))}
        {turn("Next", next ? [...new Set([...cursors, next])] : false)}
      </div>}
    </>}</Panel>
  </Card>;
}

function BallotRow({ poll, ballot, verdict }: { poll: Poll; ballot: Ballot; verdict?: string }) {
  const { key } = useStatus();
  const { voter, name, position, state, choices, seats, code, expires_at: expiresAt } = ballot;
  const chosen = poll.schedule
    ? count(choices.length, "slot")
    : choices.map((id) => poll.options?.find((option) => option.id === id)?.label ?? id).join(", ");
  const time = expiresAt ? `Held until ${words.deadline(expiresAt)}` : words.moment(ballot.cast_at);
  const heading = <>
    {position && <span class="pill" title="Place in line">{words.number(position)}</span>}{" "}
    <strong><bdi>{name ?? voter ?? "Erased voter"}</bdi></strong>{" "}
    {name && <bdi class="quiet small">{voter}</bdi>} {verdict}
  </>;
  const loss = state === "waiting" ? "They lose their place in line" : "Their seats go to whoever is next";
  const own = { id: poll.id, voter: voter ?? "", receipt: ballot.id };
  return <Row name={heading} details={dotted(seats && count(seats, "seat"), chosen, code && `Code ${code}`, time)}>
    {voter && may(key, "settleBallots") && <>
      {state === "held" && <Act class="slim" label="Confirm" subject={voter} done={`Confirmed ${voter}.`}
        effect="The hold ends, and the seats are theirs to keep."
        request={(signal) => api("POST /v1/polls/{id}/confirmations", { ...own, signal })} />}
      <Act class="slim" label="Release" subject={voter} done={`Released ${voter}.`}
        effect={`${loss}. They may come again.`}
        request={(signal) => api("POST /v1/polls/{id}/releases", { ...own, signal })} />
    </>}
    {voter && may(key, "managePoll") && <Act class="slim danger" label="Revoke" subject={voter}
      done={`Revoked ${voter}.`} effect={`${loss}, and they are barred until you lift the bar.`}
      request={(signal) => api("POST /v1/polls/{id}/revocations", { id: poll.id, voter, signal })} />}
  </Row>;
}

const OUTCOMES: Record<string, string> = {
  seated: "has a seat.",
  held: "has a hold, which is not confirmed yet.",
  waiting: "is on the waiting list.",
  withdrawn: "withdrew.",
  released: "was released, and may come again.",
  expired: "had a hold that expired, and may come again.",
  revoked: "was revoked, and is barred.",
  erased: "was erased, and is barred.",
  poll_full: "was refused: the poll was full.",
  option_full: "was refused: the option was full.",
  not_enough_seats: "was refused: too few seats were left.",
  poll_closed: "was refused: the poll had closed.",
};

export function Lookup({ poll }: { poll: Poll }) {
  const form = useForm();
  // Each look is a new object, so looking again reads again.
  const [asked, ask] = useState<{ voter: string }>();
  return <Card id="lookup" title="Look up a voter">
    <Form id="find-voter" form={form} submit="Look up" send={async () => ask({ voter: form.values.voter.trim() })}>
      <VoterField />
    </Form>
    {asked && <div id="attempt" class="stack" role="status">
      <Region key={asked.voter} head={<Verdict poll={poll} asked={asked} />} />
    </div>}
  </Card>;
}

/** What is so of one voter. It is read again as any panel is, so it follows whatever is done to them. */
function Verdict({ poll, asked }: { poll: Poll; asked: { voter: string } }) {
  const [{ id }, { voter }, { key }] = [poll, asked, useStatus()];
  const live = useLive((signal) => Promise.all([
    api("GET /v1/polls/{id}/attempt", { id, voter, signal }).catch(unless("attempt_not_found")),
    api("GET /v1/polls/{id}/ballot", { id, voter, signal }).catch(unless("ballot_not_found")),
  ]), { revision: [asked, figuresOf(poll)], pace: "steady" });

  const unrecorded = !poll.record_refusals && "It does not record refusals. ";
  return <Panel live={live}>{([attempt, ballot]) => {
    const outcome = ballot?.state ?? attempt?.outcome;
    if (!outcome) return <Note tone="warn">This poll knows no “<bdi>{voter}</bdi>”. {unrecorded}{EXACT_IDS}</Note>;
    const verdict = OUTCOMES[outcome] ?? `was refused (${outcome}).`;
    const arrival = attempt?.arrived_at && `Arrived ${words.moment(attempt.arrived_at)}`;
    return <ol class="rows note">{ballot ? <BallotRow poll={poll} ballot={ballot} verdict={verdict} /> : (
      <Row name={<><strong><bdi>{voter}</bdi></strong> {verdict}</>} details={arrival}>
        {may(key, "managePoll") && ["revoked", "erased"].includes(outcome) &&
          <Act id="unbar" class="slim" label="Lift the bar" done={`${voter} may take part again.`}
            request={(signal) => api("DELETE /v1/polls/{id}/revocations", { id, voter, signal })} />}
      </Row>
    )}</ol>;
  }}</Panel>;
}
