// Lines to paste that count a visit. A key may be any text, so each line escapes
// it for the language that it is pasted into.

import { el } from "../dom.js";
import { copyable } from "./widgets.js";

const forHTML = (text) => text.replace(/[&"<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** Form encoding leaves no quote or bracket that a shell or Markdown would act on. */
const query = (params) => String(new URLSearchParams(params)).replaceAll("%2F", "/");

/** The contents of the card. Without a key, they are for a group that has no counter yet. */
export function snippets(group, key, isPublic) {
  const base = `${location.origin}/v1/counters/${encodeURIComponent(group).replaceAll("'", "%27")}`;
  const example = key ?? "/hello";
  const keyAttribute = key ? ` data-key="${forHTML(key)}"` : "";
  const authorization = isPublic ? "" : ' -H "Authorization: Bearer $HEADCOUNT_API_KEY"';
  const curl = copyable("curl", `curl -X POST '${base}/visits?${query({ key: example })}'${authorization}`);
  const forBrowsers = [
    copyable("Embed tag", `<span data-headcount="total"></span>\n<script async src="${location.origin}/embed.js" data-group="${forHTML(group)}"${keyAttribute}></script>`),
    copyable("Badge", `![visits](${base}/badge.svg?${query({ key: example, count: true })})`),
  ];
  const help = isPublic
    ? `${key ? "Without data-key, the" : "The"} tag counts each page under its own path. Your site must be in HEADCOUNT_ALLOWED_ORIGINS.`
    : "This group is not public. The tag and the badge work once it is in HEADCOUNT_PUBLIC_GROUPS.";
  return [el("h2", {}, "Count a visit"), ...(isPublic ? [...forBrowsers, curl] : [curl, ...forBrowsers]), el("p", { class: "quiet small" }, help)];
}
