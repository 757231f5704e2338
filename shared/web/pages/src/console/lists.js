// @ts-check
// Lists as people paste them, and as spreadsheets open them. Nothing is dropped without a note.

/** @typedef {{ items: string[], notes: string[], problem?: string }} List With a problem, none of it is used. */

const ADDRESS = /[^\s<>()",;:]+@[^\s<>()",;:]+/g;
const MAX_VOTERS = 1000;
const MAX_VOTER_BYTES = 256;
const MAX_CODE_BYTES = 128;
const HEADER = /^(e-?mail( address(es)?)?|voters?|(coupon[ _]?|promo[ _]?)?codes?|coupons?|이메일|코드|쿠폰)$/i;

const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text).length;

/** The lines that hold anything, each with its number and without the quotes that a spreadsheet puts around a cell. */
function linesOf(/** @type {string} */ text) {
  const lines = text.split(/\r\n?|\n/)
    .map((line, i) => ({ number: i + 1, text: line.trim().replace(/^"([^"]*)"$/, "$1").trim() }))
    .filter((line) => line.text);
  const header = lines.length > 1 && HEADER.test(lines[0].text) && lines.shift();
  return { lines, notes: header ? [`“${header.text}” was taken for a heading, and left out.`] : [] };
}

/**
 * @param {string[]} items
 * @param {(item: string) => string} identity
 * @param {string[]} notes
 * @returns {List}
 */
function withoutRepeats(items, identity, notes) {
  const seen = new Set();
  const distinct = items.filter((item) => !seen.has(identity(item)) && seen.add(identity(item)));
  const repeats = items.length - distinct.length;
  return { items: distinct, notes: repeats ? [...notes, `Repeats left out: ${repeats}.`] : notes };
}

/** @type {(problem: string) => List} */
const refused = (problem) => ({ items: [], notes: [], problem });

/**
 * Reads voters that are parted by lines, commas or semicolons. Of a line with addresses only they count, as in
 * `Ann Lee <ann@example.com>`, and addresses that differ only in case are one voter, as first spelled.
 * @param {string} text
 * @returns {List}
 */
export function readVoters(text) {
  const { lines, notes } = linesOf(text.normalize("NFC"));
  const voters = [];
  for (const line of lines) {
    const parts = line.text.replace(/"[^"@]*"\s*(?=<)/g, "").split(/[,;\t]/).map((part) => part.trim()).filter(Boolean);
    const addresses = line.text.match(ADDRESS);
    const others = parts.filter((part) => !part.match(ADDRESS));
    if (addresses && others.length) notes.push(`Line ${line.number}: “${others.join(", ")}” is no address: left out.`);
    const found = addresses ?? parts;
    if (found.some((voter) => bytes(voter) > MAX_VOTER_BYTES)) return refused(`Line ${line.number} is too long.`);
    voters.push(...found);
  }
  const list = withoutRepeats(voters, (voter) => (voter.includes("@") ? voter.toLowerCase() : voter), notes);
  if (list.items.length > MAX_VOTERS) return refused("That is more than 1,000 voters. Use headcount polls invite.");
  return list.items.length ? list : refused("Enter at least one voter.");
}

/**
 * Reads one code from each line.
 * @param {string} text
 * @returns {List}
 */
export function readCodes(text) {
  const { lines, notes } = linesOf(text);
  for (const { number, text: code } of lines) {
    const line = `Line ${number}`;
    if (/[,;\p{Cc}]/u.test(code)) return refused(`${line} has several columns. Keep only one code on each line.`);
    if (/^\d(\.\d+)?E\+\d+$/.test(code)) return refused(`${line} is ${code}: a spreadsheet has rounded the code.`);
    if (bytes(code) > MAX_CODE_BYTES) return refused(`${line} is longer than a code's ${MAX_CODE_BYTES} bytes.`);
  }
  const list = withoutRepeats(lines.map((line) => line.text), (code) => code, notes);
  return list.items.length ? list : refused("Enter at least one code.");
}

/**
 * Parts a list into requests that stay within the service's limit on a body, whatever the items' length.
 * @param {string[]} items
 */
export function* batches(items, size = 200) {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/**
 * CSV as the service writes it: marked as UTF-8, and with a ' before each cell that a spreadsheet would run.
 * @param {string[][]} rows
 */
export function toCSV(rows) {
  const guarded = (/** @type {string} */ cell) => (/^[' ]*[=+\-@\t\r＝＋－＠]/.test(cell) ? `'${cell}` : cell);
  const quoted = (/** @type {string} */ cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return `\ufeff${rows.map((row) => `${row.map(guarded).map(quoted).join(",")}\r\n`).join("")}`;
}
