// The API under the key that is signed in. Routes, parameters and replies are typed by the OpenAPI document.

import { Refusal, Unknown, call } from "../../common/api.js";
import type { components, paths } from "../../common/openapi.d.ts";

export type Schemas = components["schemas"];
export type Poll = Schemas["Poll"];
export type Ballot = Schemas["Ballot"];
export type Status = Schemas["Status"];
export type Grant = Schemas["KeyGrant"];

type Method = "get" | "put" | "post" | "patch" | "delete";
type Operations = {
  [P in keyof paths]: {
    [M in Method]: paths[P][M] extends object ? paths[P][M] & { route: `${Uppercase<M>} ${P}` } : never;
  }[Method];
}[keyof paths];
type Route = Operations["route"];
type Operation<R> = Extract<Operations, { route: R }>;
type IfAny<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
type JSONOf<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;
type Reply<Replies> = JSONOf<Replies[keyof Replies & (200 | 201)]>;

/** A route's path and query parameters side by side, with its body. */
type Request<R, Result> = IfAny<Operation<R>["parameters"]["path"]> & IfAny<Operation<R>["parameters"]["query"]> & {
  body?: JSONOf<Operation<R>["requestBody"]>;
  signal?: AbortSignal;
  read?: (reply: Response) => Promise<Result>;
};

type Params = Record<string, string | number | boolean | string[] | null | undefined>;

/** What one part of the console tells the others. */
type Topic =
  | "changed" // Whatever is on screen may be out of date, after a write or an outage.
  | "health" // Calls have begun to fail, or to be answered again.
  | "refused" // The key is no longer valid.
  | "notice"; // A message that outlives its view.
const topics = new EventTarget();

export const announce = (topic: Topic, detail = "") => topics.dispatchEvent(new CustomEvent(topic, { detail }));

export const hear = (topic: Topic, listener: (detail: string) => void, signal: AbortSignal) =>
  topics.addEventListener(topic, (event) => listener((event as CustomEvent<string>).detail), { signal });

let key = "";
let answering = true;

export const signWith = (next: string) => (key = next);

/** A query that leaves out what is empty. */
export const query = (params: Params) => String(new URLSearchParams(Object.entries(params)
  .flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, String(value)]))));

export async function api<R extends Route, Result = Reply<Operation<R>["responses"]>>(
  route: R, request: Request<R, Result>,
): Promise<Result> {
  const { body, signal, read, ...rest } = request;
  const params = rest as Params;
  const [method, pattern] = route.split(" ");
  const path = pattern.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(String(params[name])));
  const search = query(Object.fromEntries(Object.entries(params).filter(([name]) => !pattern.includes(`{${name}}`))));
  return send(method, search ? `${path}?${search}` : path, { body: body as object | undefined, signal, read });
}

/** Calls any path of the service, also one that the document does not list. */
export async function send<Result>(method: string, path: string, options: Parameters<typeof call<Result>>[3]) {
  const used = key;
  const note = (answered: boolean) => {
    if (path === "/v1/status" || answered === answering || options?.signal?.aborted) return;
    answering = answered;
    announce("health");
  };
  try {
    const reply = await call(used, method, path, options);
    note(true);
    return reply;
  } catch (failure) {
    if (failure instanceof Unknown) note(false);
    // Only a voter's token gets 403 for the status.
    const statuses = path === "/v1/status" ? [401, 403] : [401];
    if (failure instanceof Refusal && statuses.includes(failure.status) && used === key) announce("refused");
    throw failure;
  }
}

/** Makes a handler of failures that turns the refusals with these codes into null. */
export const unless = (...codes: string[]) => (failure: unknown) => {
  if (failure instanceof Refusal && codes.includes(failure.code)) return null;
  throw failure;
};

/** Reads every page of a list. */
export async function everyPage<Page extends { next?: string }>(read: (cursor?: string) => Promise<Page>) {
  const pages = [await read()];
  for (let next; (next = pages[pages.length - 1].next);) pages.push(await read(next));
  return pages;
}
