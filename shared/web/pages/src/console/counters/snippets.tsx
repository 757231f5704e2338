// Lines to paste that count or show visits. A key may be any text, so each line escapes it for the language that it is
// pasted into.

import { useState } from "preact/hooks";

import { serviceURL } from "../../common/api.js";
import { Card, Copyable, Hint, Tabs, query, useStatus } from "../kit/index.ts";

const USES = { page: "Page", list: "List", site: "Total", app: "App", badge: "Badge", backend: "curl" };

/** Only ASCII is left, which reads the same in a page of any encoding, or of none. */
const forHTML = (text: string) => text.replace(/[&"<>]|[^ -~]/gu, (sign) => `&#${sign.codePointAt(0)};`);

/** For each use, what to know about it and its snippets by name. `key` is empty for the whole site. */
function snippets(group: string, key: string): Record<keyof typeof USES, [string, Record<string, string>]> {
  const base = serviceURL(`/v1/counters/${encodeURIComponent(group)}`).replaceAll("'", "%27");
  // Form encoding leaves no quote or bracket that a shell or Markdown would act on.
  const keyed = query({ key }).replaceAll("%2F", "/");
  const [script, link] = [`src="${serviceURL("/embed.js")}" data-group="${forHTML(group)}"`, forHTML(key || "/about")];
  const tag = (more = "") => `<script async ${script}${more}></script>`;
  const figure = (more = "") => `<span data-headcount="total"${more}></span>`;
  const badge = (more = "") => `![visits](${base}/badge.svg?${keyed}${more})`;
  const target = key ? `'${base}/visits?${keyed}'` : `'${base}/visits' -G --data-urlencode "key=$PAGE"`;
  return {
    page: [`${key ? "Without data-key, the" : "The"} tag counts each page under its own path.`,
      { "Count a page": `${figure()}\n${tag(key && ` data-key="${link}"`)}` }],
    list: ["Put one span beside each link, and the tag once in the page. Only the page itself is counted.",
      { "Show another page's count": `<a href="${link}">...</a> ${figure(` data-key="${link}"`)}\n${tag()}` }],
    site: ["The figure is as of the last flush. A page needs the tag only once.",
      { "Show the whole site's total": `${figure(' data-scope="site"')}\n${tag()}` }],
    app: ['If the routes follow a #, write data-spa="hash".',
      { "Count each route of a single-page app": tag(' data-spa="history"') }],
    badge: !key ? ["A badge shows one counter. Choose one, or enter a key such as readme in the Counter box.", {}]
      : ["A page with the tag and a badge that counts would count each visit twice.",
        { "Only show, beside the tag": badge(), "Count and show, where no script runs": badge("&count=true") }],
    backend: ["With a key, any group can be counted.",
      { "Count from a backend": `curl -X POST ${target} -H "Authorization: Bearer $HEADCOUNT_API_KEY"` }],
  };
}

export function Snippets({ group, counter }: { group: string; counter: string }) {
  const isPublic = useStatus().counters?.public_groups.includes(group);
  const [chosen, choose] = useState<keyof typeof USES>();
  const use = chosen ?? (isPublic ? "page" : "backend");
  const [help, texts] = snippets(group, counter)[use];
  const needs = isPublic
    ? use !== "badge" && use !== "backend" && "Your site must be in HEADCOUNT_ALLOWED_ORIGINS."
    : "This group is not public. The tag and the badge work once it is in HEADCOUNT_PUBLIC_GROUPS.";
  return <Card id="snippets" title="Snippets">
    <Tabs label="Use" names={USES} value={use} onChange={(to) => choose(to)} />
    {Object.entries(texts).map(([name, text]) => <Copyable key={name} name={name} text={text} />)}
    <Hint>{help} {needs}</Hint>
  </Card>;
}
