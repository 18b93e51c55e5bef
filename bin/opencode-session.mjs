#!/usr/bin/env node
import { isSuitable } from '../src/setup/node-version.mjs'

const args = process.argv.slice(2)
if (!isSuitable(process.version)) {
  const { relaunch } = await import('../src/setup/node.mjs')
  console.error(relaunch({ mayInstall: args[0] === 'setup' && !args.includes('--help') && !args.includes('-h') }))
  process.exit(1)
}
const { enableTypeScript } = await import('../src/support/typescript.mjs')
enableTypeScript()
const { main } = await import('../src/cli/main.ts')
await main(args)
// No `process.exit()`: it can wait for ever for a compiler thread (nodejs/node#54918).
