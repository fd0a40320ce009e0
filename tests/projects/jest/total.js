const ms = require("ms");

// The milliseconds in a text such as "1h 30m".
exports.total = (text) => text.split(" ").reduce((sum, part) => ms(part), 0);
