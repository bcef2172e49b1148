// From V8's counts for the scripts that ran to the statements of the changed files, through source maps.
const { readFileSync } = require("fs");
const { dirname, isAbsolute, relative, resolve } = require("path");
const { fileURLToPath } = require("url");

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
// What vitest, and jest before version 30, put in front of a module's first line.
const WRAPPER = /^(?:['"]use strict['"];async \([^)]*\)=>\{\{|\(\{"Object\.<anonymous>":function\([^)]*\)\{)/;

function pathOf(url) {
  return url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, "");
}

function read(path) {
  try {
    return readFileSync(path, "utf8").replace(/^\uFEFF/, "");
  } catch {
    return "";
  }
}

function lineStarts(text) {
  return [0, ...Array.from(text.matchAll(/\n/g), (match) => match.index + 1)];
}

function sourceMapOf(text, path) {
  const at = text.lastIndexOf("//# sourceMappingURL=");
  const url = at < 0 ? "" : /=(\S*)/.exec(text.slice(at))[1];
  const inline = url.startsWith("data:");
  const file = inline ? path : resolve(dirname(path), url);
  try {
    const map = JSON.parse(inline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : url && read(file));
    const place = (source) => resolve(dirname(file), pathOf(map.sourceRoot || ""), pathOf(source || ""));
    // A transformer's one source is the file itself, whatever it calls it.
    const isOwn = map.sources.length === 1 && path.endsWith(`/${map.sources[0]}`);
    return { mappings: map.mappings, sources: isOwn ? [path] : map.sources.map(place) };
  } catch {
    return undefined;
  }
}

// Each as [line, column, source, its line, its column], counted from 0.
function* segments(mappings) {
  const values = [0, 0, 0, 0];
  for (const [line, group] of mappings.split(";").entries()) {
    values[0] = 0;
    for (const segment of group.split(",")) {
      let [field, number, shift] = [0, 0, 0];
      for (const character of segment) {
        const digit = DIGITS.indexOf(character);
        number |= (digit & 31) << shift;
        shift += 5;
        if (digit & 32) continue;
        if (field < 4) values[field] += number & 1 ? -(number >>> 1) : number >>> 1;
        [field, number, shift] = [field + 1, 0, 0];
      }
      if (field >= 4) yield [line, ...values];
    }
  }
}

// Where in a script each of a file's statements starts. A build may have it in several places, or in none.
function mapped(text, map, source, points) {
  const starts = lineStarts(text);
  starts[0] = WRAPPER.exec(text)?.[0].length ?? 0;
  const lines = new Map(points.map(([, line]) => [line - 1, []]));
  for (const [line, column, index, ownLine, ownColumn] of segments(map.mappings)) {
    if (map.sources[index] === source) lines.get(ownLine)?.push([ownColumn, starts[line] + column]);
  }
  return points.map(([, line, column]) => {
    const after = lines.get(line - 1).filter(([own]) => own >= column);
    const nearest = after.reduce((least, [own]) => Math.min(least, own), Infinity);
    return after.filter(([own]) => own === nearest).map(([, offset]) => offset);
  });
}

function unmapped(text, path, points) {
  const own = read(path).replace(/^#!.*/, "");
  const start = own ? text.indexOf(own) : -1;
  // Node.js puts spaces in the place of TypeScript's types.
  const isStripped = /\.[cm]?ts$/.test(path) && text.includes("\n\n//# sourceURL=");
  if (start < 0 && !isStripped) return undefined;
  const shift = isStripped ? 0 : start + own.length - read(path).length;
  const starts = lineStarts(read(path));
  return points.map(([, line, column]) => [shift + starts[line - 1] + column]);
}

// The innermost range decides. A function that is not listed has not run since the counts were last taken.
function ranAt(script, offset) {
  let innermost;
  for (const { ranges } of script.functions) {
    for (const range of ranges) {
      const holds = range.startOffset <= offset && offset < range.endOffset;
      if (holds && (!innermost || size(range) <= size(innermost))) innermost = range;
    }
  }
  return innermost?.count > 0;
}

const size = (range) => range.endOffset - range.startOffset;

// For each script that has been seen: the places of the statements in it. jest loads a file anew for each
// file of tests, so a script is known by its path and length too.
const known = new Map();

function placesIn(script, path, textOf, wanted, folder) {
  const isChanged = relative(folder, path) in wanted;
  const stored = read(path);
  // Asking V8 for a script's text is slow, and needless if that is as long as the file.
  const isAsStored = script.functions[0]?.ranges[0].endOffset === stored.length && /js$/.test(path);
  const text = (isChanged && !isAsStored && textOf(script)) || stored;
  const own = isChanged && unmapped(text, path, wanted[relative(folder, path)]);
  const map = sourceMapOf(text, path);
  const files = own ? [[relative(folder, path), own]] : [];
  for (const source of new Set(map?.sources)) {
    const file = relative(folder, source);
    if (file in wanted && !(own && source === path)) files.push([file, mapped(text, map, source, wanted[file])]);
  }
  return { files, isBare: Boolean(stored) && !map, isLost: isChanged && !files.some(([file]) => file === relative(folder, path)) };
}

exports.pathOf = pathOf;
exports.tally = (scripts, textOf, wanted, folder) => {
  const found = { scripts: [], ran: [], missed: [], loaded: [], unsure: [], unmapped: [], built: false };
  for (const script of scripts) {
    if (script.url.startsWith("node:") || script.url.includes("/node_modules/")) continue;
    const path = pathOf(script.url);
    const name = isAbsolute(path) ? relative(folder, path) : "..";
    if (name.startsWith("..")) continue;
    if (!known.has(script.scriptId)) {
      const [first] = script.functions[0]?.ranges ?? [];
      const same = first?.startOffset === 0 ? `${path}:${first.endOffset}` : script.scriptId;
      if (!known.has(same)) known.set(same, placesIn(script, path, textOf, wanted, folder));
      known.set(script.scriptId, known.get(same));
    }
    const { files, isBare, isLost } = known.get(script.scriptId);
    found.scripts.push(name);
    if (isLost) found.unsure.push(name);
    if (isBare) found.unmapped.push(name);
    for (const [file, places] of files) {
      found.loaded.push(file);
      found.built ||= file !== name;
      for (const [index, offsets] of places.entries()) {
        const ran = offsets.some((offset) => ranAt(script, offset));
        if (offsets.length) found[ran ? "ran" : "missed"].push(wanted[file][index][0]);
      }
    }
  }
  return found;
};
