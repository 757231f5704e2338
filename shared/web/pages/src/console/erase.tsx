// The view that erases one voter from every poll that the key may manage.

import { useState } from "preact/hooks";

import { ask } from "../common/dom.js";
import { EXACT_IDS, Form, Narrow, VoterField, api, count, everyPage, linkTo, useForm, useStatus } from "./kit/index.ts";

export function EraseView() {
  const reached = useStatus().key?.polls ?? ["*"];
  const reach = reached.includes("*") ? "every poll" : `the polls that this key reaches (${reached.join(", ")})`;
  const form = useForm();
  const [erased, setErased] = useState<string[]>([]);

  async function send() {
    const voter = form.values.voter.trim();
    const text = `They are erased from ${reach}. This cannot be undone.`;
    if (!(await ask({ title: `Erase ${voter}?`, text, yes: "Erase", no: "Cancel" }))) return;
    setErased([]);
    let lost = "";
    const pages = await everyPage((cursor) => form.write("The voter may have been erased", (signal, repeat) => {
      if (repeat) lost = " A reply was lost, so polls that an earlier try cleared go unnamed.";
      return api("POST /v1/erasures", { voter, cursor, signal });
    }));
    const polls = pages.flatMap((page) => page.polls);
    const found = polls.length
      ? `erased “${voter}” from ${count(polls.length, "poll")}.`
      : `found no “${voter}”. ${EXACT_IDS}`;
    form.report({ tone: polls.length ? "good" : "warn", text: `Searched ${reach}, and ${found}${lost}` });
    setErased(polls);
  }

  return <Narrow title="Erase a voter">
    <p>
      Removes a voter's id, name, waiting place and recorded refusal from {reach}, and from events not yet delivered.
      Their ballots keep their seats and votes, and belong to nobody. Where they had a seat or a bar, they stay out.
    </p>
    <Form id="erase" form={form} send={send} submit="Erase voter"><VoterField /></Form>
    {erased.length > 0 &&
      <p id="erased" class="actions">{erased.map((id) => <a href={linkTo({ view: "poll", id })}>{id}</a>)}</p>}
  </Narrow>;
}
