import assert from "node:assert/strict";
import { test } from "node:test";

import { batches, readCodes, readVoters, toCSV } from "./lists.js";

test("voters are read as people paste them, and nothing is dropped without a note", () => {
  for (const [text, items, notes] of [
    ["a@x.example, b@x.example; c@x.example", ["a@x.example", "b@x.example", "c@x.example"], 0],
    ["a@x.example b@x.example\r\n\r\n", ["a@x.example", "b@x.example"], 0],
    ['"One, A" <a@x.example>, B Two <b@x.example>', ["a@x.example", "b@x.example"], 0],
    ["Email\nAnn@x.example\nann@X.example", ["Ann@x.example"], 2],
    ["ann, b@x.example", ["b@x.example"], 1],
    ["김 민수, ann\nAnn", ["김 민수", "ann", "Ann"], 0],
    ["voter", ["voter"], 0],
  ]) {
    const list = readVoters(text);
    assert.deepEqual([list.items, list.notes.length], [items, notes], text);
  }
  assert.match(readVoters(" , ").problem, /at least one/);
  assert.match(readVoters(`a\n${"가".repeat(86)}`).problem, /^Line 2/);
  assert.match(readVoters(Array.from({ length: 1001 }, (_, i) => i).join()).problem, /polls invite/);
});

test("codes keep their case and their zeros, and a list that was mangled is refused whole", () => {
  const list = readCodes('\ufeffcode\r\n"007"\r\n ab \r\nAB\r\nab\r\n');
  assert.deepEqual([list.items, list.notes.length], [["007", "ab", "AB"], 2]);
  for (const text of ["A\nB,10%", "A\nB\t10", "A\n1.23457E+11", `A\n${"x".repeat(129)}`]) {
    assert.match(readCodes(text).problem, /^Line 2/);
    assert.deepEqual(readCodes(text).items, []);
  }
});

test("batches lose nothing, and fit in a request even if every character needs escaping", () => {
  const voters = Array.from({ length: 1001 }, () => '"'.repeat(256));
  assert.equal([...batches(voters)].flat().length, voters.length);
  for (const batch of batches(voters)) assert.ok(JSON.stringify(batch).length < 127 * 1024);
});

test("a spreadsheet runs no cell of a download", () => {
  assert.equal(toCSV([["=1+1", 'a,"b"', "김"]]), '\ufeff\'=1+1,"a,""b""",김\r\n');
});
