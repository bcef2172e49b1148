const { openSync, writeSync } = require("fs");
const { join } = require("path");

exports.fresh = (runner, extension) =>
  join(process.env.TWOKEY_PROBE, `${runner}.${Math.random().toString(16).slice(2)}.${extension}`);

exports.open = (runner) => {
  const log = openSync(exports.fresh(runner, "jsonl"), "w");
  return (file, names, status, error) => {
    const detail = error ? String(error.stack || error.message || error).slice(0, 4000) : "";
    writeSync(log, JSON.stringify({ file: file || "", name: names.join("::"), status, detail }) + "\n");
  };
};
