// @ts-check
// Leaves the site's owner out of the counts. The choice is all that the script ever stores.

import { OPT_OUT } from "../common/pagekey.js";
import { shared } from "./shared.js";

const ITEM = "headcount";

const tell = () => console.info(`Headcount: this browser is ${shared.off ? "not " : ""}counted`);

export function isOptedOut() {
  try {
    return localStorage.getItem(ITEM) === "off";
  } catch {
    return shared.off;
  }
}

export function optOut(off = true) {
  shared.off = off;
  tell();
  try {
    if (off) localStorage.setItem(ITEM, "off");
    else localStorage.removeItem(ITEM);
  } catch {
    // The browser blocks storage, so the choice lasts for this page alone.
  }
}

/** Obeys a choice when it appears in the address. One that only stays there must not undo a later call of optOut. */
export function followChoice(address = location.href) {
  const choice = OPT_OUT.exec(address)?.[1];
  if (choice && choice !== shared.choice) optOut(choice === "off");
  shared.choice = choice;
}

export function watchChoice() {
  if ("choice" in shared) return;
  // A router may have rewritten the address before this script ran. The navigation's entry has it as it was opened.
  followChoice(performance.getEntriesByType("navigation")[0]?.name);
  followChoice();
  if (shared.off === undefined && (shared.off = isOptedOut())) tell();
  addEventListener("hashchange", (event) => followChoice(event.newURL));
}
