// @ts-check
// An appointment's best times, and choosing the one on which it is settled.

import { ask, el, fill, saveFile } from "../common/dom.js";
import { meeting } from "../common/summary.js";
import { feedback } from "./requests.js";
import { words } from "./text.js";
import { button, card, hint, pollPath, rowButton, rowList } from "./widgets.js";

/** @import { BestTime, Poll, PollCard, View } from "./types.js" */

const NAMES_SHOWN = 8;

/**
 * With the offset, since on the day of a clock change a time alone can name two instants.
 * @param {string} start
 */
const startName = (start) => `${words.day(start)}, ${words.clock(start)} ${words.offset(start)}`;

/** @type {(view: View, poll: Poll, changed: () => void) => PollCard} */
export function timesCard(view, poll, changed) {
  const outcome = feedback(view);

  /** @param {string} start */
  async function choose(start) {
    const text = "Voters will see this time, and the poll closes if it is open. You can choose again later.";
    if (!(await ask({ title: `Meet on ${startName(start)}?`, text, yes: "Choose this time", no: "Cancel" }))) return;
    await outcome.write("The time may have been chosen", "PUT", `${pollPath(poll.id)}/chosen`, { start });
    changed();
  }

  const chosenTime = el("span", { class: "grow" });
  const chosen = el("div", { id: "chosen", class: "note verdict", "data-tone": "good" }, chosenTime,
    button("Calendar file", outcome.action(async () => {
      const event = await view.api("GET", `${pollPath(poll.id)}/chosen.ics`, { read: (reply) => reply.blob() });
      saveFile(event, `${poll.id}.ics`);
    }), { class: "slim" }));

  const list = rowList(outcome.action, choose);
  const nobody = hint(words.noBestTimes);

  const slots = el("select", { "aria-label": "Start" });
  // There may be thousands of slots, so they are listed only when somebody looks.
  const listSlots = () => fill(slots, (poll.slots ?? []).map(({ start }) =>
    el("option", { value: start }, startName(start))));
  const other = el("details", { id: "other-time", toggle: listSlots }, el("summary", {}, "Choose another time"),
    el("div", { class: "finder" }, slots, button("Choose", outcome.action(() => choose(slots.value)))));

  return {
    node: card("best", "Best times", chosen, outcome.node, list, nobody, other),
    show({ poll: { chosen: settled, taken }, times, can }) {
      const possible = times.filter(({ available }) => available > 0);
      chosen.hidden = !settled;
      if (settled) fill(chosenTime, "Chosen: ", meeting(settled, words));
      fill(list, possible.map((time) => timeRow(time, taken, can.choose)));
      [list.hidden, nobody.hidden, other.hidden] = [!possible.length, possible.length > 0, !can.choose];
    },
  };
}

/** @type {(time: BestTime, taken: number, canChoose: boolean) => HTMLElement} */
function timeRow(time, taken, canChoose) {
  const { start, available } = time;
  const people = (time.names?.length ? time.names : (time.voters ?? [])).slice(0, NAMES_SHOWN);
  const share = words.outOf(available, Math.max(available, taken));
  return el("li", {},
    el("span", { class: "grow" },
      meeting(time, words), " ",
      people.length > 0 && el("bdi", { class: "quiet small line" }, words.names(people, available))), " ",
    el("span", { class: "pill", "data-status": available >= taken && "open" }, share), " ",
    canChoose && rowButton("Choose", startName(start), start));
}
