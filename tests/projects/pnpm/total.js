import ms from "ms";

// The milliseconds in a text such as "1h 30m".
export const total = (text) => text.split(" ").reduce((sum, part) => ms(part), 0);
