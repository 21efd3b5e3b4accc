// Preloaded into npm in the fetch step, which has the caller's network, credentials and cache.
// Despite --ignore-scripts, npm prepares a git dependency by running its code, and any package can name one.
"use strict";

const children = require("child_process");
const http = require("http");

const REGISTRIES = (process.env.DEPGAP_REGISTRY_HOSTS || "").split(" ");

function refuse(what) {
  throw new Error(`DEPGAP_STEP_ASIDE: ${what}`);
}

for (const name of ["spawn", "exec", "execFile", "fork", "spawnSync", "execSync", "execFileSync"]) {
  children[name] = () => refuse("a dependency needs a program to be run");
}

// A package can name a URL too. With no certificate to show, that could be a service on the caller's own machine.
const request = http.request;
http.request = function (target) {
  const { host } = typeof target === "string" ? new URL(target) : target;
  if (!REGISTRIES.includes(host)) refuse("a dependency comes from a URL");
  return request.apply(this, arguments);
};
