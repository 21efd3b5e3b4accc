// Loads modules as the project in the working folder would. The caller lends its `import`, which resolves from there.
"use strict";

const fs = require("fs");
const path = require("path");
const { createRequire } = require("module");

const ONLY_FOR_IMPORT = /^ERR_(REQUIRE_ESM|REQUIRE_ASYNC_MODULE|PACKAGE_PATH_NOT_EXPORTED)$/;
const ownRequire = createRequire(path.resolve("package.json"));

async function load(name, ownImport) {
  try {
    ownRequire(name);
  } catch (error) {
    if (!ONLY_FOR_IMPORT.test(error && error.code)) throw error;
    await ownImport(name);
  }
}

// A library's public modules: the first failure ends the run.
exports.all = async function (ownImport) {
  try {
    for (const name of process.argv.splice(1)) await load(name, ownImport);
  } catch (error) {
    console.error(error);
    process.exit(1);
  }
  process.exit(0);
};

// Each failure is logged, and the rest are still tried.
exports.sweep = async function (ownImport) {
  const names = process.argv.splice(1);
  const exit = process.exit;
  process.exit = () => {
    throw new Error("it tried to end the process");
  };
  process.on("uncaughtException", () => {});
  for (const name of names) {
    try {
      await load(name, ownImport);
    } catch (error) {
      const text = String(error && error.message).slice(0, 4000);
      fs.appendFileSync("/trace/sweep", JSON.stringify(["fail", name, "", "0", text, ""]) + "\n");
    }
  }
  exit.call(process, 0);
};
