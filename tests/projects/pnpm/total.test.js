import { expect, test } from "vitest";
import { total } from "./total.js";

test("one part", () => expect(total("2s")).toBe(2000));
