import assert from "node:assert/strict";
import { test } from "node:test";
import { cleanName } from "./answers.js";

test("a name becomes one line, and keeps the joiners that some scripts need", () => {
  for (const [typed, sent] of [
    [" Ann\tLee\u0085\n", "Ann Lee"], ["A\u200bnn\u202e", "Ann"], ["e\u0301\ud800", "é"],
    ["علی\u200cرضا", "علی\u200cرضا"], ["👩\u200d🔬", "👩\u200d🔬"],
  ]) assert.equal(cleanName(typed), sent);
});

test("a name of which nothing can be seen is no name", () => {
  for (const typed of ["\u200b", " \u200d ", "\u3164", "\u2800\u00ad", "\t"]) assert.equal(cleanName(typed), "");
});
