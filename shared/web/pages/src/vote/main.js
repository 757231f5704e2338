// @ts-check
// The voting page. Data flows one way: session.js turns replies and the voter's actions into facts, screen.js derives
// a screen from the facts and the time, and draw.js copies that into the document.

import { serverNow } from "../common/api.js";
import { $, ask, copyText, saveFile, say } from "../common/dom.js";
import { preferred } from "../common/words.js";
import { nameField, startDrawing } from "./draw.js";
import { NOTHING_KNOWN } from "./facts.js";
import { derive } from "./screen.js";
import { openSession } from "./session.js";

/** A longer timeout would overflow, and fire at once. */
const LONGEST_TIMEOUT = 86_400_000;

const words = preferred();
const draw = startDrawing(words, (change) => session.edit(change));
let facts = NOTHING_KNOWN;
let alarm = 0;

const screenNow = () => derive(facts, serverNow(), words);

function redraw() {
  const screen = screenNow();
  draw(screen);
  clearTimeout(alarm);
  if (screen.live) alarm = setTimeout(redraw, Math.min(screen.live.changesIn + 1, LONGEST_TIMEOUT));
}

const id = location.pathname.split("/").findLast(Boolean) ?? "";
const session = openSession(id, new URLSearchParams(location.hash.slice(1)).get("token") || null, (changed) => {
  facts = changed;
  redraw();
});

$("ballot").addEventListener("submit", (event) => {
  event.preventDefault();
  const { live } = screenNow();
  if (!live?.cast?.enabled) return;
  if (!live.faulty) return session.cast(live.answer, live.wait);
  session.object();
  if (live.faulty === "name") nameField.focus();
});

$("withdraw").addEventListener("click", async () => {
  const [asked, { tag }] = [screenNow().live, facts];
  if (!asked?.withdraw?.enabled || !(await ask(asked.question))) return;
  // Someone who agreed to leave the list has not agreed to give up a seat that they got while they were being asked.
  if (facts.tag === tag) session.withdraw();
});

$("copy").addEventListener("click", async () => {
  say($("copy"), (await copyText($("code"))) ? words.copied : words.selected);
  setTimeout(() => say($("copy"), words.copy), 3000);
});

$("calendar").addEventListener("click", async () => {
  const file = await session.calendarFile().catch(() => null);
  say($("calendar-fault"), !file && words.noCalendar);
  if (file) saveFile(file, `${id}.ics`);
});

// A turned phone has room for other days.
addEventListener("resize", redraw);

// Another voter's link to the same poll differs only in its fragment, which loads nothing.
addEventListener("hashchange", () => location.reload());
