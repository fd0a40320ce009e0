const assert = require("node:assert");
const { test } = require("node:test");
const { total } = require("./total");

test("one part", () => assert.strictEqual(total("2s"), 2000));
