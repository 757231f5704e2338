// Writing: actions that are repeated until their outcome is known, and that say how they ended.

import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Refusal, Unknown, insist } from "../../common/api.js";
import { ask, saveFile } from "../../common/dom.js";
import { type Poll, announce, api, hear } from "./api.ts";
import { useSignalEffect } from "./live.tsx";
import { explain } from "./text.ts";
import { Button, type Parent, type Sign } from "./widgets.tsx";

/** A write that was given up with its outcome unknown. */
class Unsettled extends Unknown {}

/** One try of a write. `repeat` says that an earlier try may have done the work. */
type Request<T> = (signal: AbortSignal, repeat: boolean) => Promise<T>;

/** The poll that is on screen. No write from under it goes to a later poll with its id. */
export const PollContext = createContext<Poll | undefined>(undefined);

/** Runs actions one at a time. `notes` is the place where they report. */
export function useActions() {
  // A passing message only says that the service did not answer, which is no longer so once it does.
  const [message, report] = useState<Sign & { passing?: boolean; takesFocus?: boolean }>();
  const [retry, setRetry] = useState<AbortController>();
  const poll = useContext(PollContext);
  const own = useRef({ running: false, gone: AbortSignal.abort() }).current;
  const note = useRef<HTMLParagraphElement>(null);

  useSignalEffect((signal) => {
    own.gone = signal;
    hear("changed", () => report((shown) => (shown?.passing ? undefined : shown)), signal);
  }, []);
  useLayoutEffect(() => void (message?.takesFocus && note.current?.focus({ preventScroll: true })), [message]);

  async function run(action: () => Promise<unknown>) {
    if (own.running) return;
    own.running = true;
    report(undefined);
    await action().catch((failure) => {
      const [text, unsettled] = [explain(failure), failure instanceof Unsettled];
      // Whoever has left the view must still hear of a write that may have happened.
      if (unsettled && own.gone.aborted) announce("notice", text);
      report({ text, tone: unsettled ? "warn" : "bad", passing: failure instanceof Unknown && !unsettled });
    }).finally(() => (own.running = false));
  }

  /**
   * Repeats a write until its outcome is known, the user stops it, or the view is left. `doubt` is what may be so if no
   * answer comes, and `once` is for a write that is not safe to repeat.
   */
  async function write<T>(doubt: string, request: Request<T>, { once = false } = {}) {
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, own.gone]);
    let repeat = false;
    async function send() {
      const stored = poll && (await api("GET /v1/polls/{id}", { id: poll.id, signal }));
      if (stored?.created_at !== poll?.created_at) throw new Refusal(409, { code: "poll_replaced" });
      return request(signal, repeat);
    }
    function onRetry() {
      repeat = true;
      setRetry(stop);
    }
    try {
      return await (once ? send() : insist(send, onRetry, signal));
    } catch (failure) {
      // A refusal of the key says nothing about the tries before it.
      const keyRefused = failure instanceof Refusal && failure.status === 401;
      if (!(failure instanceof Unknown || (repeat && keyRefused))) throw failure;
      throw new Unsettled(`${signal.aborted ? "Stopped" : "No answer came"}. ${doubt} all the same`);
    } finally {
      setRetry(undefined);
      announce("changed");
    }
  }

  const shown = retry ? { text: "No answer yet. Asking again…", tone: "warn" } : message;
  const notes = <div class="notes feedback" role="status">
    {shown && <p class="note" data-tone={shown.tone} tabindex={-1} ref={note}>{shown.text}</p>}
    {retry && <Button onClick={() => retry.abort()}>Stop trying</Button>}
  </div>;
  return { run, write, report, notes };
}

const ActionsContext = createContext({} as ReturnType<typeof useActions>);

/** A part of the page whose buttons report in one place, under its head. */
export function Region({ head, children }: Parent & { head?: ComponentChildren }) {
  const actions = useActions();
  return <ActionsContext.Provider value={actions}>{head}{actions.notes}{children}</ActionsContext.Provider>;
}

type CardProps = Parent & { id: string; title: string; tools?: ComponentChildren };

export const Card = ({ id, title, tools, children }: CardProps) =>
  <section id={id} class="card stack">
    <Region head={<div class="card-head"><h2 dir="auto">{title}</h2>{tools}</div>}>{children}</Region>
  </section>;

interface Action<T> {
  id?: string;
  class?: string;
  label: string;
  /** What it acts on, where the label alone does not say. */
  subject?: string;
  /** What follows from it. With this, the button asks first. */
  effect?: string;
  request: Request<T>;
  done?: string | ((reply: T) => Sign | void);
}

/** A button that writes. It may go as a result, so the focus moves to its report. */
export function Act<T>({ id, class: look, label, subject, effect: text, request, done }: Action<T>) {
  const { run, write, report } = useContext(ActionsContext);
  const name = subject ? `${label} ${subject}` : label;
  async function act() {
    if (text && !(await ask({ title: `${name}?`, text, yes: label, no: "Cancel" }))) return;
    const reply = await write(`“${name}” may have gone through`, request);
    const said = typeof done === "string" ? { text: done, tone: "good" as const } : done?.(reply);
    if (said) report({ ...said, takesFocus: true });
  }
  return <Button id={id} class={look} aria-label={name} onClick={() => run(act)}>{label}</Button>;
}

/** A button that saves one of a poll's files. */
export function Download({ id, file, children }: Parent & { id: string; file: "ballots.csv" | "chosen.ics" }) {
  const { run } = useContext(ActionsContext);
  const name = file === "chosen.ics" ? `${id}.ics` : `${id}-${file}`;
  const save = async () => saveFile(await api(`GET /v1/polls/{id}/${file}`, { id, read: (got) => got.blob() }), name);
  return <Button class="slim download" onClick={() => run(save)}>{children}</Button>;
}
