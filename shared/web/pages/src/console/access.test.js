import assert from "node:assert/strict";
import { test } from "node:test";

import { controls, groupsToOffer, linkExpiry, sections } from "./access.js";
import { checkGrant, grantOf } from "./grant.js";

const key = (scope, more) => ({ scopes: [scope], groups: ["*"], polls: ["*"], ...more });
const counters = { public_groups: ["blog", "shop-eu"] };

test("a key is offered the sections and groups that it reaches", () => {
  for (const [status, want] of [
    [{ counters }, "counters,polls,keys,erase"],
    [{}, "polls,keys,erase"],
    [{ counters, key: key("counters:count") }, "counters"],
    [{ counters, key: key("polls:read") }, "polls"],
    [{ counters, key: key("polls:manage") }, "polls,erase"],
    [{ key: key("counters:manage") }, ""],
  ]) {
    assert.equal(sections(status).join(), want);
  }
  const shop = key("counters:read", { groups: ["shop-*", "docs"] });
  assert.deepEqual(groupsToOffer({ counters, key: shop }, ["shop-us", "shop-eu"]), ["shop-eu", "docs", "shop-us"]);
});

test("what can be done follows the poll's life and the key", () => {
  const [noon, night] = ["2027-03-01T12:00:00Z", "2027-03-01T23:00:00Z"];
  const closed = { status: "closed", closed_at: noon };
  for (const [name, poll, scoped, want] of [
    ["open", { status: "open", codes: true }, undefined, "edit changeTerms close invite people revoke codes"],
    ["full for now", { status: "full" }, undefined, "edit changeTerms close invite people revoke"],
    ["ended by filling", { status: "full", closed_at: noon }, undefined, "edit close people revoke"],
    ["with a list", { status: "full", closed_at: noon, waitlist: 5 }, undefined, "edit close invite people revoke"],
    ["ran out", { ...closed, closes_at: noon }, undefined, "edit changeTerms close people revoke"],
    ["closed by hand", { ...closed, closes_at: night }, undefined, "edit people revoke"],
    ["a reader", { status: "open", public: true, codes: true, schedule: {} }, key("polls:read"), "share people"],
    ["a caster", { status: "open" }, key("polls:vote"), ""],
  ]) {
    const can = controls(poll, scoped);
    assert.equal(Object.keys(can).filter((what) => can[what]).join(" "), want, name);
  }
});

test("a personal link outlasts its poll", () => {
  for (const [poll, want] of [
    [{}, "2028-02-29"],
    [{ opens_at: "2029-01-01T00:00:00Z" }, "2030-01-01"],
    [{ schedule: { to: "2029-01-01" } }, "2030-01-01"],
    [{ opens_at: "2027-03-15T00:00:00Z", closes_at: "2027-04-01T00:00:00Z" }, "2027-05-01"],
    [{ closes_at: "9999-12-30T00:00:00Z" }, "9999-12-31"],
  ]) {
    assert.equal(linkExpiry(poll, Date.parse("2027-03-01T03:00:00Z")).slice(0, 10), want);
  }
});

test("a key's form gives its grant, or says what is wrong", () => {
  const values = { name: " shop ", "polls:read": "on", "polls:vote": "", groups: " ", polls: "a, shop-* b" };
  assert.deepEqual(grantOf(values),
    { name: "shop", scopes: ["polls:read"], groups: undefined, polls: ["a", "shop-*", "b"] });
  assert.deepEqual(checkGrant(values), []);
  assert.deepEqual(checkGrant({ name: "", groups: "*", polls: "a*b" }).map(({ field }) => field),
    ["name", "counters:count", "polls"]);
});
