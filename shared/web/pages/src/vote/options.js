// @ts-check
// A vote's options, as a list to choose from that shows the results too.

/** @import { Poll } from "../common/types.js" */
/** @import { Words } from "../common/english.js" */
import { el, fill, say } from "../common/dom.js";
import { kindOf, roomIn } from "../common/figures.js";
import { tally } from "../common/summary.js";

/**
 * Makes the list once, so that a new tally never moves the focus.
 * @param {Poll} poll
 * @param {Words} words
 * @param {(ids: Set<string>) => void} onPick
 */
export function optionList(poll, words, onPick) {
  const options = poll.options ?? [];
  const most = Math.min(poll.max_choices ?? 1, options.length);
  const legend = el("legend");
  const rows = options.map(({ id }) => ({
    input: el("input", { type: most === 1 ? "radio" : "checkbox", name: "choice", value: id }),
    text: el("span", { class: "option-text" }),
  }));
  const change = () => onPick(new Set(rows.filter(({ input }) => input.checked).map(({ input }) => input.value)));
  const node = el("fieldset", { class: "options", change },
    legend, rows.map(({ input, text }) => el("label", { class: "option" }, input, text)));

  /**
   * @param {Poll} poll
   * @param {{chosen: Set<string>, held: Set<string>, editable: boolean, mayChooseFull: boolean}} own
   */
  function show(poll, { chosen, held, editable, mayChooseFull }) {
    say(legend, editable ? words.choose(most) : kindOf(poll) === "booking" ? words.sections : words.results);
    node.classList.toggle("readonly", !editable);
    poll.options?.forEach((option, i) => {
      const { input, text } = rows[i];
      // The voter's own seat in a full option is theirs to keep.
      const full = !roomIn(option) && !held.has(option.id) && !mayChooseFull;
      input.checked = chosen.has(option.id);
      input.disabled = !editable || (!input.checked && (full || (most > 1 && chosen.size >= most)));
      fill(text, tally(poll, option, words, held.has(option.id)));
    });
  }
  return { node, show };
}
