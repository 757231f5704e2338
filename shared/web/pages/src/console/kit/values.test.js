import assert from "node:assert/strict";
import { test } from "node:test";

import { wholeNumber } from "./values.ts";

test("a whole number is read with any separator of thousands, and a fraction is none", () => {
  for (const text of ["1000", " 1.000 ", "1,000", "1 000", "1\u202f000", "1'000", "１０００"]) {
    assert.equal(wholeNumber(text), 1000, text);
  }
  for (const text of ["", "1.5", "1.00", "0.500", "1e3", "-1", "1,0000"]) assert.equal(wholeNumber(text), NaN, text);
});
