// The view of the events that were given up, which only the main key has.

import {
  Act, Empty, Hint, Narrow, Panel, Region, Row, api, count, dotted, linkTo, useLive, useStatus, words,
} from "./kit/index.ts";

/** Without an id, they act on every event. */
const Buttons = ({ id, suffix = "" }: { id?: string; suffix?: string }) => <>
  <Act class={id ? "slim" : "primary"} label={`Resend${suffix}`} subject={id} done="Queued again, under the same ids."
    request={(signal) => api("POST /v1/given-up-events/resend", { id, signal })} />
  <Act class={id ? "slim danger" : "danger"} label={`Discard${suffix}`} subject={id} done="Discarded."
    effect="Your backend will never hear of what is discarded."
    request={(signal) => api("DELETE /v1/given-up-events", { id, signal })} />
</>;

export function EventsView() {
  const revision = [useStatus().webhook?.given_up_kept];
  const live = useLive((signal) => api("GET /v1/given-up-events", { signal }), { pace: "costly", revision });
  const about = <p>An event that the webhook has not taken in three days waits here to be resent or discarded.</p>;
  return <Narrow title="Given-up events"><Region head={about}>
    <Panel live={live}>{({ events, next }) => (events.length ? <>
      <div class="actions"><Buttons suffix=" all" /></div>
      <ol class="rows">
        {events.map(({ id, type, poll, timestamp }) => <Row key={id} details={dotted(words.moment(timestamp), id)}
          name={<><strong>{type}</strong> in <a href={linkTo({ view: "poll", id: poll })}>{poll}</a></>}>
          <Buttons id={id} />
        </Row>)}
      </ol>
      {next && <Hint>These are the first {count(events.length, "event")}.</Hint>}
    </> : <Empty title="No given-up events">The webhook has every event, or is still being tried.</Empty>)}</Panel>
  </Region></Narrow>;
}
