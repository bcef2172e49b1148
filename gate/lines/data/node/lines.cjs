// Loaded by every Node.js that a check starts. It asks V8 which changed statements ran.
const fs = require("fs");
const { join, relative } = require("path");
const { isMainThread, threadId, MessagePort } = require("worker_threads");
const { pathOf, tally } = require("./tally.cjs");

const NOTES = process.env.TWOKEY_LINES;
const CHOSEN = process.env.TWOKEY_LINES_CHOSEN;
const FOLDER = process.env.TWOKEY_PROBE_FOLDER;
// They run none of the project's code, and counting would slow them down.
const TOOLS =
  /\/node_modules\/(npm|corepack|yarn|pnpm|typescript|eslint|prettier|@biomejs|esbuild|rollup|webpack(-cli)?|tsup|unbuild|xo)\/(bin|dist|lib|cli\.js)/;
const RUNNERS = /\/(mocha\/bin\/_?mocha(\.js)?|(jest(-cli)?\/bin\/jest)\.js|vitest\/vitest\.mjs)$/;
// Counts are taken between files of tests, to tell those apart, but at most a twentieth of the time.
const REST = 20;

// Tests replace these freely.
const now = process.uptime.bind(process);
const { appendFileSync, readFileSync, readdirSync } = fs;
const { parse, stringify } = JSON;
const id = `${process.pid}.${threadId}.${process.hrtime.bigint()}`;

function note(facts) {
  appendFileSync(join(NOTES, "node.jsonl"), stringify(facts) + "\n");
}

function mainScript() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

// So that a probe can start this runner again, without the rest of the check.
function noteLaunch() {
  const launch = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  note({ launch, env: process.env, folder: process.cwd() });
}

// In a probe. mocha runs all its files, since they share one process and can't be told apart.
function choose(script) {
  const files = parse(readFileSync(CHOSEN, "utf8"));
  if (files.includes("")) return;
  const paths = files.map((file) => join(FOLDER, file));
  if (/\/vitest\.mjs$/.test(script)) {
    process.argv.splice(process.argv[2] === "run" ? 3 : 2, 0, ...paths);
  } else if (/\/jest\.js$/.test(script)) {
    process.argv.splice(2, 0, ...paths.map((path) => path.replace(/[^\w/]/g, "\\$&")));
  } else if (process.env.NODE_TEST_CONTEXT && !process.env.TWOKEY_LINES_TEST) {
    if (!files.includes(relative(FOLDER, script))) process.exit(0);
    process.env.TWOKEY_LINES_TEST = script;
  }
}

// The text that a runner compiles for each changed file. Asking V8 for it takes a tenth of a second.
function compiledTexts(wanted) {
  const vm = require("vm");
  const texts = new Map();
  const watch = (original, at) => {
    const keep = (values) => {
      const path = pathOf(String(values[at]?.filename));
      if (relative(FOLDER, path) in wanted) texts.set(path, values[0]);
    };
    return new Proxy(original, {
      apply: (target, self, values) => (quietly(() => keep(values)), Reflect.apply(target, self, values)),
      construct: (target, values, kind) => (quietly(() => keep(values)), Reflect.construct(target, values, kind)),
    });
  };
  for (const [name, at] of [["Script", 1], ["runInThisContext", 1], ["compileFunction", 2]]) vm[name] = watch(vm[name], at);
  return texts;
}

// Taking V8's counts resets them. So where the project measures too, we only listen to what it takes.
function counter(texts, report) {
  const { Session } = require("inspector");
  const { post } = Session.prototype;
  const session = new Session();
  session.connect();
  const ask = (method, parameters) => {
    let answer;
    post.call(session, method, parameters, (error, result) => (answer = result));
    return answer;
  };
  const textOf = (script) => {
    const text = texts.get(pathOf(script.url));
    if (text && text.length === script.functions[0]?.ranges[0].endOffset) return text;
    ask("Debugger.enable");
    return ask("Debugger.getScriptSource", { scriptId: script.scriptId })?.scriptSource;
  };
  const take = (scripts) => {
    report(scripts, textOf);
    ask("Debugger.disable");
  };
  const written = process.env.NODE_V8_COVERAGE;
  let theirs = Boolean(written);
  Session.prototype.post = function (method, ...rest) {
    if (method === "Profiler.startPreciseCoverage") theirs = true;
    const callback = rest[rest.length - 1];
    if (method === "Profiler.takePreciseCoverage" && typeof callback === "function") {
      rest[rest.length - 1] = (error, answer) => {
        if (!error) quietly(() => take(answer.result));
        callback(error, answer);
      };
    }
    return post.call(this, method, ...rest);
  };
  if (!theirs) {
    ask("Profiler.enable");
    ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }
  return () => {
    if (!theirs) return take(ask("Profiler.takePreciseCoverage").result);
    if (!written) return;
    require("v8").takeCoverage();
    const own = new RegExp(`^coverage-${process.pid}-\\d+-${threadId}\\.json$`);
    for (const name of readdirSync(written).filter((each) => own.test(each))) {
      take(parse(readFileSync(join(written, name), "utf8")).result);
    }
  };
}

// A test must never fail over its measurement. What has no note counts as not measured.
function quietly(action) {
  try {
    action();
  } catch {}
}

function measure(isUnderRunner) {
  const wanted = parse(readFileSync(join(NOTES, "wanted.json"), "utf8")).node;
  // A thread learns its script only after this file has loaded. That of a module loader has none of its own:
  // it runs no tests, and is never told that it ends.
  const hasOwnScript = () => !["", process.env.TWOKEY_LINES_MAIN].includes(mainScript());
  if (isMainThread) note({ started: id });
  else process.nextTick(() => quietly(() => hasOwnScript() && note({ started: id })));
  let dueAt = 0;
  const takeCounts = counter(compiledTexts(wanted), (scripts, textOf) => {
    const counted = tally(scripts, textOf, wanted, FOLDER);
    note({ process: id, ...counted });
    if (counted.ran.length && (counted.built || !isUnderRunner)) note({ whole: true, built: counted.built });
  });
  const flush = () => {
    const began = now();
    takeCounts();
    dueAt = CHOSEN ? 0 : now() + REST * (now() - began);
  };
  // Last, so that the project's own exit handlers are counted too.
  const { emit } = process;
  let hasFlushed = false;
  process.emit = function (event) {
    try {
      return emit.apply(this, arguments);
    } finally {
      if (event === "exit") quietly(flush);
      hasFlushed ||= event === "exit";
    }
  };
  const before = (owner, method, when) => {
    const original = owner[method];
    if (!original) return;
    owner[method] = function (...values) {
      if (when(...values)) quietly(flush);
      return original.apply(this, values);
    };
  };
  // An exit handler may itself exit, as tape's does.
  before(process, "reallyExit", () => !hasFlushed);
  // vitest and jest may kill a worker once it has answered. jest gives each file of tests its own context.
  const answers = (message) => message?.usedMemory || message?.type === "testfileFinished" || message?.[1]?.testFilePath;
  before(process, "send", answers);
  before(MessagePort.prototype, "postMessage", answers);
  let contexts = 0;
  before(require("vm"), "createContext", () => process.env.JEST_WORKER_ID && contexts++ > 0 && now() >= dueAt);
}

function start() {
  const script = mainScript();
  if (TOOLS.test(script)) return;
  if (isMainThread) process.env.TWOKEY_LINES_MAIN = script;
  const onlyStartsTests = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
  const isRunner = isMainThread && (onlyStartsTests || RUNNERS.test(script));
  if (isRunner && !process.env.TWOKEY_LINES_RUNNER) {
    if (CHOSEN && NOTES) noteLaunch();
    if (CHOSEN) choose(script);
    process.env.TWOKEY_LINES_RUNNER = "1";
  } else if (CHOSEN && isMainThread && process.env.NODE_TEST_CONTEXT) {
    choose(script);
  }
  const isIsolated = !process.execArgv.some((word) => /isolation=none/.test(word));
  if (NOTES && !(onlyStartsTests && isIsolated)) measure(Boolean(process.env.TWOKEY_LINES_RUNNER));
}

quietly(start);
