// @ts-check
// The list of groups, and the form that leads to one of them or to a counter.

import { el, fill } from "../common/dom.js";
import { ID_PATTERN, ID_RULE } from "./definition.js";
import { field, input } from "./forms.js";
import { linkTo, query } from "./widgets.js";

/** @import { View } from "./types.js" */

// No group has this id.
const ANOTHER = "+";

/** @param {View} view */
export async function readGroups({ api }) {
  const ids = [];
  let cursor = "";
  do {
    /** @type {{ groups: { id: string }[], next?: string }} */
    const page = await api("GET", `/v1/counters?${query({ limit: 1000, cursor })}`);
    ids.push(...page.groups.map(({ id }) => id));
    cursor = page.next ?? "";
  } while (cursor);
  return ids;
}

export function groupPicker() {
  const list = el("select", { id: "groups", name: "listed", change });
  const typed = input("group", { pattern: ID_PATTERN, title: ID_RULE, autocapitalize: "none", size: 10 });
  const counter = input("counter", { placeholder: "Any key", autocapitalize: "none" });
  const naming = field("Its name", typed);
  const adapt = () => (naming.hidden = !(typed.required = list.value === ANOTHER));

  function change() {
    adapt();
    if (list.value === ANOTHER) typed.focus();
    else location.hash = linkTo({ view: "counters", group: list.value });
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const group = list.value === ANOTHER ? typed.value : list.value;
    location.hash = linkTo({ view: "counters", group, counter: counter.value });
  }

  return {
    node: el("form", { class: "finder", role: "search", submit },
      field("Group", list), naming, field("Counter", counter), el("button", {}, "Show")),
    /** @type {(groups: string[], current: string) => void} */
    show(groups, current) {
      const ids = [...new Set([...groups, current])].filter(Boolean).sort();
      const before = typed.required && typed.value ? ANOTHER : current;
      fill(list, ids.map((id) => el("option", { value: id }, id)), el("option", { value: ANOTHER }, "Another…"));
      list.value = before || ANOTHER;
      adapt();
    },
  };
}
