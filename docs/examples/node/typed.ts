// Types from the OpenAPI document. Make api.ts beside this file with: npx openapi-typescript openapi.json -o api.ts
import type { paths } from "./api.js";

type Json<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;
type Cast = paths["/v1/polls/{id}/ballot"]["put"];

export type Ballot = Json<Cast["responses"][200]>;
export type Visit = Json<paths["/v1/counters/{group}/visits"]["post"]["responses"][200]>;

export const request: Json<NonNullable<Cast["requestBody"]>> = { choices: ["tote"] };

export function receiptOf(ballot: Ballot): string {
  return ballot.id;
}

export function totalOf(visit: Visit): number {
  // @ts-expect-error A field that the API lacks does not compile.
  void visit.views;
  return visit.total;
}
