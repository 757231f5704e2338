// What a form holds, and what may be wrong with it.

/** Each field's text, under the name that the API gives the field. A box that is not ticked is empty. */
export type Values = Record<string, string>;

/** An error stops the form, and a warning makes it ask first. */
export type Finding = { field: string; text: string; warning?: boolean };

export const error = (field: string, text: string): Finding => ({ field, text });
export const warning = (field: string, text: string): Finding => ({ field, text, warning: true });

export const ID_PATTERN = "[A-Za-z0-9][\\w.\\-]{0,63}";
export const ID_RULE = "Use up to 64 of A-Z a-z 0-9 _ . - and start with a letter or digit.";
export const isID = (text: string) => new RegExp(`^${ID_PATTERN}$`).test(text);

/** Whether a date begins with a year that somebody could mean. */
export const hasSoundYear = (date = "") => Number.parseInt(date) >= 1980 && Number.parseInt(date) <= 9998;

/** A whole number as people write it, with any separator between its thousands, or else NaN. */
export function wholeNumber(text = "") {
  const plain = text.normalize("NFKC").trim();
  return /^(\d+|[1-9]\d{0,2}([.,' ]\d{3})+)$/.test(plain) ? Number(plain.replace(/\D/g, "")) : NaN;
}
