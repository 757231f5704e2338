// @ts-check
// The console's view of scoped keys, which only the main key has.

import { ask, el, fill } from "../common/dom.js";
import { checkedForm, draftOf, field, findingSlot, input } from "./forms.js";
import { SCOPES, checkGrant, grantOf } from "./grant.js";
import { PACE, feedback, livePanel } from "./requests.js";
import { words } from "./text.js";
import { card, copyable, empty, note, rowButton, rowList, title } from "./widgets.js";

/** @import { ScopedKey, View } from "./types.js" */

/** @param {View} view */
export function keysView(view) {
  const outcome = feedback(view);
  const list = rowList(outcome.action, revoke);
  const nothing = empty("No scoped keys", "Give each backend or team a key that can do only what it needs.");
  const panel = livePanel(view, {
    body: el("div", {}, list, nothing), pace: PACE.costly,
    read: () => view.api("GET", "/v1/keys"),
    draw(/** @type {{ keys: ScopedKey[] }} */ { keys }) {
      fill(list, keys.map(keyRow));
      [list.hidden, nothing.hidden] = [!keys.length, keys.length > 0];
    },
  });

  /** @type {(id: string, name: string) => Promise<void>} */
  async function revoke(id, name) {
    const text = "Whatever uses it is refused within a minute. This cannot be undone.";
    if (!(await ask({ title: `Revoke the key “${name}”?`, text, yes: "Revoke", no: "Cancel" }))) return;
    await outcome.write("The key may have been revoked", "DELETE", `/v1/keys/${id}`);
    outcome.report(`Revoked “${name}”.`, "good");
    if (secret.dataset.key === id) secret.hidden = true;
    panel.again();
  }

  const secret = el("section", { id: "secret", class: "card stack", hidden: true });

  /** @param {ScopedKey & { key: string }} made */
  function showOnce({ id, name, key }) {
    secret.dataset.key = id;
    secret.replaceChildren(
      copyable(`The key “${name}”`, key),
      note("warn", "Copy it now. Only its hash is stored, so it is never shown again."));
    secret.hidden = false;
    secret.querySelector("button")?.focus();
  }

  const form = checkedForm(view, {
    id: "create-key", draft: draftOf("new-key"), fields: keyFields(), check: checkGrant,
    buttons: [el("button", { class: "primary" }, "Create key")],
    async send(values, { attempt }) {
      // A repeat could not bring back the secret of a key whose reply was lost.
      const doubt = "Revoke the key if it appears in the list: it may have been made";
      const body = grantOf(values);
      const create = (/** @type {AbortSignal} */ signal) => view.api("POST", "/v1/keys", { body, signal });
      showOnce(await attempt(doubt, create, { once: true }).finally(panel.again));
      form.clear();
    },
  });

  return [title("Keys"), el("div", { class: "columns" },
    el("div", { class: "stack" }, secret, card("keys", "Scoped keys", outcome.node, panel.nodes)),
    card("new-key", "New key", form.node))];
}

const keyFields = () => [
  field("Name", input("name", { placeholder: "shop-backend", autocapitalize: "none" })),
  el("fieldset", { class: "field scopes" }, el("legend", {}, "Scopes"), findingSlot(),
    Object.entries(SCOPES).map(([scope, help]) => el("label", { class: "tick" },
      input(scope, { type: "checkbox" }), el("span", {}, scope), " ", el("span", { class: "quiet" }, help)))),
  field("Groups", input("groups", { placeholder: "All", autocapitalize: "none" }), "Ids or prefixes: blog, shop-*"),
  field("Polls", input("polls", { placeholder: "All", autocapitalize: "none" })),
];

const reach = (/** @type {string[]} */ patterns) => (patterns.includes("*") ? "all" : patterns.join(", ") || "none");

/** @param {ScopedKey} key */
function keyRow({ id, name, scopes, groups, polls, created_at: createdAt }) {
  const has = (/** @type {string} */ kind) => scopes.some((scope) => scope.startsWith(kind));
  const facts = [
    has("counters") && `Groups: ${reach(groups)}`,
    has("polls") && `Polls: ${reach(polls)}`,
    createdAt && `Made ${words.moment(createdAt)}`,
  ];
  return el("li", {},
    el("span", { class: "grow" },
      el("strong", { dir: "auto" }, name), " ", el("code", { class: "quiet" }, id), " ",
      el("span", { class: "line pills" }, scopes.flatMap((scope) => [el("span", { class: "pill" }, scope), " "])),
      el("span", { class: "quiet small line" }, facts.filter(Boolean).join(" · "))), " ",
    rowButton("Revoke", name, id, "danger"));
}
