// Short names for what the API says about a poll. `infra/check-js.sh types` writes openapi.d.ts from docs/openapi.json.

import type { components } from "./openapi.js";

type Schemas = components["schemas"];

export type Kind = "vote" | "signup" | "booking" | "appointment";
export type Poll = Schemas["Poll"];
export type Option = Schemas["OptionTally"];
export type Schedule = Schemas["Schedule"];
export type Span = Pick<Schemas["ChosenTime"], "start" | "end">;
export type BestTime = Schemas["BestTime"];
export type Ballot = Schemas["Ballot"];
