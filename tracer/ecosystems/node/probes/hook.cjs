// Preloaded through NODE_OPTIONS. It logs each event at once, since a server is killed, and it must never throw.
// tracer/trace/hook_log.py describes the log's format. The syntax is that of Node 10.
"use strict";

const fs = require("fs");
const path = require("path");
const Module = require("module");

const LOG = process.env.DEPGAP_HOOK_LOG;
const PROJECT = process.env.DEPGAP_PROJECT;
const BUILT_INS = new Set(Module.builtinModules);
const logged = new Set();
const lookups = new Map();
let held;

function log(...fields) {
  const line = JSON.stringify(fields.map(String)) + "\n";
  if (logged.has(line)) return;
  logged.add(line);
  try {
    fs.writeSync(descriptor(), line);
  } catch (ignored) {}
}

// Kept open, since strace stops the program at every open. The program may have closed or reused the number.
function descriptor() {
  try {
    if (held && identity(held.number) === held.identity) return held.number;
  } catch (closed) {}
  const number = fs.openSync(LOG, "a");
  held = { number, identity: identity(number) };
  return number;
}

function identity(number) {
  const { dev, ino } = fs.fstatSync(number);
  return `${dev} ${ino}`;
}

// A package's relative imports stay inside it, and are most of all imports.
function mayCrossPackages(request) {
  if (typeof request !== "string" || BUILT_INS.has(request) || request.startsWith("node:")) return false;
  return !request.startsWith(".") || request.includes("node_modules");
}

function stack() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  try {
    Error.stackTraceLimit = 20;
    Error.prepareStackTrace = undefined;
    return String(new Error().stack);
  } catch (frozen) {
    return "";
  } finally {
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  }
}

function lineIn(file) {
  if (!file.startsWith(PROJECT) || file.includes("/node_modules/")) return 0;
  return parseInt(stack().split(file + ":")[1], 10) || 0;
}

function watchRequire() {
  const load = Module._load;
  const asked = new Set();
  Error.stackTraceLimit += 2; // or this wrapper would push the project's own line out of a failed require's stack
  Module._load = function (request, parent, isMain) {
    const asker = (parent && parent.filename) || "";
    if (mayCrossPackages(request) && !asked.has(asker + "\0" + request)) {
      asked.add(asker + "\0" + request);
      try {
        log("ask", request, Module._resolveFilename(request, parent, isMain), asker, lineIn(asker));
      } catch (error) {
        if (error && error.code === "MODULE_NOT_FOUND") log("fail", request, asker, lineIn(asker), "", "");
      }
    }
    return load.apply(this, arguments);
  };
}

// A library that is given a plug-in's name often looks it up first, and on a miss throws an error of its own.
function watchLookUps() {
  const resolve = Module._resolveFilename;
  Error.stackTraceLimit += 1;
  Module._resolveFilename = function (request, parent) {
    try {
      return resolve.apply(this, arguments);
    } catch (error) {
      if (error && error.code === "MODULE_NOT_FOUND" && mayCrossPackages(request)) log("miss", request, "");
      throw error;
    }
  };
}

function pathOf(url) {
  try {
    return require("url").fileURLToPath(url);
  } catch (notAFile) {
    return "";
  }
}

function noteImport(request, context, result) {
  if (mayCrossPackages(request)) log("ask", request, pathOf(result.url), pathOf(context.parentURL), 0);
  return result;
}

function noteFailedImport(request, context, error) {
  if (error && error.code === "ERR_MODULE_NOT_FOUND" && mayCrossPackages(request)) {
    log("fail", request, pathOf(context.parentURL), 0, "", "");
  }
  return error;
}

// Bun has no loader hooks. Before 1.5 its plug-ins are not told of most packages, and strace alone sees those.
function watchBun() {
  if (!Bun.semver.satisfies(Bun.version, ">=1.5")) return;
  let isResolving = false;
  const note = ({ path: request, importer }) => {
    if (isResolving || !mayCrossPackages(request) || !path.isAbsolute(importer)) return;
    isResolving = true;
    try {
      log("ask", request, Bun.resolveSync(request, path.dirname(importer)), importer, 0);
    } catch (error) {
      log("fail", request, importer, 0, "", "");
    } finally {
      isResolving = false;
    }
  };
  Bun.plugin({ name: "depgap", setup: (loader) => loader.onResolve({ filter: /^[^./]/ }, note) });
}

function watchImport() {
  if (process.versions.bun) return watchBun();
  // The thread that runs another tool's loader, such as tsx's, fails on a synchronous hook.
  if (require("worker_threads").isInternalThread) return;
  if (Module.registerHooks) {
    Module.registerHooks({
      resolve(request, context, next) {
        const isRequire = Array.from(context.conditions || []).includes("require");
        if (isRequire || !mayCrossPackages(request) || stack().includes("import_meta")) return next(request, context);
        try {
          return noteImport(request, context, next(request, context));
        } catch (error) {
          throw noteFailedImport(request, context, error);
        }
      },
    });
  } else if (Module.register && require("worker_threads").isMainThread) {
    Module.register(require("url").pathToFileURL(path.join(__dirname, "import_hook.mjs")));
  }
}

// strace sees neither the name that was asked for, nor how a non-blocking connect ends.
function watchConnections() {
  const { errorMonitor } = require("events");
  const { prototype } = require("net").Socket;
  const connect = prototype.connect;
  if (!errorMonitor) return;
  prototype.connect = function (first, second) {
    const given = Array.isArray(first) ? first[0] : first;
    const { host, port } = given && typeof given === "object" ? given : { host: second, port: given };
    const note = (error) => {
      if (/^E(CONNREFUSED|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH|ADDRNOTAVAIL)$/.test(error && error.code)) {
        log("unreached", typeof host === "string" ? host : "localhost", port);
      }
    };
    if (Number(port)) this.once(errorMonitor, note);
    return connect.apply(this, arguments);
  };
}

// Who looked for it in vain, and the project's own line that led there. Taking a stack is slow, so few are taken.
function noteLookup(kind, name) {
  const times = lookups.get(kind + name) || 0;
  if (times > 3 || lookups.size > 5000) return;
  lookups.set(kind + name, times + 1);
  const frames = stack()
    .split("\n")
    .map((line) => /(?:\(|at |file:\/\/)(\/[^/].*):(\d+):\d+\)?$/.exec(line))
    .filter((frame) => frame && frame[1] !== __filename);
  const own = frames.find((frame) => !frame[1].includes("/node_modules/")) || frames[0];
  if (own) log(kind, name, frames[0][1], own[1], own[2]);
}

// A variable that is not set is looked up in the prototype, so `process.env` itself stays what it is.
function watchVariables() {
  const get = (target, name, receiver) => {
    if (typeof name === "string" && /^[A-Z]/.test(name) && !name.startsWith("NODE_")) noteLookup("unset", name);
    return Reflect.get(target, name, receiver);
  };
  Object.setPrototypeOf(process.env, new Proxy(Object.getPrototypeOf(process.env), { get }));
}

function watchFiles() {
  const note = (file) => {
    if (typeof file === "string" && !file.includes("node_modules")) noteLookup("absent", path.resolve(file));
  };
  const { existsSync, readFileSync } = fs;
  fs.existsSync = Object.assign(function (file) {
    return existsSync.apply(this, arguments) || Boolean(note(file));
  }, existsSync);
  fs.readFileSync = function (file) {
    if (file === 0 || file === "/dev/stdin") log("stdin", "read");
    try {
      return readFileSync.apply(this, arguments);
    } catch (error) {
      if (error && error.code === "ENOENT") note(file);
      throw error;
    }
  };
}

// Prompts listen for key presses or go through `question`. The getter is kept lazy, since it opens the stream.
function watchStdin() {
  const { get } = Object.getOwnPropertyDescriptor(process, "stdin");
  let stream;
  const watched = () => {
    if (stream) return stream;
    stream = get.call(process);
    stream.once("resume", () => log("stdin", "read"));
    stream.on("newListener", (event) => event === "keypress" && log("stdin", "prompt"));
    const { Interface } = require("readline");
    const shared = Object.getPrototypeOf(Interface.prototype);
    const owner = shared.prompt ? shared : Interface.prototype;
    const { prompt } = owner;
    owner.prompt = function () {
      if (this.input === stream) log("stdin", "prompt");
      return prompt.apply(this, arguments);
    };
    return stream;
  };
  Object.defineProperty(process, "stdin", { get: watched, configurable: true, enumerable: true });
}

function watchRequests() {
  require("./http.cjs")(log);
}

function isPackageManager() {
  return /^\/opt\/(toolchain|depgap\/manager)\//.test(process.argv[1] || "");
}

module.exports = { noteImport, noteFailedImport };

if (LOG && PROJECT && !isPackageManager()) {
  const watches = [watchRequests, watchRequire, watchLookUps, watchImport, watchConnections, watchVariables, watchFiles, watchStdin];
  for (const watch of watches) {
    try {
      watch();
    } catch (ignored) {}
  }
}
