// The form for a new poll. It starts from the job, and shows what that job needs.

import { useState } from "preact/hooks";

import { Refusal } from "../../common/api.js";
import { Control, Field, type FieldProps, Form, VERBATIM, api, error, go, unless, useForm } from "../kit/index.ts";
import { checkNew } from "./checks.ts";
import { JOBS, activeFields, basicsOf, defaultsFor, definitionOf, pollID } from "./definition.ts";
import {
  FormPage, MAX_OPTIONS, MAX_SEATS, Options, Seats, Texts, Times, WAITLIST, dropEmptyRows, useSetting,
} from "./fields.tsx";

/** The fields that only some polls have. */
const NUMBERS: Record<string, Omit<FieldProps, "name">> = {
  waitlist: WAITLIST,
  hold_seconds: { label: "Hold, in minutes", max: 10_080, required: true, help: "An unconfirmed seat is then freed." },
  max_seats: { label: "Seats for each voter", max: 10, placeholder: "1", help: "Up to 10, on one ballot." },
  max_choices: { label: "Choices for each voter", max: MAX_OPTIONS },
  guests_per_address:
    { label: "Guests from one address", max: MAX_SEATS, placeholder: "50", help: "A whole office may share one." },
};
const TICKS: typeof NUMBERS = {
  guests: {
    label: "Anyone with the link may take part",
    help: "One link for everyone, with public results. A guest is a browser, so one person can be several.",
  },
  public: { label: "Anyone may see the results", help: "Only voters with a personal link take part." },
  show_names: { label: "Show who can attend", help: "Voters give a name, which all who may see the poll see." },
  stay_open: { label: "Stay open when full", help: "Voters can still change or withdraw, which frees their seat." },
  codes: { label: "Give each confirmed ballot a code", help: "Upload the codes once the poll is made." },
  final: { label: "Ballots are final", help: "Once a seat is theirs to keep, a voter cannot change or withdraw." },
  record_refusals: { label: "Record refusals", help: "Tells who was refused from who never came, at a write each." },
  notify: { label: "Send events to the webhook", help: "Your backend hears of whatever happens to a ballot." },
};

export const CreateView = () => <FormPage title="New poll"><CreateForm /></FormPage>;

function CreateForm() {
  const setting = useSetting();
  const [suffix] = useState(() => crypto.getRandomValues(new Uint32Array(1))[0].toString(36).slice(-4));
  const form = useForm({
    initial: (typed) => ({ suffix, ...defaultsFor(typed.kind, setting) }),
    check: (values) => checkNew(values, setting),
    draft: "draft-poll",
  });
  const { values } = form;
  const [job, active, id] = [JOBS[values.kind], activeFields(values, setting), pollID(values, setting.polls)];

  // `sent` is the id of a try whose outcome is unknown. It is part of the draft, so a reload still knows it as ours.
  // Until that is settled, only what an edit can change stays open, so the poll ends up as the form shows it.
  const disabled = Boolean(values.sent);

  async function send() {
    if (active.has("options")) dropEmptyRows(form);
    let tried = Boolean(values.sent);
    const made = await form.write("The poll may have been created", async (signal, repeat) => {
      const exists = () => api("GET /v1/polls/{id}", { id, signal }).catch(unless("poll_not_found"));
      // A create is answered alike whether an old poll or our own lost try has these settings, so look first.
      if (!tried && (await exists())) return false;
      tried = true;
      form.set({ sent: id });
      await api("PUT /v1/polls/{id}", { id, body: definitionOf(values, setting), signal }).catch(async (failure) => {
        if (!(failure instanceof Refusal)) throw failure;
        const taken = failure.code === "poll_exists";
        if (taken && values.sent) return;
        if (taken || !(values.sent || repeat) || !(await exists())) form.set({ sent: "" });
        throw failure;
      });
      if (values.sent) await api("PATCH /v1/polls/{id}", { id, body: basicsOf(values, setting.zone), signal });
      return true;
    });
    if (!made) return error("id", "That id is taken.");
    form.clear();
    return go({ view: "poll", id });
  }

  const pick = (table: typeof NUMBERS, names: string[]) => names.filter((name) => active.has(name) && table[name])
    .map((name) => <Field key={name} type={table === TICKS ? "checkbox" : "text"}
      name={name} disabled={disabled} {...table[name]} />);
  const cancel = <a class="button" href="#view=polls" onClick={form.clear}>Cancel</a>;
  return <Form id="create" form={form} send={send} submit="Create poll" beside={cancel}>
    {values.sent && <p id="in-doubt" class="note">
      An earlier try may have made this poll, so only its title, description, seats and times can change now. To start
      another poll, cancel this one.
    </p>}
    <fieldset class="kinds" disabled={disabled}>
      <legend class="unseen">What it is for</legend>
      {Object.entries(JOBS).map(([kind, { name, help }]) => <label class="option">
        <Control name="kind" type="radio" value={kind} />
        <span><strong>{name}</strong> <span class="quiet small">{help}</span></span>
      </label>)}
    </fieldset>
    <Texts />
    <div class="fields">
      <Seats appointment={active.has("schedule")} help={job === JOBS.drop ? "Upload as many codes next." : "In all."} />
      {pick(NUMBERS, job.fields)}
    </div>
    {active.has("options") && <fieldset disabled={disabled}><Options form={form} /></fieldset>}
    {active.has("schedule") && <fieldset disabled={disabled}><Schedule /></fieldset>}
    <fieldset class="stack">
      <legend>When, and for whom</legend>
      <Times />
      {pick(TICKS, ["guests", "public", ...job.fields])}
    </fieldset>
    <details>
      <summary>More settings</summary>
      <fieldset class="stack" disabled={disabled}>
        <div class="fields">
          <Field name="id" label="Id" help="Optional. It is part of every link." placeholder={id} {...VERBATIM} />
          {pick(NUMBERS, job.more)}
        </div>
        {pick(TICKS, job.more)}
      </fieldset>
    </details>
  </Form>;
}

const Schedule = () => <fieldset class="stack">
  <legend>Times to choose from</legend>
  <div class="fields">
    <Field name="schedule.from" label="First day" type="date" required />
    <Field name="schedule.to" label="Last day" type="date" required />
    <Field name="schedule.day_start" label="Each day from" type="time" required />
    <Field name="schedule.day_end" label="Until" type="time" required help="An earlier time is on the next day." />
    <Field name="schedule.slot_minutes" label="Slot, in minutes" max={1440} required />
    <Field name="schedule.duration_minutes" label="Meeting, in minutes" max={3000 * 1440} required />
  </div>
  <Field name="schedule.time_zone" label="Time zone" list="zones" help="Each voter sees the slots in their own zone." />
  <datalist id="zones">{Intl.supportedValuesOf("timeZone").map((zone) => <option value={zone} />)}</datalist>
</fieldset>;
