import assert from "node:assert/strict";
import { test } from "node:test";

import { groupsToOffer, sections } from "./access.ts";

const key = (scope, more) => ({ scopes: [scope], groups: ["*"], polls: ["*"], ...more });
const counters = { public_groups: ["blog", "shop-eu"] };

test("a key is offered the sections and groups that it reaches", () => {
  for (const [status, want] of [
    [{ counters }, "counters,polls,keys,erase"],
    [{ webhook: {} }, "polls,events,keys,erase"],
    [{ counters, key: key("counters:count") }, "counters"],
    [{ counters, key: key("polls:read") }, "polls"],
    [{ counters, webhook: {}, key: key("polls:manage") }, "polls,erase"],
    [{ key: key("counters:manage") }, ""],
  ]) {
    assert.equal(sections(status).join(), want);
  }
  const shop = key("counters:read", { groups: ["shop-*", "docs"] });
  assert.deepEqual(groupsToOffer({ counters, key: shop }, ["shop-us", "shop-eu"]), ["shop-eu", "docs", "shop-us"]);
});
