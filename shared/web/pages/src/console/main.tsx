/*! This file includes Preact, Copyright (c) 2015-present Jason Miller, under the MIT License. */

// The console's frame: signing in, the header, and the view that the address names.

import { type ComponentChildren, type FunctionComponent, render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { CountersView } from "./counters/view.tsx";
import { EraseView } from "./erase.tsx";
import { EventsView } from "./events.tsx";
import { health, isWell } from "./health.ts";
import { KeysView } from "./keys.tsx";
import {
  Button, Empty, Field, Form, Note, Notes, Panel, type Parent, type Section, StatusContext, Title, announce, api, hear,
  here, kept, linkTo, sections, signWith, takeKey, useForm, useLive, useSignalEffect,
} from "./kit/index.ts";
import { CreateView } from "./polls/create.tsx";
import { EditView } from "./polls/edit.tsx";
import { PollsView } from "./polls/list.tsx";
import { PollView } from "./polls/poll.tsx";

/** Each section's name and views. The view that has the section's own id is its first. */
const SECTIONS: Record<Section, { name: string; views: Record<string, FunctionComponent> }> = {
  counters: { name: "Counters", views: { counters: CountersView } },
  polls: { name: "Polls", views: { polls: PollsView, poll: PollView, new: CreateView, edit: EditView } },
  events: { name: "Events", views: { events: EventsView } },
  keys: { name: "Keys", views: { keys: KeysView } },
  erase: { name: "Erase", views: { erase: EraseView } },
};

function Console() {
  const [{ key, refused }, setAccess] = useState(() => ({ key: takeKey() ?? kept.get("key") ?? "", refused: false }));
  const [notice, setNotice] = useState("");
  const [, setAddress] = useState(location.hash);
  const signIn = (key: string) => setAccess({ key, refused: false });
  signWith(key);

  function signOut() {
    kept.forget("");
    history.replaceState(null, "", location.pathname);
    signIn("");
  }

  useLayoutEffect(() => (key ? kept.set("key", key) : kept.forget("key")), [key]);
  useSignalEffect((signal) => {
    hear("notice", setNotice, signal);
    // Half-filled forms stay, for when a good key has been entered.
    hear("refused", () => setAccess({ key: "", refused: true }), signal);
    addEventListener("hashchange", () => {
      const brought = takeKey();
      if (brought !== null) signIn(brought);
      kept.forget("draft-edit");
      setNotice("");
      setAddress(location.hash);
    }, { signal });
  }, []);

  return key
    ? <Session key={key} notice={notice} onSignOut={signOut} />
    : <Frame notice={notice}><SignIn refused={refused} onKey={signIn} /></Frame>;
}

const Frame = (frame: Parent & { notice: string; header?: ComponentChildren; footer?: string }) => <>
  <header class="top">
    <div>
      <span class="brand"><img src="assets/icon.svg" alt="" width="26" height="26" />Headcount</span>
      {frame.header}
    </div>
  </header>
  <main class="stack">
    <Notes id="notice">{frame.notice && <Note tone="warn">{frame.notice}</Note>}</Notes>
    {frame.children}
  </main>
  <footer id="version" class="quiet small">{frame.footer}</footer>
</>;

function SignIn({ refused, onKey }: { refused: boolean; onKey: (key: string) => void }) {
  const form = useForm();
  useLayoutEffect(() => document.querySelector("input")?.focus(), []);
  const help = "The value of HEADCOUNT_API_KEY, or a scoped key. Only this tab keeps it, until you sign out.";
  return <div class="card stack sign-in">
    <Title>Sign in</Title>
    <Form id="sign-in" form={form} submit="Open the console" send={async () => onKey(form.values.api_key.trim())}>
      <Field name="api_key" label="API key" type="password" help={help} required />
      {refused && <p class="note" data-tone="bad" role="alert">That is not a key of this deployment, or is revoked.</p>}
    </Form>
  </div>;
}

/** Only a refusal of the key ends a session. Through an outage it keeps what it shows, and recovers by itself. */
function Session({ notice, onSignOut }: { notice: string; onSignOut: () => void }) {
  const [doubts, setDoubts] = useState(0);
  const live = useLive((signal) => api("GET /v1/status", { signal }), { pace: "steady", revision: [doubts] });
  const status = live.value;
  const current = live.failure ? null : status;
  const [ill, page] = [useRef(false), useRef<HTMLDivElement>(null)];
  // One route may fail alone, so only the status says whether the service is down.
  useSignalEffect((signal) => hear("health", () => setDoubts((before) => before + 1), signal), []);
  useLayoutEffect(() => {
    if (ill.current && isWell(current)) announce("changed");
    ill.current = current !== undefined && !isWell(current);
  }, [current]);

  const { view = "", id } = here();
  const offered = status ? sections(status) : [];
  const asked = offered.find((section) => Object.hasOwn(SECTIONS[section].views, view));
  const section = asked ?? offered[0];
  const View = section ? SECTIONS[section].views[asked ? view : section] : NoView;
  useLayoutEffect(() => {
    // Nothing loads when the view changes, so the focus tells a screen reader that it has.
    page.current?.querySelector("h1")?.focus();
    return () => document.querySelector("dialog")?.close();
  }, [view, id]);

  const { pills, alerts } = health(current);
  const header = <>
    <nav id="sections" aria-label="Sections">
      {offered.map((own) => <a id={`to-${own}`} href={linkTo({ view: own })} aria-current={own === section}>
        {SECTIONS[own].name}
      </a>)}
    </nav>
    <span id="health" role="status">
      {pills.map(({ text, tone }) => <span class="pill" data-tone={tone}>{text}</span>)}
    </span>
    <Button id="sign-out" onClick={onSignOut}>Sign out</Button>
  </>;
  const signedIn = status?.key ? ` · signed in with the key “${status.key.name}”` : "";
  return <Frame notice={notice} header={header} footer={status && `Headcount ${status.version}${signedIn}`}>
    <Notes id="alerts">
      {alerts.map(({ text, tone, link }) =>
        <Note tone={tone}>{text} {link && <a href={link.href}>{link.text}</a>}</Note>)}
    </Notes>
    <Panel live={status ? { value: status } : live}>{(value) => <StatusContext.Provider value={value}>
      <div id="view" class="stack" ref={page}><View key={id} /></div>
    </StatusContext.Provider>}</Panel>
  </Frame>;
}

const NoView = () => <Empty title="This key is for counters">The deployment has only polls. Use another key.</Empty>;

document.body.replaceChildren();
render(<Console />, document.body.appendChild(document.createElement("div")));
