// The form that corrects a poll, and adds seats, places, options or days to it.

import { Refusal } from "../../common/api.js";
import { Field, Form, Hint, Panel, type Poll, api, go, here, linkTo, useForm, useLive, words } from "../kit/index.ts";
import { checkEdit } from "./checks.ts";
import { isApplied, patchOf, valuesOf } from "./definition.ts";
import { isClosedByHand } from "./facts.ts";
import { FormPage, Options, Seats, Texts, Times, WAITLIST, dropEmptyRows, useSetting } from "./fields.tsx";

export function EditView() {
  const live = useLive((signal) => api("GET /v1/polls/{id}", { id: here().id ?? "", signal }), { pace: "once" });
  return <FormPage title="Edit poll"><Panel live={live}>{(poll) => <EditForm poll={poll} />}</Panel></FormPage>;
}

function EditForm({ poll }: { poll: Poll }) {
  const { id, created_at: createdAt, taken, waitlist = 0, options, schedule } = poll;
  const setting = useSetting();
  const form = useForm({
    initial: () => valuesOf(poll, setting.zone),
    check: (values) => checkEdit(values, poll, setting),
    // Leaving the view discards it. Its rows are numbered, so it suits only a poll with as many options.
    draft: `draft-edit-${id}-${createdAt}-${options?.length}`,
  });

  async function send() {
    dropEmptyRows(form);
    const patch = patchOf(form.values, poll, setting.zone);
    const body = { ...patch, poll_created_at: createdAt };
    await form.write("The changes may have been saved", (signal) =>
      api("PATCH /v1/polls/{id}", { id, body, signal }).catch(async (failure) => {
        // A try whose reply was lost may itself be why this one is refused, as when it ended the poll.
        const stored = failure instanceof Refusal && (await api("GET /v1/polls/{id}", { id, signal }));
        if (!isApplied({ ...patch, created_at: createdAt }, stored)) throw failure;
      }));
    go({ view: "poll", id });
  }

  const closed = isClosedByHand(poll);
  const cancel = <a class="button" href={linkTo({ view: "poll", id })}>Cancel</a>;
  return <Form id="edit" form={form} send={send} submit="Save changes" beside={cancel}>
    <Texts />
    <fieldset class="stack" disabled={closed}>
      <div class="fields">
        <Seats appointment={Boolean(schedule)} min={taken || 1} help={`${words.number(taken)} taken so far.`} />
        {schedule
          ? <Field name="schedule.to" label="Last day" type="date" required help="Days can be added. Answers stay." />
          : <Field name="waitlist" {...WAITLIST} min={waitlist} required={waitlist > 0} />}
      </div>
      <Times />
    </fieldset>
    {Boolean(options?.length) && <Options form={form} stored={options} />}
    <Hint>{closed ? "Reopen the poll to change its seats or times." : "New seats go to those who wait."}</Hint>
  </Form>;
}
