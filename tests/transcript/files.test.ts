import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { stateRoot } from '../../src/support/paths.ts'
import { downloadFolder } from '../../src/transcript/downloads.ts'
import { fileName } from '../../src/transcript/file-name.ts'
import { saveOwnFile } from '../../src/transcript/own-files.ts'
import { toolSummary } from '../../src/transcript/tool-summary.ts'
import { home } from '../support/home.ts'
import { downloads, namesIn, read } from './helpers.ts'

test.each([
  ['XDG_DOWNLOAD_DIR="$HOME/Téléchargements"\n', 'Téléchargements'],
  ['\ufeffXDG_DOWNLOAD_DIR="$HOME/My files/"\r\n', 'My files'],
  ['#XDG_DOWNLOAD_DIR="/no"\nXDG_DOWNLOAD_DIR="/old"\n  export XDG_DOWNLOAD_DIR=$HOME/new # mine', 'new'],
  [`XDG_DOWNLOAD_DIR="$\{HOME}"/a\\ b`, 'a b'],
  ["XDG_DOWNLOAD_DIR = '~/dl'", 'dl'],
  ['XDG_DOWNLOAD_DIR="/mnt/\\"a\\" \\$b #1"', '/mnt/"a" $b #1'],
  ['XDG_DOWNLOAD_DIR="$HOME/"', 'Downloads'],
  ['XDG_DOWNLOAD_DIR=\nXDG_MUSIC_DIR="/music"', 'Downloads'],
])('the download folder from %j', (script, expected) => {
  mkdirSync(join(home(), '.config'), { recursive: true })
  writeFileSync(join(home(), '.config/user-dirs.dirs'), script)
  expect(downloadFolder()).toBe(resolve(home(), expected))
})

test.each([
  ['Old spike / archived: مرحبا', 'Old spike archived مرحبا'],
  ['../../etc/passwd', 'etc passwd'],
  ['-rf\n\0.', 'rf'],
  ['NUL', 'NUL_'],
  ['...', 'Untitled session'],
  ['日'.repeat(300), '日'.repeat(60)],
])('the title %j as a file name', (title, name) => {
  expect(fileName(title)).toBe(name)
})

test('any title gives a visible file in the folder', () => {
  const property = fc.property(fc.string({ unit: 'binary', maxLength: 400, size: 'max' }), (title) => {
    const path = saveOwnFile({ folder: downloads(), name: fileName(title), extension: '.md', owner: title }, title)
    expect(join(downloads(), basename(path))).toBe(path)
    expect(basename(path)).toMatch(/^[^.]/)
    expect(read(path)).toBe(title)
  })
  fc.assert(property, { seed: 1, numRuns: 50 })
})

test("only our own unchanged file is replaced, never another's or a link", () => {
  const save = (content) =>
    basename(saveOwnFile({ folder: downloads(), name: 'Secret plan', extension: '.md', owner: 'page' }, content))
  mkdirSync(downloads())
  writeFileSync(join(downloads(), 'Secret plan.md'), 'theirs')
  symlinkSync(join(home(), 'nowhere'), join(downloads(), 'Secret plan (2).md'))
  expect([save('first'), save('second')]).toEqual(['Secret plan (3).md', 'Secret plan (3).md'])
  expect(namesIn(downloads())).toHaveLength(3)
  expect(read(join(downloads(), 'Secret plan (3).md'))).toBe('second')
  expect(readFileSync(join(stateRoot(), 'written-files.db'), 'latin1')).not.toContain('Secret')
})

test.each([0, 4096])('a record of our files that is damaged from byte %i on costs only a suffix', (start) => {
  const save = () =>
    basename(saveOwnFile({ folder: downloads(), name: 'Plan', extension: '.md', owner: 'page' }, 'text'))
  save()
  const record = join(stateRoot(), 'written-files.db')
  writeFileSync(record, readFileSync(record).fill('x', start))
  expect([save(), save()]).toEqual(['Plan (2).md', 'Plan (2).md'])
})

test.each([
  [{ name: 'shell', input: { command: 'npm\n test' }, metadata: { exit: 1 } }, 'shell: npm test (exit 1)'],
  [{ name: 'patch', input: { patchText: '*** Add File: a.js\n+x\n*** Update File: b.js' } }, 'patch: a.js, b.js'],
  [{ name: 'patch', input: { patchText: '*** Update File: a.js\r\n*** Move to: b.js' } }, 'patch: a.js, b.js'],
  [{ name: 'mcp_tool', input: { count: 2, topic: '\x1b[0m' }, status: 'error' }, 'mcp_tool: \ufffd[0m (failed)'],
  [{ name: 'read', input: undefined, status: 'pending' }, 'read (unfinished)'],
])('a tool call in one line: %#', (call, line) => {
  expect(toolSummary({ status: 'completed', metadata: {}, ...call })).toBe(line)
})
