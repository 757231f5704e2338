// @ts-check
// The script's requests. With no header and no body, none of them needs a preflight.

/** @import { Answer, Figures } from "./shared.js" */
import { warn } from "./shared.js";

const KEYS_PER_READ = 100;
// API Gateway takes 10 KB of URL and headers.
const QUERY_BYTES = 7000;
const KEY_BYTES = 512;

/**
 * @param {string} url
 * @returns {Answer}
 */
export const ask = (url, method = "GET") =>
  fetch(url, { method, credentials: "omit", keepalive: method === "POST" })
    .then(async (reply) => {
      const body = await reply.json();
      return reply.ok ? body : warn(body.detail ?? reply.status);
    })
    .catch(warn);

/** @param {string[]} keys */
export const query = (keys) => `?${new URLSearchParams(keys.map((key) => ["key", key]))}`;

/**
 * Reads keys in as few requests as their limits allow, and puts each one's answer in known.
 * @param {string} api
 * @param {string[]} keys
 * @param {Map<string, Answer>} known
 */
export function read(api, keys, known) {
  while (keys.length) {
    let size = KEYS_PER_READ;
    while (query(keys.slice(0, size)).length > QUERY_BYTES) size--;
    const batch = keys.splice(0, size);
    const reply = ask(api + query(batch));
    batch.forEach((key, i) => known.set(key, reply.then((body) => /** @type {Figures[]} */ (body?.counters)?.[i])));
  }
}

/**
 * One bad key would fail its whole read.
 * @param {string} key
 */
export const isValid = (key) => new Blob([key]).size <= KEY_BYTES && !/\p{Cc}/u.test(key);
