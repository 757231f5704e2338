// @ts-check
// The console's view that erases one voter from every poll that the key may manage.

import { ask, el } from "../common/dom.js";
import { checkedForm, field, input } from "./forms.js";
import { count } from "./text.js";
import { linkTo, query, title } from "./widgets.js";

/** @import { View } from "./types.js" */

/** @param {View} view */
export function eraseView(view) {
  const reached = view.status.key?.polls ?? ["*"];
  const reach = reached.includes("*") ? "every poll" : `the polls that this key reaches (${reached.join(", ")})`;
  const erased = el("p", { id: "erased", class: "actions", hidden: true });
  const form = checkedForm(view, {
    id: "erase",
    fields: [field("Voter", input("voter", { autocapitalize: "none" }), "Exactly as in their link or token.")],
    buttons: [el("button", { class: "danger solid" }, "Erase voter")],
    check: ({ voter }) => (voter.trim() ? [] : [{ field: "voter", text: "Enter a voter." }]),
    async send(values, { attempt, report }) {
      const voter = values.voter.trim();
      const text = `They are erased from ${reach}. This cannot be undone.`;
      if (!(await ask({ title: `Erase ${voter}?`, text, yes: "Erase", no: "Cancel" }))) return;
      erased.hidden = true;
      const polls = [];
      let [cursor, pages, tries] = ["", 0, 0];
      do {
        /** @type {{ polls: string[], next?: string }} */
        const page = await attempt("The voter may have been erased from some polls", (signal) => {
          tries++;
          return view.api("POST", `/v1/erasures?${query({ voter, cursor })}`, { signal });
        });
        polls.push(...page.polls);
        [cursor, pages] = [page.next ?? "", pages + 1];
      } while (cursor);
      form.clear();
      // A repeat finds nothing in the polls that the try before it cleared.
      if (tries > pages) report("The voter is erased. A reply was lost, so some polls may go unnamed.", "good");
      else if (polls.length) report(`The voter is erased from ${count(polls.length, "poll")}.`, "good");
      else report("No poll holds that voter.", "good");
      erased.replaceChildren(...polls.map((id) => el("a", { href: linkTo({ view: "poll", id }) }, id)));
      erased.hidden = !polls.length;
    },
  });
  return [el("div", { class: "narrow stack" }, title("Erase a voter"), el("div", { class: "card stack" },
    el("p", {}, `Removes a voter's id, name, waiting place, recorded refusal and bar from ${reach}. `,
      "Their ballots keep their seats and votes, and belong to nobody."),
    form.node, erased))];
}
