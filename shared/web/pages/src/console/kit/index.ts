// What every view is built from. Modules that are tested without a browser import their parts directly.

export * from "./access.ts";
export * from "./actions.tsx";
export * from "./api.ts";
export * from "./form.tsx";
export * from "./live.tsx";
export * from "./route.ts";
export * from "./text.ts";
export * from "./values.ts";
export * from "./widgets.tsx";
