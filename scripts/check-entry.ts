// `npm run check`: the plugin's entry loads under Node and under OpenCode's Bun, with the shape that both hosts need.
import { REPO } from '../tests/support/home.ts'
import { run, runBun } from '../tests/support/host-process.ts'

const source = `const { default: plugin } = await import('./index.ts')
console.log(typeof plugin.id, typeof plugin.setup, typeof plugin.server)`

const results = {
  Node: await run(process.execPath, ['--input-type=module', '-e', source], { cwd: REPO }),
  Bun: await runBun(['-e', source], { cwd: REPO }),
}

for (const [runtime, { stdout, stderr }] of Object.entries(results)) {
  const loads = stdout === 'string function function\n'
  console.log(loads ? `index.ts loads under ${runtime}.` : `index.ts fails under ${runtime}:\n${stdout}${stderr}`)
  if (!loads) process.exitCode = 1
}
