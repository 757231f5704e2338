// @ts-check
// What a voter asks for, and how it compares with a ballot.

/** @import { Ballot } from "../common/types.js" */

/** @typedef {{choices: string[], name: string, seats: number}} Answer */

/** @type {(ballot: Ballot | null) => Answer} */
export const answerOf = (ballot) =>
  ({ choices: ballot?.choices ?? [], name: ballot?.name ?? "", seats: ballot?.seats ?? 1 });

/**
 * A name as it is sent: one line, or nothing if no part of it can be seen. Joiners stay, since Persian and emoji need
 * them, but marks that would turn the text around it do not.
 * @param {string} typed
 */
export function cleanName(typed) {
  const name = typed
    .replace(/[\p{Cs}\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069]/gu, "")
    .replace(/[\s\p{Cc}]+/gu, " ");
  return /[^\s\p{Default_Ignorable_Code_Point}\u2800]/u.test(name) ? name.trim().normalize() : "";
}

/** @type {(a: string[], b: string[]) => boolean} */
export const sameChoices = (a, b) => a.length === b.length && new Set([...a, ...b]).size === a.length;

/**
 * The parts of an answer, or of some of its parts, that differ from another answer.
 * @type {(from: Answer, to: Partial<Answer>) => Partial<Answer>}
 */
export const changes = (from, { choices, name, seats }) => ({
  ...(choices && !sameChoices(from.choices, choices) && { choices }),
  ...(name !== undefined && cleanName(from.name) !== cleanName(name) && { name }),
  ...(seats !== undefined && from.seats !== seats && { seats }),
});

/** @type {(from: Answer, to: Partial<Answer>) => boolean} */
export const differs = (from, to) => Object.keys(changes(from, to)).length > 0;

/**
 * Whether a ballot is what a write of an answer would leave. Any name will do for an answer that has none.
 * @type {(ballot: Ballot | null, wanted: Answer | null) => boolean}
 */
export const fulfils = (ballot, wanted) =>
  Boolean(ballot && wanted && !differs(answerOf(ballot), { ...wanted, name: wanted.name || undefined }));

/**
 * Carries unsent marks over to a ballot that was changed elsewhere, with the slots that either side added or removed.
 * @type {(base: string[], mine: string[], theirs: string[]) => string[]}
 */
export function mergeMarks(base, mine, theirs) {
  const [before, kept] = [new Set(base), new Set(mine)];
  const added = mine.filter((start) => !before.has(start));
  return [...new Set([...theirs.filter((start) => kept.has(start) || !before.has(start)), ...added])];
}
