// Days as stacked columns. The chart is a slider over the days, so that a keyboard and a screen reader get every figure
// that a pointer does.

import { useState } from "preact/hooks";

import { type Parent, type Schemas, count, words } from "../kit/index.ts";

// A day of history is a plain date, which the browser's zone must not shift.
const [withoutYear, withYear] = ([undefined, "numeric"] as const)
  .map((year) => new Intl.DateTimeFormat("en", { timeZone: "UTC", year, month: "short", day: "numeric" }));
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 2 }).format;
const STEPS: Record<string, number> =
  { ArrowLeft: 1, ArrowDown: 1, ArrowRight: -1, ArrowUp: -1, Home: Infinity, End: -Infinity };

/** A round number at or above `most`, whose half is whole too. */
function ceiling(most: number) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].map((step) => Math.round(step * power));
  return tops.find((top) => top >= most && top % 2 === 0) ?? 10 * power;
}

export function Chart({ days, children: caption }: Parent & { days: Schemas["VisitDay"][] }) {
  /** The day in the readout, counted back from the last. */
  const [back, setBack] = useState(0);
  const last = days.length - 1;
  const point = (to: number) => setBack(Math.max(0, Math.min(to, last)));
  const index = Math.max(0, last - back);
  const dates = last >= 90 || days[0].date.slice(0, 4) !== days[last].date.slice(0, 4) ? withYear : withoutYear;
  const nameOf = (i: number) => dates.format(Date.parse(days[i].date));
  const { total, pc, mobile } = days[index];
  const figures = `${count(total, "visit")} · ${words.number(pc)} PC · ${words.number(mobile)} mobile`;
  const most = Math.max(...days.map((day) => day.total));
  const top = ceiling(most);

  function aim(event: PointerEvent) {
    const { right, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    point(Math.floor(((right - event.clientX) / width) * days.length));
  }

  function step(event: KeyboardEvent) {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    point(back + STEPS[event.key]);
  }

  return <>
    <div class="chart">
      <p class="readout" aria-hidden="true"><strong>{nameOf(index)}</strong> {figures}</p>
      <div class="scale" aria-hidden="true">{[top, top / 2, 0].map((value) => <span>{compact(value)}</span>)}</div>
      <div class="plot" role="slider" tabindex={0} aria-label="Visits by day" aria-valuemin={1}
        aria-valuemax={days.length} aria-valuenow={index + 1} aria-valuetext={`${nameOf(index)}: ${figures}`}
        style={{ "--index": index, "--days": days.length, "--top": top }}
        onKeyDown={step} onPointerMove={aim} onPointerDown={aim}>
        <div class="days">{days.map((day) => <span style={{ "--pc": day.pc, "--mobile": day.mobile }} />)}</div>
        {!most && <p class="no-visits quiet">No visits in these days</p>}
      </div>
      <div class="axis" aria-hidden="true">{[0, days.length >> 1, last].map((i) => <span>{nameOf(i)}</span>)}</div>
    </div>
    <p class="legend"><span><i class="swatch" />PC<i class="swatch mobile" />Mobile</span><span>{caption}</span></p>
  </>;
}
