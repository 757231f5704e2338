// A poll's codes: how many it has and lacks, uploading more, and removing one.

import { useMemo, useRef } from "preact/hooks";

import { maxSeats } from "../../common/figures.js";
import {
  Button, Card, Field, Form, Note, Notes, type Poll, Stats, VERBATIM, api, count, error, useForm, words,
} from "../kit/index.ts";
import { codesShort } from "./facts.ts";
import { ListField } from "./fields.tsx";
import { batches, readCodes } from "./lists.ts";

const MAX_FILE_BYTES = 1 << 20;

export function CodeWarnings({ poll }: { poll: Poll }) {
  const [short, owed] = [codesShort(poll), Math.max(0, (poll.codes_owed ?? 0) - (poll.codes_free ?? 0))];
  const lack = maxSeats(poll) > 1
    ? `Each ballot takes one code, so up to ${words.number(short)} more may be needed.`
    : `There are fewer codes than seats. Upload ${words.number(short)} more.`;
  return <Notes id="warnings">
    {owed > 0 && <Note tone="bad">No code is left for {count(owed, "seated voter")}. Upload more.</Note>}
    {short > owed && <Note tone="warn">{lack}</Note>}
  </Notes>;
}

export function Codes({ poll: { id, codes_free: free = 0, codes_owed: owed = 0 } }: { poll: Poll }) {
  const [form, removal] = [useForm(), useForm()];
  const { problem, ...list } = useMemo(() => readCodes(form.values.codes ?? "", id), [form.values.codes]);
  const picker = useRef<HTMLInputElement>(null);
  const complain = (text: string) => form.report({ text, tone: "bad" });

  async function load(input: HTMLInputElement) {
    const [file] = input.files ?? [];
    input.value = "";
    if (file.size > MAX_FILE_BYTES) return complain(`It is over 1 MB. Use: headcount polls codes add ${id} FILE`);
    const text = await file.text();
    if (/[\0\ufffd]/.test(text)) return complain("That file is not UTF-8 text. Save it as CSV UTF-8.");
    return form.set({ codes: text });
  }

  async function upload() {
    if (problem) return error("codes", problem);
    let [sent, added] = [0, 0];
    for (const codes of batches(list.items)) {
      if (sent) form.report({ tone: "good", text: `Sent ${count(sent, "code")} so far…` });
      added += await form.write("Some of the codes may have been added", (signal, repeat) => {
        // A repeat finds the codes that the try before it added, so it cannot tell which were new.
        const read = async (reply: Response) => Number(repeat ? NaN : (reply.headers.get("Codes-Added") ?? NaN));
        return api("POST /v1/polls/{id}/codes", { id, body: { codes }, read, signal });
      });
      sent += codes.length;
    }
    form.clear();
    if (Number.isNaN(added)) return form.report({ tone: "good", text: `The poll has the ${count(sent, "code")}.` });
    const known = added < sent ? ` The poll had ${words.number(sent - added)} of them already.` : "";
    return form.report({ tone: added ? "good" : "warn", text: `Added ${count(added, "new code")}.${known}` });
  }

  async function remove() {
    const code = removal.values.code.trim();
    await removal.write("The code may be gone", (signal) => api("DELETE /v1/polls/{id}/codes", { id, code, signal }));
    removal.report({ tone: "good", text: `“${code}”, spelled exactly so, is not on offer now.` });
  }

  const choose = <Button onClick={() => picker.current?.click()}>Choose a file</Button>;
  return <Card id="codes" title="Codes">
    <Stats Free={free} Owed={owed} />
    <Form id="add-codes" form={form} send={upload} submit="Upload codes" beside={choose}>
      <ListField name="codes" label="New codes" help="One on each line." noun="code" {...list} />
    </Form>
    <input id="code-file" ref={picker} type="file" accept=".txt,.csv" hidden
      onChange={({ currentTarget: input }) => form.run(() => load(input))} />
    <details>
      <summary>Remove a code</summary>
      <Form id="remove-code" form={removal} send={remove} submit="Remove">
        <Field name="code" label="Code" help="One that no voter has yet." required {...VERBATIM} />
      </Form>
    </details>
  </Card>;
}
