// The hook's part for servers: it lists the live routes, and logs the errors that depgap's requests meet.
// It leaves alone every request that lacks depgap's header. The syntax is that of Node 10.
"use strict";

const Module = require("module");

const ROUTER = "application/x-depgap-routes";
const METHODS = ["get", "post", "put", "patch", "delete"];
const IS_AN_ANSWER = /^(InternalServerError|Http(Exception|Error))/;
const OWN_FRAME = new RegExp(`(\\n +at |imported from |Require stack:\\n- )(?!.*/node_modules/).*${process.env.DEPGAP_PROJECT}`);
const mounts = new Map(); // Express keeps no path for what `use` mounts, so: by router or app, [path, handler] pairs
const expressApps = new Set();
const koaRouters = new Set();
const fastifyRoutes = [];
let fastifyChannel; // it is collected unless it is held
let log;
let latest; // the request that was last sent
let thrownThisTurn = "";

function quietly(work) {
  try {
    return work();
  } catch (ignored) {}
}

function before(owner, method, watch) {
  const real = owner[method];
  owner[method] = function () {
    quietly(() => watch.apply(this, arguments));
    return real.apply(this, arguments);
  };
}

function flat(value) {
  return Array.isArray(value) ? [].concat(...value.map(flat)) : [value];
}

function sourceOf(handlers) {
  return handlers.slice().reverse().map(String).join("\n").slice(0, 10000);
}

function watchMounts(owner, isApp) {
  before(owner, "use", function (...given) {
    const [first] = flat(given[0]);
    const handlers = flat(given).filter((one) => typeof one === "function" && isApp === Boolean(one.handle && one.set));
    if (!mounts.has(this)) mounts.set(this, []);
    for (const handler of handlers) mounts.get(this).push([typeof first === "function" ? "" : String(first), handler]);
  });
}

const WATCHERS = [
  [/\/express\/lib\/router\/index\.js$/, (module) => watchMounts(module.exports, false)],
  [/\/node_modules\/router\/index\.js$/, (module) => watchMounts(module.exports.prototype, false)],
  [
    /\/express\/lib\/application\.js$/,
    (module) => {
      watchMounts(module.exports, true);
      before(module.exports, "init", function () {
        expressApps.add(this);
      });
    },
  ],
  [
    /\/koa-compose\/index\.js$/,
    (module) => before(module, "exports", (all) => all.forEach((one) => one.router && koaRouters.add(one.router))),
  ],
  [/\/express\/lib\/router\/layer\.js$/, (module) => before(module.exports.prototype, "handle_error", onUncaught)],
  [/\/node_modules\/router\/lib\/layer\.js$/, (module) => before(module.exports.prototype, "handleError", onUncaught)],
  [/\/fastify\/fastify\.js$/, watchFastify],
];

function watchFastify() {
  fastifyChannel = require("diagnostics_channel").channel("fastify.initialization");
  fastifyChannel.subscribe(({ fastify }) => fastify.addHook("onRoute", (route) => void fastifyRoutes.push(route)));
}

function watchFrameworks() {
  const { load } = Module.prototype;
  Error.stackTraceLimit += 1;
  Module.prototype.load = function (file) {
    const result = load.apply(this, arguments);
    for (const [pattern, watch] of WATCHERS) if (pattern.test(file)) quietly(() => watch(this));
    return result;
  };
}

function* expressRoutes(owner, prefix, depth) {
  const router = owner.set ? owner._router || quietly(() => owner.router) : owner;
  if (depth > 10 || !router || !Array.isArray(router.stack)) return;
  for (const { route } of router.stack) {
    if (!route) continue;
    const methods = METHODS.filter((method) => route.methods[method] || route.methods._all);
    for (const path of flat(route.path).filter((path) => typeof path === "string")) {
      for (const method of methods) {
        const layers = route.stack.filter((layer) => !layer.method || layer.method === method);
        yield [method, prefix + (path === "/" && prefix ? "" : path), sourceOf(layers.map((layer) => layer.handle))];
      }
    }
  }
  for (const holder of new Set([owner, router])) {
    for (const [path, inner] of mounts.get(holder) || []) {
      yield* expressRoutes(inner, prefix + path.replace(/\/$/, ""), depth + 1);
    }
  }
}

function describe(server) {
  const routes = [];
  const paths = {};
  quietly(() => {
    const own = server.listeners("request").filter((listener) => expressApps.has(listener));
    const apps = own.length ? own : Array.from(expressApps).filter((app) => !app.parent);
    for (const app of apps) routes.push(...expressRoutes(app, "", 0));
  });
  quietly(() => {
    for (const layer of flat(Array.from(koaRouters, (router) => router.stack))) {
      if (typeof layer.path !== "string") continue;
      for (const method of layer.methods) routes.push([method, layer.path, sourceOf(layer.stack)]);
    }
  });
  for (const route of fastifyRoutes) {
    for (const method of flat(route.method)) {
      routes.push([method, route.url, sourceOf([route.handler])]);
      quietly(() => describeSchema(route, method.toLowerCase(), paths));
    }
  }
  const rows = routes.map(([method, ...rest]) => [method.toUpperCase(), ...rest]);
  return quietly(() => JSON.stringify({ routes: rows, openapi: { "": { paths } } })) || JSON.stringify({ routes: rows });
}

// Fastify validates by JSON schemas, which is most of an OpenAPI operation.
function describeSchema({ url, schema }, method, paths) {
  const parameters = [];
  for (const [key, place] of [["params", "path"], ["querystring", "query"], ["query", "query"], ["headers", "header"]]) {
    const { properties = {}, required = [] } = schema[key] || {};
    for (const name of Object.keys(properties)) {
      parameters.push({ name, in: place, required: required.includes(name), schema: properties[name] });
    }
  }
  const body = schema.body && schema.body.properties && { content: { "application/json": { schema: schema.body } } };
  const path = url.replace(/:(\w+)(\([^/]*\))?\??/g, "{$1}");
  paths[path] = Object.assign({}, paths[path], { [method]: { parameters, requestBody: body } });
}

function note(fate, text, number = latest.number) {
  const message = text.split("\n")[0].replace(/^\w*Error( \[\w+\])?: /, "");
  log("raised", number, fate, message.slice(0, 80), text.slice(0, 4000));
}

function onUncaught(error) {
  note("uncaught", error.stack);
}

// An error is taken for the cause of an answer only when the project's code led to it, and the answer follows in the
// same turn of the event loop. One that is thrown in order to answer says nothing of its own.
function onError(text, isOwn) {
  if (IS_AN_ANSWER.test(text)) return;
  if (!latest.response.headersSent) note("expected", text);
  if (!isOwn && !OWN_FRAME.test(text)) return;
  thrownThisTurn = text;
  setImmediate(() => thrownThisTurn === text && (thrownThisTurn = ""));
}

// Only the debugger sees an error that the project's own code catches.
function watchErrors() {
  const session = new (require("inspector").Session)();
  session.connect();
  session.on("Debugger.paused", ({ params: { data, callFrames } }) => {
    quietly(() => {
      // Packages look for optional ones while they load.
      const isLoading = callFrames.some((frame) => frame.functionName.endsWith("_compile"));
      const isProbe = isLoading && /Require stack:\n- .*\/node_modules\//.test(data.description);
      if (data.subtype === "error" && !isProbe) onError(data.description);
    });
    session.post("Debugger.resume");
  });
  session.post("Debugger.enable");
  session.post("Debugger.setPauseOnExceptions", { state: "all" });
}

// An absent program is told to a listener or a callback, and never thrown. A shell exits with 127 over one.
function watchChildren() {
  const complaints = new WeakMap();
  before(require("child_process").ChildProcess.prototype, "emit", function (event, detail) {
    if (event === "error") onError(detail.stack, true);
    if (event === "close" && detail === 127) onError(complaints.get(this), true);
    if (event === "spawn" && this.stderr.listenerCount("data")) {
      this.stderr.on("data", (data) => complaints.set(this, ((complaints.get(this) || "") + data).slice(-500)));
    }
  });
}

// A made-up request must not cost the other routes their turn.
function outliveErrors() {
  process.on("uncaughtException", (error) => {
    console.error(error);
    quietly(() => onUncaught(error));
    if (!latest.response.headersSent) latest.response.destroy();
  });
}

function begin(number, response) {
  if (!latest) [watchErrors, watchChildren, outliveErrors].forEach(quietly);
  Error.stackTraceLimit = Math.max(Error.stackTraceLimit, 30); // a failed import is far from the project's line
  latest = { number, response };
  thrownThisTurn = "";
  before(response, "writeHead", () => {
    if (thrownThisTurn) note("caught", thrownThisTurn, number);
    thrownThisTurn = "";
  });
}

function watchServers() {
  const { prototype } = require("net").Server;
  const { emit } = require("events").prototype;
  const watched = function (event, request, response) {
    const number = event === "request" && request && request.headers && request.headers["depgap-request"];
    if (number && String(request.headers.accept).includes(ROUTER)) {
      response.writeHead(200, { "Content-Type": ROUTER }).end(describe(this));
      return true;
    }
    if (number) quietly(() => begin(number, response));
    return emit.apply(this, arguments);
  };
  Object.defineProperty(prototype, "emit", { value: watched, writable: true, configurable: true });
}

module.exports = function watchRequests(logEvent) {
  log = logEvent;
  watchFrameworks();
  watchServers();
};
