#!/usr/bin/env node
import { isSuitable } from '../src/setup/node-version.mjs'

if (!isSuitable(process.version)) {
  const { relaunch } = await import('../src/setup/node.mjs')
  const { notifyIfUnwatched } = await import('../src/setup/notify.mjs')
  const problem = relaunch({ mayInstall: false })
  console.error(problem)
  notifyIfUnwatched(problem)
  process.exit(1)
}
const { enableTypeScript } = await import('../src/support/typescript.mjs')
enableTypeScript()
const { main } = await import('../popup/main.ts')
await main(process.argv.slice(2))
