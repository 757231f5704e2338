// The console's address, whose fragment names the view and what it shows, and what the tab keeps beside it.

import { query } from "./api.ts";

type Place = Record<string, string | undefined>;

export const here = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (place: Place) => `#${query(place)}`;

/** A value from the address, if it is one of those that have a name. */
export const oneOf = <V extends string>(names: Record<V, string>, value = "") =>
  (Object.hasOwn(names, value) ? (value as V) : undefined);

/** Moves as a link would. */
export function go(place: Place) {
  history.pushState(null, "", linkTo(place));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Makes a listener that submits a form by adding its fields to a place. */
export const goWithFields = (place: Place) => (event: SubmitEvent) => {
  event.preventDefault();
  go({ ...place, ...(Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Place) });
};

/** Takes the key out of the address, and returns it. Keys are pasted there unescaped, so a + is not a space. */
export function takeKey() {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  const rest = query({ ...here(), key: "" });
  if (key !== null) history.replaceState(null, "", location.pathname + (rest && `#${rest}`));
  return key;
}

/** What outlives a reload. `forget` takes every item whose name starts so. */
export const kept = {
  get: (name: string) => sessionStorage.getItem(`headcount-${name}`),
  set: (name: string, value: string) => sessionStorage.setItem(`headcount-${name}`, value),
  forget: (start: string) => Object.keys(sessionStorage)
    .filter((item) => item.startsWith(`headcount-${start}`)).forEach((item) => sessionStorage.removeItem(item)),
};
