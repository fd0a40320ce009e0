const { total } = require("./total");

test("one part", () => expect(total("2s")).toBe(2000));
