// The small parts that the console's views share.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { copyText, fill } from "../../common/dom.js";
import { words } from "./text.ts";

export type Sign = { text: string; tone: "good" | "warn" | "bad"; link?: { text: string; href: string } };
export type Parent = { children?: ComponentChildren };

export function Title({ children }: { children: string }) {
  useLayoutEffect(() => void (document.title = `${children} · Headcount`), [children]);
  return <h1 tabindex={-1} dir="auto">{children}</h1>;
}

/** A page of one column. */
export const Narrow = ({ title, children }: Parent & { title: string }) =>
  <div class="narrow stack"><Title>{title}</Title><div class="card stack">{children}</div></div>;

export const Note = ({ tone, children }: Parent & Pick<Sign, "tone">) =>
  <p class="note" data-tone={tone}>{children}</p>;

/** A place for notes that a screen reader announces as they come. */
export const Notes = ({ id, children }: Parent & { id?: string }) =>
  <div id={id} class="notes" role="status">{children}</div>;

export const Hint = ({ children }: Parent) => <p class="quiet small">{children}</p>;

export const Empty = ({ title, children }: Parent & { title: string }) =>
  <div class="empty"><h3>{title}</h3><p>{children}</p></div>;

export const Button = (props: JSX.IntrinsicElements["button"]) => <button type="button" {...props} />;

/** An entry of a list of class "rows": its name, a line of details, and whatever follows. */
export const Row = (row: Parent & { name: ComponentChildren; details: ComponentChildren }) => <li>
  <span class="grow"><span class="line">{row.name}</span> <span class="quiet small line">{row.details}</span></span>
  {" "}<span class="actions">{row.children}</span>
</li>;

/** Figures under their names. One that is undefined is left out. */
export const Stats = (figures: Record<string, number | undefined>) => <dl class="stats">
  {Object.entries(figures).map(([name, figure]) =>
    figure !== undefined && <div><dt>{name}</dt> <dd>{words.number(figure)}</dd> </div>)}
</dl>;

/** One choice among the values that have a name. */
type Choice<V extends string> = { label: string; names: Record<V, string | false>; value: V; onChange(to: V): void };

const named = <V extends string>(names: Choice<V>["names"]) =>
  Object.entries(names).filter(([, name]) => name) as [V, string][];

export const Tabs = <V extends string>({ label, names, value, onChange }: Choice<V>) =>
  <div class="tabs" role="group" aria-label={label}>
    {named(names).map(([own, name]) =>
      <Button value={own} aria-pressed={own === value} onClick={() => onChange(own)}>{name}</Button>)}
  </div>;

export const Select = <V extends string>({ label, names, value, onChange }: Choice<V>) =>
  <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as V)}>
    {named(names).map(([own, name]) => <option value={own}>{name}</option>)}
  </select>;

/** Text to take elsewhere, with a button that copies it. */
export function Copyable({ name, text, focus }: { name: string; text: string; focus?: boolean }) {
  const [label, setLabel] = useState("Copy");
  const [code, button] = [useRef<HTMLElement>(null), useRef<HTMLButtonElement>(null)];
  useLayoutEffect(() => void (focus && button.current?.focus()), [text]);
  const copy = async () => setLabel(code.current && (await copyText(code.current)) ? "Copied" : "Selected");
  return <div class="copyable">
    <h3>{name}</h3>
    <button type="button" ref={button} aria-live="polite" onClick={copy} onBlur={() => setLabel("Copy")}>
      {label}<span class="unseen"> {name}</span>
    </button>
    <pre><code ref={code}>{text}</code></pre>
  </div>;
}

/** Holds a part that the voting page draws too, so that voters and organisers see the same figures. */
export function Shared({ nodes, class: look }: { nodes: Parameters<typeof fill>[1]; class?: string }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void (host.current && fill(host.current, nodes)));
  return <div ref={host} class={look} />;
}
