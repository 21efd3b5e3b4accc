// Loaded by fetch_guard.cjs. npm resolves as it always does, but waits less for the registry: see docs/benchmarks.md.
"use strict";

const fs = require("fs");
const { createRequire } = require("module");

const fromNpm = createRequire(fs.realpathSync(process.argv[1]));
const parseSpec = fromNpm("npm-package-arg");
const pacote = fromNpm("pacote");

// npm asks about one package's dependencies at a time. Asking ahead fills its own store of version lists, which lasts
// as long as the process. A failure here means nothing, since npm asks again.
const { manifest } = pacote;
const firstAnswers = new Map();

function askOnce(spec, options) {
  if (spec.name && !firstAnswers.has(spec.name)) {
    const answer = manifest(spec, { ...options });
    firstAnswers.set(spec.name, answer.then((found) => askAhead(found, options)).catch(() => {}));
    return answer;
  }
}

function askAhead({ dependencies = {}, bundleDependencies, _hasShrinkwrap }, options) {
  if (bundleDependencies || _hasShrinkwrap) return;
  for (const [name, range] of Object.entries(dependencies)) {
    const spec = parseSpec.resolve(name, range);
    if (spec.type === "range" || spec.type === "version") askOnce(spec, options);
  }
}

pacote.manifest = (given, options) => {
  if (options.integrity || options.resolved) return manifest(given, options); // they hold for this package alone
  const spec = parseSpec(given, options.where);
  const again = () => manifest(given, options);
  return askOnce(spec, options) || Promise.resolve(firstAnswers.get(spec.name)).then(again);
};

// A list of versions with no validator could never be revalidated, so writing it to the cache is lost time.
if (process.argv.includes("--prefer-online")) {
  const CachePolicy = createRequire(fromNpm.resolve("npm-registry-fetch"))("make-fetch-happen/lib/cache/policy.js");
  const { storable } = CachePolicy.prototype;
  CachePolicy.prototype.storable = function () {
    const { headers } = this.response;
    return Boolean(headers.etag || headers["last-modified"]) && storable.call(this);
  };
}
