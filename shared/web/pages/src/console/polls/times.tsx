// An appointment's best times, and choosing the one on which it is settled.

import { useMemo, useState } from "preact/hooks";

import { meeting } from "../../common/summary.js";
import {
  Act, Card, Download, Hint, Panel, type Poll, Row, type Schemas, Select, Shared, api, may, useLive, useStatus, words,
} from "../kit/index.ts";
import { fittingStarts } from "./facts.ts";

const NAMES_SHOWN = 8;

/** With the offset, since on the day of a clock change a time alone can name two instants. */
const startName = (start: string) => `${words.day(start)}, ${words.clock(start)} ${words.offset(start)}`;

const Choose = ({ id, start }: { id: string; start: string }) =>
  <Act class="slim" label="Choose" subject={startName(start)}
    effect="Voters will see this time, and the poll closes if it is open. You can choose again later."
    request={(signal) => api("PUT /v1/polls/{id}/chosen", { id, body: { start }, signal })} />;

export function Times({ poll }: { poll: Poll }) {
  const { id, chosen, taken, slots } = poll;
  const manages = may(useStatus().key, "managePoll");
  // There may be thousands of slots, so they are listed only when somebody looks.
  const [looking, setLooking] = useState(false);
  const starts = useMemo(() => (looking ? fittingStarts(poll) : []).map((start) => [start, startName(start)]),
    [looking, slots?.length]);
  const [other = starts[0]?.[0], setOther] = useState<string>();
  const live = useLive(async (signal) => {
    const { times } = await api("GET /v1/polls/{id}/best-times", { id, signal });
    return times.filter(({ available }) => available > 0);
  }, { revision: [slots?.map(({ available }) => available).join()], pace: "steady" });

  function row(time: Schemas["BestTime"]) {
    const { start, available } = time;
    const people = (time.names?.length ? time.names : (time.voters ?? [])).slice(0, NAMES_SHOWN);
    const who = people.length > 0 && <bdi>{words.names(people, available)}</bdi>;
    const share = words.outOf(available, Math.max(available, taken));
    return <Row key={start} name={<Shared nodes={meeting(time, words)} />} details={who}>
      <span class="pill" data-status={available >= taken && "open"}>{share}</span>{" "}
      {manages && <Choose id={id} start={start} />}
    </Row>;
  }

  return <Card id="best" title="Best times">
    {chosen && <div id="chosen" class="note actions" data-tone="good">
      <Shared class="grow" nodes={["Chosen: ", meeting(chosen, words)]} />
      <Download id={id} file="chosen.ics">Calendar file</Download>
    </div>}
    <Panel live={live}>
      {(times) => (times.length ? <ol class="rows">{times.map(row)}</ol> : <Hint>{words.noBestTimes}</Hint>)}
    </Panel>
    {manages && <details id="other-time" onToggle={(event) => setLooking(event.currentTarget.open)}>
      <summary>Choose another time</summary>
      {other && <div class="finder">
        <Select label="Start" names={Object.fromEntries(starts)} value={other} onChange={setOther} />
        <Choose id={id} start={other} />
      </div>}
    </details>}
  </Card>;
}
