// Headcount: counts this page and fills each [data-headcount]. It stores nothing.
(async () => {
  const { src, dataset: tag } = document.currentScript;
  const warn = (error) => console.warn(`Headcount: ${error.message}`);
  if (!tag.group) return warn(Error("the script tag needs data-group"));
  const api = new URL(`v1/counters/${encodeURIComponent(tag.group)}`, src);

  // Each run of escapes is decoded apart, so a stray % spoils nothing else.
  const decode = (run) => { try { return decodeURIComponent(run); } catch { return run; } };
  const path = location.pathname.replace(/(%[\da-f]{2})+/gi, decode);
  const page = tag.key || path.replace(/\/(index\.html)?\/*$/, "") || "/";
  const next = (event) => new Promise((go) => document.addEventListener(event, go));

  // With no header and no body, a request needs no preflight.
  const ask = async (url, method) => {
    const reply = await fetch(url, { method, credentials: "omit", keepalive: method == "POST" });
    const body = await reply.json();
    if (!reply.ok) throw Error(body.detail ?? reply.status);
    return body;
  };

  if (document.prerendering) await next("prerenderingchange");
  let visit;
  if (tag.count != "false") {
    const query = new URLSearchParams({ key: page });
    // An iPad calls itself a Mac, but no Mac has a touch screen.
    if (/Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1) query.set("device", "mobile");
    if (tag.oncePer) query.set("once_per", tag.oncePer);
    visit = ask(`${api}/visits?${query}`, "POST").catch(warn);
  }

  if (document.readyState == "loading") await next("DOMContentLoaded");
  const places = new Map();
  for (const place of document.querySelectorAll("[data-headcount]")) {
    const key = place.dataset.key || page;
    if ((place.dataset.group || tag.group) == tag.group) places.set(key, [...(places.get(key) ?? []), place]);
  }
  const show = (key, count) => {
    for (const place of places.get(key) ?? []) {
      const number = count?.[place.dataset.headcount || "total"];
      if (typeof number == "number") place.textContent = number.toLocaleString();
    }
  };
  visit?.then((count) => show(page, count));

  // A read takes 100 keys, and API Gateway 10 KB of URL and headers.
  const reads = [];
  for (const key of places.keys()) {
    if (visit && key == page) continue;
    // One bad key would fail its whole read.
    if (new Blob([key]).size > 512 || /\p{Cc}/u.test(key)) {
      warn(Error("a key is over 512 bytes or holds a control character"));
      continue;
    }
    const part = `${new URLSearchParams({ key })}&`;
    let read = reads.at(-1);
    if (!read || read.keys.length == 100 || (read.query + part).length > 7000) reads.push((read = { keys: [], query: "" }));
    read.keys.push(key);
    read.query += part;
  }
  for (const { keys, query } of reads) {
    ask(`${api}?${query}`, "GET").then(({ counters }) => keys.forEach((key, i) => show(key, counters[i])), warn);
  }
})();
