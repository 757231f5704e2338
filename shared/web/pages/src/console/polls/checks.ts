// What a poll's form finds by looking at several fields. The service finds what it cannot accept, and names the field,
// so most of this is what it would accept although it is probably a slip.

import { reaches } from "../kit/access.ts";
import type { Poll } from "../kit/api.ts";
import { DAY, addDays, dateAt, instantOf, isZone, wallClock } from "../kit/calendar.ts";
import { ID_RULE, type Values, error, hasSoundYear, isID, warning, wholeNumber } from "../kit/values.ts";
import { type Setting, activeFields, filledRows, pollID, valuesOf } from "./definition.ts";
import { linkExpiry } from "./facts.ts";

export function checkNew(values: Values, setting: Setting) {
  const active = activeFields(values, setting);
  const id = pollID(values, setting.polls);
  const findings = checkTimes(values, setting);
  if (active.has("options")) findings.push(...checkOptions(values));
  if (active.has("schedule")) findings.push(...checkSchedule(values, setting.now));
  if (values.kind === "vote" && !filledRows(values).length) {
    findings.push(error("options[0].label", "Give the vote at least one option, or make it a sign-up."));
  }
  if (!isID(id)) findings.push(error("id", ID_RULE));
  if (!reaches(setting.polls, id)) findings.push(error("id", `This key reaches only ${setting.polls?.join(", ")}.`));
  return findings;
}

export function checkEdit(values: Values, poll: Poll, setting: Setting) {
  const before = valuesOf(poll, setting.zone);
  const findings = [...checkTimes(values, setting), ...checkOptions(values), ...checkLinks(values, poll, setting.zone)];
  const endsByFilling = poll.when_full === "close" && !wholeNumber(values.waitlist) && !poll.hold_seconds;
  if (endsByFilling && wholeNumber(values.capacity) === poll.taken) {
    findings.push(warning("capacity", "That leaves no seat free, which ends the poll."));
  }
  return findings.filter(({ field, warning }) => !warning || values[field] !== before[field]);
}

/** A personal link carries its expiry, and the service keeps no record of the links that it has signed. */
function checkLinks(values: Values, poll: Poll, zone: string) {
  const before = valuesOf(poll, zone);
  const later = (name: string) => values[name] > before[name];
  const closeMoved = before.closes_at && (!values.closes_at || later("closes_at"));
  const field = closeMoved ? "closes_at" : !values.closes_at && ["opens_at", "schedule.to"].find(later);
  if (!field) return [];
  const expiry = wallClock(Date.parse(linkExpiry(poll, Date.parse(poll.created_at))), zone);
  if (!values[field] || values[field] > expiry) {
    return [warning(field, `Personal links already sent may expire by ${expiry.slice(0, 10)}. Send new ones.`)];
  }
  return poll.guests ? [] : [warning(field, "Personal links keep their expiry. Send new ones if it is too early.")];
}

function checkOptions(values: Values) {
  const plain = (label: string) => label.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  return filledRows(values).flatMap(({ label, labelField }, i, rows) => {
    if (!label) return [error(labelField, "Give this option a label.")];
    const twin = rows.slice(0, i).find((other) => plain(other.label) === plain(label));
    return twin ? [warning(labelField, `Another option is called “${twin.label}” too.`)] : [];
  });
}

function checkTimes(values: Values, { now, zone }: Setting) {
  return ["opens_at", "closes_at"].filter((field) => hasSoundYear(values[field])).flatMap((field) => {
    const { instant, happens } = instantOf(values[field], zone);
    const [clock, meant] = [values[field], wallClock(instant, zone)].map((wall) => wall.slice(11));
    if (field === "closes_at" && values[field] <= values.opens_at) return [error(field, "Close it after it opens.")];
    if (field === "closes_at" && instant <= now) return [warning(field, "This time has passed, so it closes now.")];
    if (happens === "never") return [warning(field, `The clocks skip ${clock} that night, so this means ${meant}.`)];
    return happens === "twice" ? [warning(field, `The clocks show ${clock} twice that night. This is the first.`)] : [];
  });
}

function checkSchedule(values: Values, now: number) {
  const [zone, from, to, start, end] = ["time_zone", "from", "to", "day_start", "day_end"]
    .map((name) => values[`schedule.${name}`].trim());
  if (!isZone(zone)) return [error("schedule.time_zone", "Choose a zone from the list, such as Asia/Seoul.")];
  if (!hasSoundYear(from) || !hasSoundYear(to) || !start || !end) return [];
  // The clocks change within any year.
  const length = Math.min((Date.parse(to) - Date.parse(from)) / DAY + 1, 366);
  const findings = from < dateAt(now, zone) ? [warning("schedule.from", "This day has passed.")] : [];
  // A day that ends before it starts runs into the next.
  for (const [field, shift] of [["schedule.day_start", 0], ["schedule.day_end", Number(end <= start)]] as const) {
    const odd = Array.from({ length }, (_, i) => addDays(from, i + shift))
      .find((day) => instantOf(`${day}T${values[field]}`, zone).happens !== "once");
    if (odd) findings.push(warning(field, `The clocks change on ${odd}, and skip or repeat ${values[field]}.`));
  }
  return findings;
}
