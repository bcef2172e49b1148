// A reporter for `node --test` that prints nothing and writes down each result.
const { resolve } = require("path");
const log = require("./log.cjs");

module.exports = async function* (events) {
  const write = log.open("node");
  const names = [];
  for await (const { type, data } of events) {
    if (type === "test:start") names.splice(data.nesting, names.length, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { error, type: kind } = data.details || {};
    if (kind === "suite" && (!error || error.failureType === "subtestsFailed")) continue;
    const wholeFile = data.nesting === 0 && resolve(data.name) === data.file;
    const excused = [data.skip, data.todo, data.expectFailure].some((mark) => mark !== undefined && mark !== false);
    const status = excused ? "skipped" : error ? "failed" : "passed";
    const path = wholeFile ? [] : [...names.slice(0, data.nesting), data.name];
    write(data.file, path, status, error && (error.cause || error));
  }
};
