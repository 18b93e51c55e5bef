import { spawnSync } from 'node:child_process'
import { appendFileSync, cpSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { home, REPO } from '../support/home.ts'

/** Lints a copy of the source with these lines added, and gives what the linters say if they fail. */
function complaints(additions) {
  for (const name of ['src', 'biome.json', 'package.json', '.gitignore'])
    cpSync(join(REPO, name), join(home(), name), { recursive: true })
  symlinkSync(join(REPO, 'node_modules'), join(home(), 'node_modules'))
  for (const [file, line] of Object.entries(additions)) appendFileSync(join(home(), 'src', file), `${line}\n`)
  const runs = [
    [join(REPO, 'node_modules/.bin/biome'), 'lint', 'src'],
    [process.execPath, join(REPO, 'scripts/check-layers.ts')],
  ]
  const results = runs.map(([program, ...args]) => spawnSync(program!, args, { cwd: home(), encoding: 'utf8' }))
  return results.map(({ status, stderr }) => (status === 0 ? '' : stderr)).join('')
}

test('the source as it is passes', () => {
  expect(complaints({})).toBe('')
})

test.each([
  [
    'a circle of files',
    { 'model/a.ts': `export * from './b.ts'`, 'model/b.ts': `export * from './a.ts'` },
    'part of a cycle',
  ],
  [
    'an import against the order of the folders',
    { 'state/a.ts': `import '../changes/pins.ts'` },
    'may not import src/changes',
  ],
  ['a circle of subfolders', { 'changes/trash/a.ts': `import '../change.ts'` }, 'in a circle'],
  [
    "a table of OpenCode's by its name",
    { 'reports/a.ts': `export const table = 'session_v2'` },
    'outside src/opencode',
  ],
  [
    "a table of OpenCode's in SQL",
    { 'search/a.ts': `export const sql = 'SELECT 1 FROM part'` },
    'outside src/opencode',
  ],
  ['a library that the plugin would need', { 'search/a.ts': `import 'marked'` }, 'bare checkout'],
])('the linter fails on %s', (_, additions, complaint) => {
  expect(complaints(additions)).toContain(complaint)
})
