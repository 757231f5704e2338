// Reading: values that keep themselves current, and the panel that shows one.

import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Refusal, serverNow, watch } from "../../common/api.js";
import { type Status, hear } from "./api.ts";
import { explain } from "./text.ts";
import { Note, Notes } from "./widgets.tsx";

/** The deployment and the key, as last read. */
export const StatusContext = createContext<Status>({} as Status);
export const useStatus = () => useContext(StatusContext);

/** How often a value is read, in milliseconds: while it changes, and while it does not. */
const PACES = {
  quick: { fastest: 2000, slowest: 10_000 },
  steady: { fastest: 10_000, slowest: 60_000 },
  costly: { fastest: 60_000, slowest: 300_000 },
};

/** An effect that ends by aborting its signal. It starts before the paint, which saves each read a frame. */
export function useSignalEffect(start: (signal: AbortSignal) => void, dependencies: unknown[]) {
  useLayoutEffect(() => {
    const end = new AbortController();
    start(end.signal);
    return () => end.abort();
  }, dependencies);
}

/** After a failure the value stays, unless the service refused it for good. */
type Live<T> = { value?: T; readAt?: number; failure?: unknown };
const isFinal = (failure: unknown) => failure instanceof Refusal && failure.status !== 429;

interface Reading {
  /** What the value is of. A value is never shown for another subject. */
  subject?: unknown[];
  /** When one of these changes the value is read at once, and the old one shows meanwhile. */
  revision?: unknown[];
  /** "once" reads until there is an answer, and keeps that. */
  pace: keyof typeof PACES | "once";
}

/** Keeps a value current: at its pace, and at once after any write of this console or any outage. */
export function useLive<T>(read: (signal: AbortSignal) => Promise<T>, { subject, revision, pace }: Reading) {
  const of = JSON.stringify(subject);
  const [state, setState] = useState<Live<T> & { of?: string }>({ of });
  const latestRead = useRef(read);
  latestRead.current = read;

  useSignalEffect((ended) => {
    const answered = new AbortController();
    const signal = AbortSignal.any([ended, answered.signal]);
    const { fastest, slowest } = PACES[pace === "once" ? "steady" : pace];
    let reads = 0;
    const watcher = watch(async () => {
      const mine = ++reads;
      const [result] = await Promise.allSettled([latestRead.current(signal)]);
      if (mine !== reads || signal.aborted) return null;
      if (result.status === "fulfilled") {
        setState({ of, value: result.value, readAt: serverNow() });
        if (pace === "once") answered.abort();
        return result.value;
      }
      const failure: unknown = result.reason;
      setState((before) => ({ ...(before.of === of && !isFinal(failure) && before), of, failure }));
      if (!isFinal(failure)) watcher.again(Math.min(fastest, PACES.steady.fastest));
      return null;
    }, { fastest, slowest, signal });
    hear("changed", () => watcher.again(), signal);
  }, [of, ...(revision ?? [])]);

  return (state.of === of ? state : {}) as Live<T>;
}

/** Shows a value, or that it is on its way, under the reason why it could not be read. */
export function Panel<T>({ live, children }: { live: Live<T>; children: (value: T) => ComponentChildren }) {
  const { value, failure } = live;
  const loading = <div class="empty" role="status"><span class="spinner" /><p>Loading…</p></div>;
  return <>
    <Notes>{!!failure && <Note tone="bad">{explain(failure)} {!isFinal(failure) && "Trying again…"}</Note>}</Notes>
    {value === undefined ? !failure && loading : children(value)}
  </>;
}
