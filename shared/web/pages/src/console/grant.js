// @ts-check
// From what the form for a key holds to what is sent, and to what is wrong with it.

import { error, isID } from "./definition.js";

/** @import { Finding, Values } from "./types.js" */

export const SCOPES = {
  "counters:count": "Count visits, and read live counts.",
  "counters:read": "Read everything about counters.",
  "counters:manage": "Both, and set bases and delete.",
  "polls:vote": "Read a poll, and handle any voter's ballot.",
  "polls:read": "Read polls, ballots and attempts, but no codes.",
  "polls:manage": "Everything about polls.",
};

/**
 * The body that creates a key. An empty list is left out, which means all.
 * @param {Values} values
 */
export function grantOf(values) {
  const list = (/** @type {string} */ text) => text.match(/[^\s,;]+/g) ?? undefined;
  const scopes = Object.keys(SCOPES).filter((scope) => values[scope]);
  return { name: values.name.trim(), scopes, groups: list(values.groups), polls: list(values.polls) };
}

/** @type {(values: Values) => Finding[]} */
export function checkGrant(values) {
  const grant = grantOf(values);
  const findings = grant.name ? [] : [error("name", "Give the key a name.")];
  if (new TextEncoder().encode(grant.name).length > 64) findings.push(error("name", "Shorten it to 64 bytes."));
  if (!grant.scopes.length) findings.push(error("counters:count", "Choose at least one."));
  for (const name of /** @type {const} */ (["groups", "polls"])) {
    const wrong = grant[name]?.find((pattern) => pattern !== "*" && !isID(pattern.replace(/\*$/, "")));
    if (wrong) findings.push(error(name, `“${wrong}” is neither an id, nor the start of one followed by *.`));
  }
  return findings;
}
