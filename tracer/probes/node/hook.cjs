// Preloaded through NODE_OPTIONS. It logs each event at once, since a server is killed, and it must never throw.
// The syntax is that of Node 10.
"use strict";

const fs = require("fs");
const path = require("path");
const Module = require("module");

const LOG = process.env.DEPGAP_HOOK_LOG;
const PROJECT = process.env.DEPGAP_PROJECT;
const BUILT_INS = new Set(Module.builtinModules);
const logged = new Set();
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
        log("load", request, asker, lineIn(asker), Module._resolveFilename(request, parent, isMain));
      } catch (error) {
        if (error && error.code === "MODULE_NOT_FOUND") log("miss", request, asker, lineIn(asker));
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
      if (error && error.code === "MODULE_NOT_FOUND" && mayCrossPackages(request)) log("unfound", request);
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
  if (mayCrossPackages(request)) log("load", request, pathOf(context.parentURL), 0, pathOf(result.url));
  return result;
}

function noteFailedImport(request, context, error) {
  if (error && error.code === "ERR_MODULE_NOT_FOUND" && mayCrossPackages(request)) {
    log("miss", request, pathOf(context.parentURL), 0);
  }
  return error;
}

function watchImport() {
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

function isPackageManager() {
  return /^\/opt\/(toolchain|depgap\/manager)\//.test(process.argv[1] || "");
}

module.exports = { noteImport, noteFailedImport };

if (LOG && PROJECT && !isPackageManager()) {
  for (const watch of [watchRequire, watchLookUps, watchImport, watchConnections]) {
    try {
      watch();
    } catch (ignored) {}
  }
}
