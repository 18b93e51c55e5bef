import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { fileChanges } from '../../src/model/diff.ts'
import { blameForAgent } from '../../src/plugin/tools/blame.ts'
import { authorsOf } from '../../src/reports/blame/authors.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { Random } from '../bench/generate/random.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'

function call(id, name, input, read = []) {
  const [change] = fileChanges({ name, input: { path: 'a', ...input }, metadata: {}, output: '' })
  return { session: { id }, change, time: 0, reverted: false, readBefore: () => [read] }
}
const write = (id, lines, read?) => call(id, 'write', { content: lines.join('\n') }, read)
const edit = (id, before, after, read?) =>
  call(id, 'edit', { oldString: before.join('\n'), newString: after.join('\n') }, read)
const authors = (lines, ...edits) =>
  authorsOf(lines, edits)
    .map((author) => author?.session.id ?? '-')
    .join('')

const ONE = ['function first() {', '  return loadSettings(path)', '}']
const TWO = ['function second() {', '  return saveSettings(path)', '}']

test.each([
  ['moved by a person', [...TWO, ...ONE], 'BBBAAA', [write('A', ONE), edit('B', ONE, [...ONE, ...TWO])]],
  [
    'moved by a session',
    [...TWO, ...ONE],
    'AAAAAA',
    [write('A', [...ONE, ...TWO]), edit('B', [...ONE, ...TWO], [...TWO, ...ONE])],
  ],
  ['cut and pasted in two calls', ONE, 'AAA', [write('A', ONE), edit('B', ONE, []), edit('B', [], ONE)]],
  ['taken out, and written again by another', ONE, 'CCC', [write('A', ONE), edit('B', ONE, []), write('C', ONE)]],
  ['joined into one', [ONE.join(' ')], 'A', [write('A', ONE)]],
  ['changed by a person', ONE.with(1, '  return loadSettings(path, true)'), 'A-A', [write('A', ONE)]],
  ['cut short by a person', [ONE[0], '  return load', '}'], 'A-A', [write('A', ONE)]],
  ['changed in part', ONE, '-A-', [edit('A', ['readConfig'], ['loadSettings'])]],
  ['only like those of a session', ONE, '---', [edit('A', [], ONE.with(0, 'function gone() {'), ONE)]],
])('lines that were %s', (_, lines, expected, edits) => {
  expect(authors(lines, ...edits)).toBe(expected)
})

test('follows every line through random edits by sessions and a person', () => {
  const random = new Random(1)
  for (let round = 0; round < 50; round++) {
    const fresh = (author) =>
      Array.from({ length: random.between(1, 5) }, () => ({ author, text: `use(value_${random.hex(8)})` }))
    const texts = (some) => some.map(({ text }) => text)
    let file = fresh('-')
    const edits = []
    for (const author of 'AB-CD-EF') {
      const at = random.between(0, file.length)
      const [gone, added] = [random.between(0, 2), fresh(author)]
      const next = file.toSpliced(at, gone, ...added)
      if (author !== '-')
        edits.push(
          random.chance(0.3)
            ? write(author, texts(next), texts(file))
            : edit(author, texts(file.slice(at, at + gone)), texts(added)),
        )
      file = next
    }
    expect(authors(texts(file), ...edits)).toBe(file.map(({ author }) => author).join(''))
  }
})

test('a long file of few distinct lines takes no time to speak of', { timeout: 10_000 }, () => {
  const lines = Array.from({ length: 60_000 }, (_, index) => ['{', `"id": ${index % 7}`, '},'][index % 3])
  expect(authors(lines, write('A', lines))).toBe('A'.repeat(lines.length))
})

test.each(KINDS)('on the %s fixture, a file that is gone has its changes, and one that was read has none', (kind) => {
  const id = idOf(copyFixture(kind), 'Fix the greeting')
  expect(cliJson('blame', '/tmp/demo/alpha/NOTES.md').changes).toMatchObject([
    { session: { id }, prompt: 'Add a farewell module.', diff: expect.stringContaining('-Fixed the greeting.') },
    { session: { id }, tool: 'write' },
  ])
  expect(cliJson('blame', '/tmp/demo/alpha/NOTES.md', '-n', '1')).toMatchObject({ changes: [{}], more: true })
  expect(cli('blame', '/tmp/demo/alpha/README.md').stdout).toMatch(/^No session changed/)
})

test('says what is wrong with a target', () => {
  const store = copyFixture('v2')
  const [file, folder] = [join(home(), 'a.txt'), join(home(), 'folder')]
  writeFileSync(file, 'one\n')
  mkdirSync(folder)
  for (const [target, status, cause] of [
    [`${file}:0`, 2, 'counted from 1'],
    [`${file}:3-2`, 2, 'from the lower to the higher'],
    ...[':1:5', ':1:', ':1,2', ':1-', ':L1', '#L1-L2', ':'].map((lines) => [file + lines, 2, 'write them as :40']),
    [`${file}:2`, 1, 'has only 1 line'],
    [`${file}x:1`, 1, 'There is no file'],
    [`${file}/x:1`, 1, 'There is no file'],
    [folder, 1, 'is a folder'],
    [`${store}:1`, 1, 'is a database'],
    ['', 2, 'Name a file'],
  ])
    expect(cli('blame', target)).toMatchObject({ status, stderr: expect.stringContaining(cause) })
})

/** A session in the home folder that has written these lines to a file, by the name that it used. */
function storeWithWrite(name, lines) {
  const store = copyFixture('v2')
  const sessionId = idOf(store, 'Plain chat')
  const [content, created] = [lines.join('\n'), Date.now()]
  const call = { type: 'tool', name: 'write', state: { status: 'completed', input: { path: name, content } } }
  const data = JSON.stringify({ time: { created }, content: [call] })
  sql(store, 'UPDATE session_v2 SET directory = ? WHERE id = ?', home(), sessionId)
  sql(
    store,
    `INSERT INTO session_message VALUES ('msg_write', ?, 'assistant', 999, ?, ?, ?)`,
    sessionId,
    created,
    created,
    data,
  )
  writeFileSync(join(home(), name), content)
  const askTool = async (args) => (await blameForAgent({ caller: { store, sessionId }, ...args }, UNWATCHED)).text
  return { store, sessionId, askTool }
}

test.each(['CLAUDE.md', 'AGENTS.md'])('a change to %s counts for a file and for the link to it', (written) => {
  symlinkSync('AGENTS.md', join(home(), 'CLAUDE.md'))
  storeWithWrite(written, ['Run the tests first.'])
  for (const asked of ['CLAUDE.md:1', 'AGENTS.md:1'])
    expect(cliJson('blame', join(home(), asked)).changes).toMatchObject([{ messageId: 'msg_write' }])
})

test('a long diff is shown from the lines that were asked about', async () => {
  const lines = Array.from({ length: 300 }, (_, index) => `export const step${index + 1} = ${index}`)
  const { askTool } = storeWithWrite('steps.js', lines)
  const path = join(home(), 'steps.js:200')
  for (const shown of [cli('blame', path).stdout, await askTool({ path })])
    expect(shown).toMatch(/… 197 earlier lines in msg_write#0\n.*step195 .*\+export const step200 /s)
  expect(await askTool({ path, cursor: '8' })).toMatch(/^That cursor is past the last change/)
})

test('names the unreadable messages of sessions that worked where the file is, and no others', async () => {
  const { store, askTool } = storeWithWrite('a.js', ['start()'])
  sql(store, `UPDATE session_message SET data = '{'`)
  const path = join(home(), 'a.js:1')
  const own = sql(
    store,
    'SELECT m.id FROM session_message m JOIN session_v2 s ON s.id = session_id WHERE directory = ?',
    home(),
  )
  const { problems } = cliJson('blame', path)
  expect(problems.map((problem) => /msg_\w+/.exec(problem)![0]).sort()).toEqual(own.map(({ id }) => id).sort())
  for (const shown of [cli('blame', path).stderr, await askTool({ path })])
    expect(shown).toMatch(/A change may be missing.* Message msg_\w+ is unreadable/)
})
