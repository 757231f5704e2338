// The two ways into a poll: its one public link, and a personal link for each voter.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { serverNow, serviceURL } from "../../common/api.js";
import { saveFile } from "../../common/dom.js";
import { hasEnded } from "../../common/figures.js";
import {
  Button, Card, Copyable, Form, Hint, Note, Panel, type Poll, api, count, error, query, send, useForm, useLive, words,
} from "../kit/index.ts";
import { linkExpiry } from "./facts.ts";
import { ListField } from "./fields.tsx";
import { batches, readVoters, toCSV } from "./lists.ts";

// Large enough for the saved picture to stay sharp on a slide or a poster.
const PIXELS_PER_MODULE = 24;
const LINKS_SHOWN = 10;

export function Share({ poll: { id, guests } }: { poll: Poll }) {
  const link = serviceURL(`/p/${id}`);
  const path = `/console/qr?${query({ link })}`;
  const live = useLive((signal) => send<boolean[][]>("GET", path, { signal }), { pace: "once" });
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => void (canvas.current && live.value && paint(canvas.current, live.value)), [live.value]);
  const save = () => canvas.current?.toBlob((picture) => picture && saveFile(picture, `${id}-qr.png`));
  return <Card id="share" title="Share">
    <Copyable name={guests ? "Anyone may take part" : "Anyone may watch"} text={link} />
    <Panel live={live}>{() => <div class="qr-row">
      <canvas ref={canvas} class="qr" role="img" aria-label="The link as a QR code" />
      <div class="stack">
        <a class="button" href={link} target="_blank">Open the page</a>
        <Button id="save-qr" onClick={save}>Save QR code</Button>
      </div>
    </div>}</Panel>
  </Card>;
}

/** Black on white in either colour scheme, which is what scanners expect. */
function paint(canvas: HTMLCanvasElement, modules: boolean[][]) {
  canvas.width = canvas.height = modules.length * PIXELS_PER_MODULE;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(PIXELS_PER_MODULE, PIXELS_PER_MODULE);
  modules.forEach((line, y) => line.forEach((dark, x) => {
    pen.fillStyle = dark ? "#000" : "#fff";
    pen.fillRect(x, y, 1, 1);
  }));
}

export function Invite({ poll }: { poll: Poll }) {
  const { id } = poll;
  const form = useForm({ draft: `draft-invite-${id}` });
  const { problem, ...list } = useMemo(() => readVoters(form.values.voters ?? "", id), [form.values.voters]);
  /** Each link that was made: its voter, its address and its expiry. */
  const [links, setLinks] = useState<string[][]>([]);

  async function sign() {
    if (problem) return error("voters", problem);
    const [expiry, made] = [linkExpiry(poll, serverNow()), [] as string[][]];
    for (const voters of batches(list.items)) {
      const body = { voters, expires_at: expiry };
      const { invitations } = await api("POST /v1/polls/{id}/invitations", { id, body });
      made.push(...invitations.map(({ voter, path }) => [voter, serviceURL(path), expiry]));
    }
    setLinks(made);
    return form.clear();
  }

  const expiry = links[0]?.[2];
  const save = () => saveFile(new Blob([toCSV([["voter", "link", "expires_at"], ...links])]), `${id}-links.csv`);
  return <Card id="invite" title="Invite voters">
    {hasEnded(poll) ? <Hint>The poll takes nobody more, so it has no links to give.</Hint> : (
      <Form id="invite-voters" form={form} send={sign} submit="Get links">
        <ListField name="voters" label="Voters" help="An address, name or id on each line." noun="voter" {...list} />
      </Form>
    )}
    {expiry && <>
      {[poll.opens_at, poll.closes_at].some((time) => time && Date.parse(time) > Date.parse(expiry)) &&
        <Note tone="warn">These links expire before the poll ends. None lasts over 400 days, so make them later.</Note>}
      {links.slice(0, LINKS_SHOWN).map(([voter, link], i) =>
        <Copyable name={`Link for ${voter}`} text={link} focus={!i} />)}
      <Hint>Whoever has a link votes as that voter, until {words.moment(expiry)}.</Hint>
      <Button id="save-links" onClick={save}>Download {count(links.length, "link")}</Button>
    </>}
  </Card>;
}
