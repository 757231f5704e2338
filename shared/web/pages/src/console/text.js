// @ts-check
// The console is in English only, and formats numbers and times as the voting page does.

import { english } from "../common/words.js";

export const words = english();

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${words.number(number)} ${noun}${number === 1 ? "" : "s"}`;
