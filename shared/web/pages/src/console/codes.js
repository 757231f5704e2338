// @ts-check
// A drop's codes: how many it has, and uploading more.

import { el, say } from "../common/dom.js";
import { checkedForm, field } from "./forms.js";
import { batches, readCodes } from "./lists.js";
import { PACE, feedback, livePanel } from "./requests.js";
import { count, words } from "./text.js";
import { button, card, note, pollPath } from "./widgets.js";

/** @import { Poll, PollCard, View } from "./types.js" */

const PAGE_SIZE = 1000;
const MAX_FILE_BYTES = 1 << 20;

/** @type {(view: View, poll: Poll) => PollCard} */
export function codesCard(view, poll) {
  const path = `${pollPath(poll.id)}/codes`;
  const stock = el("p");
  const shortage = note("warn", "There are fewer codes than seats. A voter who finds none gets one later.");
  /** Whether there are too many codes to count the free ones. */
  let many = false;
  const panel = livePanel(view, {
    body: el("div", { class: "stack" }, stock, shortage), pace: PACE.costly,
    read: () => view.api("GET", `${path}?limit=${PAGE_SIZE}`),
    draw(/** @type {{ codes: { receipt: string | null }[], next?: string }} */ { codes, next }) {
      const free = codes.filter(({ receipt }) => !receipt).length;
      many = Boolean(next);
      const stocked = count(codes.length, "code");
      say(stock, many ? `More than ${stocked}.` : `${stocked}, ${words.number(free)} free.`);
      shortage.hidden = many || codes.length >= poll.capacity;
    },
  });

  const list = el("textarea", { name: "list", rows: 3, autocapitalize: "none", spellcheck: "false" });
  const reading = feedback(view);
  const picker = el("input", { id: "code-file", type: "file", accept: ".txt,.csv", hidden: true });
  picker.addEventListener("change", reading.action(load));

  async function load() {
    const [file] = picker.files ?? [];
    picker.value = "";
    if (!file) return;
    if (file.size > MAX_FILE_BYTES) return reading.report("That file is over 1 MB. Use headcount polls codes add.");
    const bytes = new Uint8Array(await file.arrayBuffer());
    // Excel's "Unicode text" is UTF-16, and begins with this mark.
    const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
    if (text.includes("\ufffd")) return reading.report("That file is not UTF-8 text. Save it as CSV UTF-8.");
    list.value = text;
    form.update();
  }

  const form = checkedForm(view, {
    id: "add-codes",
    fields: [field("New codes", list, "One on each line. A code that the poll has already is ignored.")],
    buttons: [el("button", { class: "primary" }, "Upload codes"), button("Choose a file", () => picker.click())],
    check(values) {
      const { problem } = readCodes(values.list);
      return problem ? [{ field: "list", text: problem }] : [];
    },
    async send(values, { write, report }) {
      const { items, notes } = readCodes(values.list);
      let sent = 0;
      for (const codes of batches(items)) {
        if (sent) report(`Uploaded ${words.number(sent)} of ${words.number(items.length)}…`, "good");
        await write("Some of the codes may have been added", "POST", path, { codes });
        sent += codes.length;
      }
      form.clear();
      report([`Uploaded ${count(sent, "code")}.`, ...notes].join(" "), "good");
      panel.again();
    },
  });
  return {
    node: card("codes", "Codes", panel.nodes, form.node, picker, reading.node),
    show(state) {
      poll = state.poll;
    },
    seatsMoved: () => many || panel.again(),
  };
}
