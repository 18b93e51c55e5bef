#!/usr/bin/env node
import { isSuitable } from './node-version.mjs'

if (!isSuitable(process.version)) (await import('./runtime.mjs')).relaunch()
const { enableTypeScript } = await import('../src/support/typescript.mjs')
enableTypeScript()
const { main } = await import('../src/cli/main.ts')
await main(process.argv.slice(2))
