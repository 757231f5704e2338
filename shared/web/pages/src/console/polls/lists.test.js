import assert from "node:assert/strict";
import { test } from "node:test";

import { batches, readCodes, readVoters, toCSV } from "./lists.ts";

test("voters are read one on each line, and nothing is dropped without a note", () => {
  for (const [text, items, notes] of [
    ["a@x.example\r\n,\r\nb@x.example\r\n\r\n", ["a@x.example", "b@x.example"], 0],
    ['"One, A" <a@x.example>\nB Two <b@x.example>', ["a@x.example", "b@x.example"], 0],
    ["Email\nAnn@x.example\nann@X.example", ["Ann@x.example"], 2],
    ['Name\n"Lee, Ann"\n"Bo ""B"" Kim"', ["Lee, Ann", 'Bo "B" Kim'], 1],
    ["E-mail Address\n김 민수\nann\nAnn", ["김 민수", "ann", "Ann"], 1],
    ["user-1\nuser-2", ["user-1", "user-2"], 0],
    ["voter", ["voter"], 0],
  ]) {
    const list = readVoters(text, "p");
    assert.deepEqual([list.items, list.notes.length], [items, notes], text);
  }
  assert.match(readVoters(" , ", "p").problem, /at least one/);
  assert.match(readVoters(`a\n${"가".repeat(86)}`, "p").problem, /^Line 2/);
  assert.match(readVoters("Ann ann@x.example", "p").problem, /^Line 1/);
  assert.match(readVoters(Array.from({ length: 1001 }, (_, i) => i).join("\n"), "p").problem, /polls invite p/);
});

test("a table is refused whole, with the command that reads it", () => {
  for (const text of ["Name,Email\nAnn,a@x.example", "A\nB;C", "A\tB", '"A","B"', "a@x.example, b@x.example"]) {
    assert.match(readVoters(text, "p").problem, /several columns.*headcount polls invite p --file/, text);
    assert.match(readCodes(text, "p").problem, /several columns.*headcount polls codes add p/, text);
    assert.deepEqual(readCodes(text, "p").items, []);
  }
});

test("codes keep their case and their zeros, and one that a spreadsheet has rounded is refused", () => {
  const list = readCodes('\ufeffVoucher code\r\n"007"\r\n ab \r\nAB\r\nab\r\n', "p");
  assert.deepEqual([list.items, list.notes.length], [["007", "ab", "AB"], 2]);
  for (const text of ["A\n1.23457E+11", `A\n${"x".repeat(129)}`]) assert.match(readCodes(text, "p").problem, /^Line 2/);
});

test("batches lose nothing, and fit in a request even if every character needs escaping", () => {
  const voters = Array.from({ length: 1001 }, () => '"'.repeat(256));
  assert.equal([...batches(voters)].flat().length, voters.length);
  for (const batch of batches(voters)) assert.ok(JSON.stringify(batch).length < 127 * 1024);
});

test("a spreadsheet runs no cell of a download", () => {
  assert.equal(toCSV([["=1+1", 'a,"b"', "김"]]), '\ufeff\'=1+1,"a,""b""",김\r\n');
});
