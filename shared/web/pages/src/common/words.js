// @ts-check
// Chooses the language of the words.

import { english as inEnglish } from "./english.js";
import { korean } from "./korean.js";

export { korean };

const spoken = navigator.languages.filter((tag) => /^(en|ko)\b/.test(tag));

export const english = () => inEnglish(spoken.find((tag) => tag.startsWith("en")) ?? "en", navigator.languages[0]);

/** The words in whichever of the two languages the browser lists first. */
export const preferred = () => (spoken[0]?.startsWith("ko") ? korean() : english());
