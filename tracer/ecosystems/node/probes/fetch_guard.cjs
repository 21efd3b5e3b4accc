// Preloaded into npm in the fetch step, which has the caller's network, credentials and cache.
// A published package can name a git repository, a URL or a path, in its dependencies or in an npm-shrinkwrap.json of
// its own, and npm follows all of them despite --ignore-scripts. Such an install is left to the build step.
"use strict";

const children = require("child_process");
const fs = require("fs");
const http = require("http");
const { createRequire } = require("module");

// npm would swallow an exception on behalf of an optional package.
function stepAside(why) {
  fs.writeSync(2, `DEPGAP_STEP_ASIDE: ${why}\n`);
  process.exit(1);
}

// What follows changes npm's internals. In a release that has moved them, it could guard nothing and not notice.
const TESTED_MAJORS = ["8", "9", "10", "11"]; // by tests/safety/test_node.py
const fromNpm = createRequire(fs.realpathSync(process.argv[1]));
if (!TESTED_MAJORS.includes(fromNpm("../package.json").version.split(".")[0])) stepAside("this npm is untested");

require("./fetch_sooner.cjs"); // first, so that the guard wraps it
const Arborist = fromNpm("@npmcli/arborist");
const parseSpec = fromNpm("npm-package-arg");
const pacote = fromNpm("pacote");

const ARCHIVE = /\/((?:@[^/]+\/)?([^/]+))\/-\/(?:@[^/]+\/)?\2-(\d[^/]*)\.tgz$/;

// Programs.

for (const name of ["spawn", "exec", "execFile", "fork", "spawnSync", "execSync", "execFileSync"]) {
  children[name] = () => stepAside("a dependency needs a program to be run");
}

// Places. Each of these methods gives a tree before anything of it is unpacked or linked.

for (const name of ["loadVirtual", "loadActual", "buildIdealTree"]) {
  const load = Arborist.prototype[name];
  Arborist.prototype[name] = async function (...given) {
    const tree = await load.apply(this, given);
    const { inventory, path, workspaces } = tree.root;
    const members = new Set(path === process.cwd() && workspaces ? workspaces.values() : []);
    for (const node of inventory.values()) {
      if (node.location.startsWith("..") || (node.isLink && !members.has(node.realpath))) {
        stepAside("a dependency is a path");
      }
    }
    return tree;
  };
}

// Addresses.

const { manifest, extract } = pacote;
let outage;
let lacksArchive = false;

pacote.manifest = async (spec, options) => {
  if (!parseSpec(spec, options.where).registry) stepAside("a dependency is not from a registry");
  return manifest(spec, options).catch(noteFailure);
};

pacote.extract = async (spec, folder, options) => {
  const { registry, type, fetchSpec } = parseSpec(spec, options.where);
  if (!registry && type !== "remote") stepAside("a dependency is not from a registry");
  const isElsewhere = !registry && !isAtRegistry(fetchSpec, options);
  const wanted = isElsewhere ? sameRelease(fetchSpec, options) : spec;
  const resolved = registry || isElsewhere ? null : options.resolved;
  return extract(wanted, folder, { ...options, resolved }).catch((error) => {
    if (isElsewhere && !isOutage(error)) stepAside("the registry lacks an archive that a dependency names");
    lacksArchive = true;
    noteFailure(error);
  });
};

function isAtRegistry(address, options) {
  const registries = Object.keys(options).filter((key) => /^(@.+:)?registry$/.test(key));
  return registries.some((key) => new URL(options[key]).origin === new URL(address).origin);
}

// A lock names its author's registry. The checksum makes sure that the caller's own has the same archive.
function sameRelease(address, options) {
  const [, name, , version] = ARCHIVE.exec(decodeURIComponent(new URL(address).pathname)) || [];
  const release = name && options.integrity && parseSpec(`${name}@${version}`);
  return release && release.type === "version" ? release : stepAside("a dependency comes from a URL");
}

// The registry says where its archives are. With no certificate to show, that could be the caller's own machine.
const request = http.request;
http.request = function (target) {
  const { host } = typeof target === "string" ? new URL(target) : target;
  if (!process.env.DEPGAP_REGISTRY_HOSTS.split(" ").includes(host)) stepAside("a dependency comes from a URL");
  return request.apply(this, arguments);
};

// Failures. With no answer from the registry, npm would resolve from the lists of versions that it has kept.

if (process.argv.includes("--prefer-online")) {
  const CachePolicy = createRequire(fromNpm.resolve("npm-registry-fetch"))("make-fetch-happen/lib/cache/policy.js");
  Object.defineProperty(CachePolicy.prototype, "mustRevalidate", { value: true });
}

// It also goes on without an optional package that it could not get. Such a tree is neither audited nor kept.

function isOutage({ statusCode, syscall, name, code }) {
  if (statusCode) return statusCode >= 500 || statusCode === 408 || statusCode === 429;
  return Boolean(syscall) || name === "FetchError" || /TIMEOUT|ECONNRESET/.test(code);
}

function noteFailure(error) {
  if (isOutage(error)) outage = error;
  throw error;
}

process.on("exit", (status) => {
  if (status || !(outage || lacksArchive)) return;
  if (!outage) stepAside("the registry lacks the archive of an optional package");
  fs.writeSync(2, `Failed to download an optional package: ${outage.message}\n`);
  process.exit(1);
});
