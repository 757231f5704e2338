// A vote's options, as a list to choose from that shows the results too.

import { el, fill, say } from "./dom.js";
import { tally } from "./summary.js";

/** Makes the list once, so that a new tally never moves the focus. `onPick` gets the ids chosen. */
export function optionList(poll, words, onPick) {
  const most = Math.min(poll.max_choices, poll.options.length);
  const legend = el("legend");
  const rows = poll.options.map(({ id }) => ({
    input: el("input", { type: most === 1 ? "radio" : "checkbox", name: "choice", value: id }),
    text: el("span", { class: "option-text" }),
  }));
  const change = () => onPick(new Set(rows.filter(({ input }) => input.checked).map(({ input }) => input.value)));
  const node = el("fieldset", { class: "options", change }, legend, rows.map(({ input, text }) => el("label", { class: "option" }, input, text)));

  function show(poll, { chosen, held, editable }) {
    say(legend, editable ? words.choose(most) : words.results);
    node.classList.toggle("readonly", !editable);
    poll.options.forEach((option, i) => {
      const { input, text } = rows[i];
      // The voter's own seat in a full option is theirs to keep.
      const full = option.votes >= option.capacity && !held.has(option.id);
      input.checked = chosen.has(option.id);
      input.disabled = !editable || (!input.checked && (full || (most > 1 && chosen.size >= most)));
      fill(text, tally(poll, option, words, held.has(option.id)));
    });
  }
  return { node, show };
}
