// @ts-check
// Lines to paste that count a visit. A key may be any text, so each line escapes it for the language that it is
// pasted into.

import { serviceURL } from "../common/api.js";
import { el } from "../common/dom.js";
import { copyable, hint, query } from "./widgets.js";

/** Only ASCII is left, which reads the same in a page of any encoding, or of none. */
const forHTML = (/** @type {string} */ text) => text.replace(/[&"<>]|[^ -~]/gu, (sign) => `&#${sign.codePointAt(0)};`);

/** Form encoding leaves no quote or bracket that a shell or Markdown would act on. */
const encoded = (/** @type {Record<string, string>} */ params) => query(params).replaceAll("%2F", "/");

/**
 * The contents of the card.
 * @param {string} group
 * @param {string} key Empty for the whole site.
 * @param {boolean} isPublic
 */
export function snippets(group, key, isPublic) {
  const base = serviceURL(`/v1/counters/${encodeURIComponent(group)}`).replaceAll("'", "%27");
  const example = key || "/hello";
  const authorization = isPublic ? "" : ' -H "Authorization: Bearer $HEADCOUNT_API_KEY"';
  const curl = copyable("curl", `curl -X POST '${base}/visits?${encoded({ key: example })}'${authorization}`);
  const data = `data-group="${forHTML(group)}"${key && ` data-key="${forHTML(key)}"`}`;
  const tag = `<span data-headcount="total"></span>\n<script async src="${serviceURL("/embed.js")}" ${data}></script>`;
  const forBrowsers = [
    copyable("Embed tag", tag),
    copyable("Badge", `![visits](${base}/badge.svg?${encoded({ key: example, count: "true" })})`),
  ];
  const usage = key
    ? "Without data-key, the tag counts each page under its own path."
    : 'The tag counts each page under its own path. With data-scope="site", the span shows the whole site.';
  const help = isPublic
    ? `${usage} Your site must be in HEADCOUNT_ALLOWED_ORIGINS.`
    : "This group is not public. The tag and the badge work once it is in HEADCOUNT_PUBLIC_GROUPS.";
  return [el("h2", {}, "Count a visit"), ...(isPublic ? [...forBrowsers, curl] : [curl, ...forBrowsers]), hint(help)];
}
