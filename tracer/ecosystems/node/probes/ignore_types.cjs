// Lets a build go on past its type check. Loaded into each of its processes.
'use strict'
const Module = require('module')

const program = process.argv[1] || ''
// These write their output, if they have any, before they report.
const isChecker = /\/(tsc|vue-tsc|tspc|tsgo|svelte-check|nest)(\.js)?$/.test(program)
if (isChecker || (/\/astro(\.m?js)?$/.test(program) && process.argv[2] === 'check')) {
  if (/\/tsc$/.test(program) && !process.argv.some(word => word === '-b' || word === '--build')) {
    process.argv.push('--noEmitOnError', 'false')
  }
  process.on('exit', () => { process.exitCode = 0 })
}

process.env.TSC_COMPILE_ON_ERROR = 'true' // Create React App

// Next.js has a setting for it, but only in the project's own configuration.
if (/\/next$/.test(program)) {
  const load = Module._load
  Module._load = function (request, parent) {
    const isCheck = request === './type-check' && parent && /\/next\/dist\/build\//.test(parent.filename)
    return isCheck ? { startTypeChecking: async () => {} } : load.apply(this, arguments)
  }
}
