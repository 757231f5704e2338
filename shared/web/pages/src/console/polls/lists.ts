// Lists as people paste them: one value on each line. Nothing is dropped without a note, and a table is left to the
// command line, which can be told its column.

/** With a problem, none of it is used. */
export type List = { items: string[]; notes: string[]; problem?: string };

const MAX_VOTERS = 1000;
const HEADING_WORD = "e[- ]?mail|address|name|full|first|last|voter|member|user|id|code|coupon|voucher|promo|" +
  "promotion|discount|gift|card|serial|number|이메일|이름|성명|회원|아이디|주소|코드|쿠폰|번호";
const HEADING = new RegExp(`^((${HEADING_WORD})(e?s)?[ _-]?)+:?$`, "i");
/** An address as a mail program writes it, with the name in front. */
const NAMED_ADDRESS = /^(?:"[^"]*"|[^<>,;\t"]*?) *<([^\s<>@]+@[^\s<>]+)>$/;

interface Kind {
  noun: string;
  maxBytes: number;
  /** The command that reads a table of them. */
  command: string;
  /** What two values that count as one have in common. */
  identity: (value: string) => string;
  /** What is wrong with a value, beyond its length. */
  flaw: (value: string) => string | false;
}

const refused = (problem: string): List => ({ items: [], notes: [], problem });

function readList(lines: string[], { noun, maxBytes, command, identity, flaw }: Kind): List {
  const values: string[] = [];
  for (const [i, raw] of lines.entries()) {
    const line = raw.trim();
    // A spreadsheet writes an empty row as its separators, and puts quotes around a cell that holds one.
    if (/^[,;\s"]*$/.test(line)) continue;
    const quoted = /^"((?:[^"]|"")*)"$/.exec(line)?.[1].replaceAll('""', '"').trim();
    const value = quoted ?? line;
    if (quoted === undefined && /[,;\t"]/.test(line)) {
      return refused(`Line ${i + 1} has several columns. Keep one ${noun} on each line, or use: ${command}`);
    }
    const wrong = new Blob([value]).size > maxBytes ? `is longer than ${maxBytes} bytes` : flaw(value);
    if (wrong) return refused(`Line ${i + 1} ${wrong}.`);
    values.push(value);
  }
  const notes = values.length > 1 && HEADING.test(values[0]) ? [`“${values.shift()}” is a heading: left out.`] : [];
  const seen = new Set<string>();
  const items = values.filter((value) => !seen.has(identity(value)) && seen.add(identity(value)));
  if (items.length < values.length) notes.push(`Repeats left out: ${values.length - items.length}.`);
  return items.length ? { items, notes } : refused(`Enter at least one ${noun}.`);
}

const linesOf = (text: string) => text.split(/\r\n?|\n/);

/** Of `Ann Lee <ann@example.com>` the address counts. Addresses that differ only in case are one, as first spelled. */
export function readVoters(text: string, poll: string) {
  const command = `headcount polls invite ${poll} --file FILE`;
  const lines = linesOf(text.normalize("NFC")).map((line) => line.trim().replace(NAMED_ADDRESS, "$1"));
  const list = readList(lines, {
    noun: "voter", maxBytes: 256, command,
    identity: (voter) => (voter.includes("@") ? voter.toLowerCase() : voter),
    flaw: (voter) => voter.includes("@") && /\s/.test(voter) && "has more than an address",
  });
  return list.items.length > MAX_VOTERS ? refused(`That is more than 1,000 voters. Use: ${command}`) : list;
}

export const readCodes = (text: string, poll: string) => readList(linesOf(text), {
  noun: "code", maxBytes: 128, command: `headcount polls codes add ${poll} FILE`,
  identity: (code) => code,
  flaw: (code) => /^\d(\.\d+)?E\+\d+$/.test(code) && `is ${code}: a spreadsheet has rounded the code`,
});

/** Splits a list into requests that stay within the service's limit on a body, whatever the items' length. */
export function* batches(items: string[], size = 200) {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** CSV as the service writes it: marked as UTF-8, and with a ' before each cell that a spreadsheet would run. */
export function toCSV(rows: string[][]) {
  const guarded = (cell: string) => (/^[' ]*[=+\-@\t\r＝＋－＠]/.test(cell) ? `'${cell}` : cell);
  const quoted = (cell: string) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return `\ufeff${rows.map((row) => `${row.map(guarded).map(quoted).join(",")}\r\n`).join("")}`;
}
