// Loaded by every Node.js that a check starts. If that is jest, vitest or mocha, it asks for each result.
const fs = require("fs");
const log = require("./log.cjs");

if (process.env.TWOKEY_LINES_NODE) require(process.env.TWOKEY_LINES_NODE);

const option = (name) => process.argv.findIndex((word) => word.split("=")[0] === name);

function add(...words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

// There is one JSON file only, so where the check names its own, that one is copied.
function borrowOutput(runner) {
  const at = Math.max(option("--outputFile"), option("--outputFile.json"));
  if (at < 0) return false;
  const file = process.argv[at].split("=")[1] || process.argv[at + 1];
  process.on("exit", () => fs.existsSync(file) && fs.copyFileSync(file, log.fresh(runner, "json")));
  return true;
}

// Stopping early would hide the tests behind one that already fails.
function neverBail() {
  for (let at; (at = Math.max(option("--bail"), option("-b"))) >= 0; ) {
    process.argv.splice(at, /^\d+$/.test(process.argv[at + 1]) ? 2 : 1);
  }
  add("--bail=0");
}

// The gate may want some files changed or gone, and only some tests run.
function narrow(takesTitles) {
  const [swap, titles] = ["swap.sh", "titles"].map((name) => `${process.env.TWOKEY_PROBE}/${name}`);
  if (fs.existsSync(swap)) require("child_process").execFileSync("/bin/sh", [swap], { stdio: "ignore" });
  if (!takesTitles) return;
  if (fs.existsSync(swap) && option("--passWithNoTests") < 0) add("--passWithNoTests");
  const filtered = ["-t", "--testNamePattern", "--test-name-pattern"].some((name) => option(name) >= 0);
  if (fs.existsSync(titles) && !filtered) add(`--testNamePattern=${fs.readFileSync(titles, "utf8")}`);
}

function jest() {
  narrow(true);
  neverBail();
  if (!borrowOutput("jest")) add("--json", `--outputFile=${log.fresh("jest", "json")}`);
}

function vitest() {
  narrow(true);
  neverBail();
  const reporters = process.argv.join(" ").match(/(?<=--reporter[= ])\S+/g) || [];
  if (reporters.includes("json") && borrowOutput("vitest")) return;
  const at = option("--outputFile");
  if (at >= 0) {
    // One file for all reporters can't be combined with a file for ours.
    const [word] = process.argv.splice(at, 1);
    const file = word.split("=")[1] || process.argv.splice(at, 1)[0];
    add(...reporters.map((reporter) => `--outputFile.${reporter}=${file}`));
  }
  if (option("--reporter") < 0) add("--reporter=default");
  add("--reporter=json", `--outputFile.json=${log.fresh("vitest", "json")}`);
}

function mocha(script) {
  narrow(false);
  const { Runner } = require("module").createRequire(script)("mocha");
  const emit = Runner.prototype.emit;
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  const goOn = (each) => each.bail(false).suites.forEach(goOn);
  let suite, write;
  Runner.prototype.emit = function (event, test, error) {
    if (event === "start" && !suite && !process.env.TWOKEY_PROBE_BUSY) {
      [suite, write] = [this, log.open("mocha")];
      process.env.TWOKEY_PROBE_BUSY = "1";
      goOn(this.suite);
    }
    if (this === suite && statuses[event]) {
      const names = test.titlePath ? test.titlePath() : [test.title];
      write(test.file, test.type === "hook" ? names.slice(0, -1) : names, statuses[event], error);
    }
    return emit.apply(this, arguments);
  };
}

function start() {
  const script = fs.realpathSync(process.argv[1]);
  if (/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.c?js)$/.test(script)) return mocha(script);
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(script)) jest();
  else if (/\/vitest\/vitest\.mjs$/.test(script)) vitest();
  else return;
  process.env.TWOKEY_PROBE_BUSY = "1";
}

if (process.env.TWOKEY_PROBE && !process.env.TWOKEY_PROBE_BUSY) {
  try {
    start();
  } catch {
    // No script, or a runner laid out in an unknown way: the check then counts by its exit code.
  }
}
