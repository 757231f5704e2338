// The fields that several of a poll's forms share.

import { useLayoutEffect, useRef } from "preact/hooks";

import { serverNow } from "../../common/api.js";
import { browserZone } from "../kit/calendar.ts";
import {
  Button, Control, Empty, Field, type FieldProps, Findings, type FormState, Narrow, type Parent, type Poll, VERBATIM,
  count, may, useStatus, words,
} from "../kit/index.ts";
import { type Setting, filledRows, optionRows, withRows } from "./definition.ts";
import type { List } from "./lists.ts";

export const MAX_SEATS = 1_000_000;
export const MAX_OPTIONS = 50;
export const WAITLIST = { label: "Waiting list", min: 0, max: 10_000, placeholder: "None", help: "How many may wait." };
const ITEMS_SHOWN = 5;

export function useSetting(): Setting {
  const { key, webhook } = useStatus();
  return { now: serverNow(), zone: browserZone(), webhook: Boolean(webhook), polls: key?.polls };
}

export const FormPage = ({ title, children }: Parent & { title: string }) => <Narrow title={title}>
  {may(useStatus().key, "managePoll") ? children : <Empty title="Not with this key">It lacks polls:manage.</Empty>}
</Narrow>;

export const Texts = () => <>
  <Field name="title" label="Title" required />
  <Field name="description" label="Description" type="lines" placeholder="Optional" />
</>;

export const Seats = ({ appointment, ...field }: { appointment: boolean; help: string; min?: number }) =>
  <Field name="capacity" label="Seats" max={appointment ? 1000 : MAX_SEATS} required {...field} />;

export const Times = () => <div class="fields">
  <Field name="opens_at" label="Opens" type="datetime-local" help="At once, if left empty." />
  <Field name="closes_at" label="Closes" type="datetime-local" help={`Optional. Both are in ${browserZone()}.`} />
</div>;

/** Drops the empty rows before a form is sent, so that the index in a refusal's field is that of its row. */
export function dropEmptyRows({ values, set }: FormState) {
  if (filledRows(values).length < Number(values.rows)) set(withRows(values, filledRows(values)));
}

/** A stored option stays, and its cap can only rise. One without a cap has votes that no cap has counted. */
export function Options({ form: { values, set }, stored }: { form: FormState; stored?: Poll["options"] }) {
  const rows = optionRows(values);
  const list = useRef<HTMLFieldSetElement>(null);
  /** The selector of what takes the focus once the rows are drawn again. */
  const wanted = useRef("");
  useLayoutEffect(() => {
    if (wanted.current) list.current?.querySelector<HTMLElement>(wanted.current)?.focus();
    wanted.current = "";
  });

  function goTo(row: number) {
    wanted.current = `[name="options[${row}].label"]`;
    set({ rows: String(Math.min(Math.max(row + 1, rows.length), MAX_OPTIONS)) });
  }
  function remove(row: number) {
    wanted.current = "#add-option";
    set(withRows(values, rows.toSpliced(row, 1)));
  }
  // Enter leads to the next option, where it would otherwise publish the poll. It is the keypress that submits a form,
  // and an Enter that only ends a Korean syllable has none.
  function onKeyPress(event: KeyboardEvent, row: number) {
    if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    goTo(row + 1);
  }

  return <fieldset class="option-rows" ref={list}>
    <legend>{rows.length ? "Options, and the seats in each" : "Options, if there are sections or kinds"}</legend>
    {rows.map(({ id, labelField, capacityField }, i) => <div class="field" onKeyPress={(event) => onKeyPress(event, i)}>
      <Control name={labelField} aria-label={`Option ${i + 1}`} placeholder={`Option ${i + 1}`} enterkeyhint="next" />
      <Control name={capacityField} aria-label={`Seats in option ${i + 1}`} placeholder="No limit" max={MAX_SEATS}
        min={stored?.[i]?.capacity ?? 1} required={Boolean(id)} disabled={Boolean(id) && !stored?.[i].capacity} />
      {!id && <Button aria-label={`Remove option ${i + 1}`} onClick={() => remove(i)}>×</Button>}
      <Findings names={[labelField, capacityField]} />
    </div>)}
    {rows.length < MAX_OPTIONS && <Button id="add-option" onClick={() => goTo(rows.length)}>Add an option</Button>}
  </fieldset>;
}

/** The field for a pasted list. It shows what it has read before that is sent. */
export const ListField = ({ noun, items, notes, ...field }: FieldProps & Omit<List, "problem"> & { noun: string }) => <>
  <Field type="lines" {...field} {...VERBATIM} />
  {items.length > 0 && <div class="note preview">
    <p><strong>{count(items.length, noun)} to send.</strong> {notes.join(" ")}</p>
    <ol class="actions">
      {items.slice(0, ITEMS_SHOWN).map((item) => <li><bdi>{item}</bdi></li>)}
      {items.length > ITEMS_SHOWN && <li>and {words.number(items.length - ITEMS_SHOWN)} more</li>}
    </ol>
  </div>}
</>;
