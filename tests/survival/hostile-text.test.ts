import { readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from 'vitest'
import { withStore } from '../../src/opencode/store.ts'
import { logDir } from '../../src/support/paths.ts'
import { generateStore } from '../bench/generate.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sessionTable } from '../support/stores.ts'
import {
  cliHere,
  cliOutputs,
  faults,
  filesUnder,
  parseExports,
  readingCommands,
  toolOutputs,
  toolReply,
} from './doors.ts'

const HOSTILE = '\x1b]0;pwned\x07\x1b[2J\x9b1m\0\r\b\u202e/../../<b>&"\'`$(x)\\ 👩‍👩‍👧 needle\nFORGED LINE'

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not get through
const OBEYED = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/
const FORGED = /^FORGED LINE/

/** Their values say how to read the rest. */
const STRUCTURAL_FIELDS = /^(type|role|status|id|(message|session|parent|call)I[dD]|url|uri|data)$/
const TEXT_COLUMNS = /^(title|directory|slug|version|agent|share_url|worktree|name|content|status|path)$/

/** Adds the hostile text to every title, folder, name and message in a store. */
function poison(store) {
  using db = new DatabaseSync(store)
  const inField = (key, value) => (typeof value === 'string' && !STRUCTURAL_FIELDS.test(key) ? value + HOSTILE : value)
  const inModel = (key, value) => (key === 'id' ? value + HOSTILE : inField(key, value))
  db.function('poison', (column, value) => {
    if (typeof value !== 'string') return value
    if (column === 'data' || column === 'model')
      return JSON.stringify(JSON.parse(value), column === 'data' ? inField : inModel)
    return value + HOSTILE
  })
  const columns =
    db.prepare(`SELECT t.name AS "table", c.name AS "column" FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.name IN ('session', 'session_v2', 'session_message', 'message', 'part', 'todo', 'project')`)
  for (const { table, column } of columns.all()) {
    if (TEXT_COLUMNS.test(column) || column === 'data' || column === 'model')
      db.exec(`UPDATE ${table} SET ${column} = poison('${column}', ${column})`)
  }
  // Tools are read by their names, so only some of them may lose those.
  for (const table of sessionTable(store) === 'session' ? ['part'] : ['session_message']) {
    const named = (name) => `"${name}${JSON.stringify(HOSTILE).slice(1)}`
    for (const name of ['edit', 'write', 'todowrite', 'shell', 'bash', 'task', 'subagent'])
      db.prepare(`UPDATE ${table} SET data = replace(data, ?, ?)`).run(named(name), `"${name}"`)
  }
}

function poisoned(kind) {
  const store = copyFixture(kind)
  const [id, caller] = [idOf(store, 'Fix the'), idOf(store, 'Plain chat')]
  poison(store)
  process.env.OPENCODE_DB = store
  return { store, id, caller }
}

test.each(['v1', 'v2'])(
  '%s: no command, tool or file name passes on what a terminal or shell would obey',
  async (kind) => {
    const { store, id, caller } = poisoned(kind)
    const out = join(home(), 'a/b/out')
    const messageIds = await withStore(store, ({ reader }) => reader.messageIds(id))
    const outputs = [
      ...(await cliOutputs(store, readingCommands(id, 'needle', out))),
      ...(await toolOutputs(caller, id, messageIds, 'needle')),
      await toolReply('archive', { session_ids: [id] }, caller),
      await toolReply('unarchive', { session_ids: [id] }, caller),
    ]
    const changes = [
      ['archive', id],
      ['restore', id],
      ['pin', id],
      ['unpin', id],
      ['move', id, '--to', home(), '--dry-run'],
      ['move', id, '--to', home()],
      ['undo'],
      ['delete', id, '--yes'],
      ['trash'],
      ['trash', '--json'],
      ['undelete', id],
      ['rename', id, 'Tame'],
      ['undo'],
    ]
    for (const args of changes) outputs.push(await cliHere(...args))
    const other = generateStore(join(home(), 'other.db'), 'v2', { sessions: 3, projects: 1 }).file
    const wholeTexts = [
      await cliHere('stranded', id, '--db', other, '--from', store),
      await cliHere('transcript', id, '--out', '-'),
    ]
    const fromPoisoned = [['stranded'], ['recover', id, '--dry-run'], ['recover', id]]
    for (const args of fromPoisoned) outputs.push(await cliHere(...args, '--db', other, '--from', store))
    for (const refused of [
      ['delete', id],
      ['archive', id, '--current', id],
      ['undelete', id],
      [`ses_${HOSTILE.replace('\n', '')}`],
    ]) {
      const output = await cliHere(...refused)
      outputs.push({ ...output, failed: !output.failed })
    }
    const [log] = filesUnder(logDir())
    outputs.push({ what: 'the log', text: readFileSync(log, 'utf8'), failed: false })

    expect(outputs.filter(({ text }) => text.includes('pwned')).length).toBeGreaterThan(60)
    expect(faults(outputs, OBEYED)).toEqual([])
    expect(faults(outputs, FORGED)).toEqual([])
    expect(faults(wholeTexts, OBEYED)).toEqual([])

    expect(readdirSync(dirname(out))).toEqual(['out'])
    expect(readdirSync(join(home(), 'a'))).toEqual(['b'])
    const names = filesUnder(out).map((file) => relative(out, file))
    expect(names.filter((name) => OBEYED.test(name) || /[\n\\"<>]|^[.-]/.test(basename(name)))).toEqual([])
    expect(JSON.stringify(parseExports(out))).toContain(JSON.stringify(HOSTILE).slice(1, -1))
  },
)

test('--json still gives the stored text, exactly', async () => {
  const { id } = poisoned('v2')
  const sessions = JSON.parse((await cliHere('--json')).stdout)
  expect(sessions.find((session) => session.id === id).title).toBe(`Fix the greeting typo${HOSTILE}`)
})
