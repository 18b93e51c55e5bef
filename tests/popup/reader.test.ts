import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { generateStore } from '../bench/generate.ts'
import { hostWriter } from '../search/writing.ts'
import { home } from '../support/home.ts'
import { waitFor } from '../support/host-process.ts'
import { copyFixture, sql } from '../support/stores.ts'
import { display, open, openRow, writeInHome } from './setup.ts'

const user = (text) => ['user', { text }]
const reply = (...content) => [
  'assistant',
  { content: content.map((part) => (typeof part === 'string' ? { type: 'text', text: part } : part)) },
]
const tool = (name, input, output = 'Done', metadata = {}) => ({
  type: 'tool',
  name,
  state: { status: 'completed', input, content: [{ type: 'text', text: output }], metadata },
})
const edit = (path, oldString, newString) => tool('edit', { path, oldString, newString })

let clock = Date.UTC(2027, 0, 3)

function addSession(db, id, title, messages, parent: string | null = null) {
  using host = hostWriter(db)
  host.session(id, title, parent)
  for (const [type, data] of messages) {
    const created = ++clock
    const json = JSON.stringify({ time: { created, completed: created }, ...data })
    const row = [`msg_${created}`, id, type, created, created, created, json]
    sql(db, 'INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)', ...row)
  }
}

async function reading(messages, prepare = (_db) => {}) {
  const db = copyFixture('v2')
  addSession(db, 'ses_beingread', 'Being read', messages)
  prepare(db)
  const window = await open(db)
  await openRow(window, 'ses_beingread')
  await window.press('Return')
  return { db, window }
}

const inSight = ({ y }) => y > 100 && y < 660
const copied = (window) => expect.poll(() => window.clipboard(), { timeout: 10_000 })
const point = (x, y) => ['mousemove', String(Math.round(x)), String(Math.round(y))]

test('a drag selects across blocks and messages, and Ctrl+C copies that', async () => {
  const { window } = await reading([
    user('Crème 🙂 <b>first</b>'),
    reply('Some **bold** words.\n\n- one\n- two\n\n```ts\nlet a = 1\n```'),
    user('Last words'),
    reply('Not this.'),
  ])
  const [from, to] = [await window.find('Crème 🙂 <b>first</b>'), await window.find('Last words')]
  await display.xdotool(...point(from.x, from.y + 8), 'mousedown', '1', ...point(to.x, to.y - 40))
  await display.xdotool(...point(to.x + 300, to.y + 8), 'mouseup', '1')
  await window.press('ctrl+c')
  await copied(window).toBe('Crème 🙂 <b>first</b>\n\nSome bold words.\n• one\n• two\n\nlet a = 1\n\nLast words')

  await window.click('Crème 🙂 <b>first</b>', { times: 2 })
  await window.press('ctrl+c')
  await copied(window).toBe('Crème')
  await expect.poll(() => window.pixel(to.x + 20, to.y + 1)).toBe(await window.pixel(to.x + 300, to.y + 1))
})

test('a drag past the edge scrolls on, and copies what has left the screen', async () => {
  const paragraphs = Array.from({ length: 150 }, (_, index) => `Paragraph ${index}`)
  const { window } = await reading(paragraphs.map((text) => reply(text)))
  const { x, y } = await window.find('Paragraph 0')
  await display.xdotool(...point(x, y + 8), 'mousedown', '1', ...point(x + 200, 400), ...point(x + 200, 760))
  await window.find('Paragraph 149', inSight)
  await display.xdotool(...point(x + 200, 755), 'mouseup', '1')
  expect(await window.names()).not.toContain('Paragraph 0')
  await window.press('ctrl+c')
  await copied(window).toBe(paragraphs.join('\n\n'))
})

test('buttons copy code, a command and a whole message, and folds open from the keyboard', async () => {
  const said = 'Run *this*:\n\n```sh\necho "<a>" && ls\n```'
  const { window } = await reading([
    reply(said, tool('shell', { command: 'npm test' }, '\x1b[31m2 failed\x1b[0m', { exit: 3 })),
  ])
  await window.find('exit 3')
  const focused = async () => {
    await window.press('Tab')
    await window.find(/./, (node) => node.focused)
    return (await window.shown()).findLast((node) => node.focused)?.name
  }
  await expect.poll(focused, { timeout: 20_000, interval: 300 }).toBe('shell npm test')
  await window.press('space')
  await window.find('2 failed')
  await window.press('Return')
  await window.gone('2 failed')
  await window.press('Return')

  await window.click('Copy command')
  await copied(window).toBe('npm test')
  await window.click('Copy code')
  await copied(window).toBe('echo "<a>" && ls')
  await window.click('Copy message')
  await copied(window).toBe(said)
})

test('a right click offers to copy the message under it', async () => {
  const { window } = await reading([user('First words'), reply('Second words')])
  for (const text of ['Second words', 'First words']) {
    await window.click(text, { button: 3 })
    await window.find('Copy message', ({ role }) => role === 'label')
    await window.press('Return')
    await copied(window).toBe(text)
  }
})

test('an edit is a coloured diff, and todos are a checklist', async () => {
  const todos = [
    { content: 'Mend it', status: 'completed' },
    { content: 'Test it', status: 'pending' },
  ]
  const { window } = await reading([reply(edit('a.ts', 'old()', 'fresh()'), tool('todowrite', { todos }))])
  const tint = async (name) => {
    const { x, y } = await window.find(name)
    const [red, green] = (await window.pixel(x + 200, y + 6)).slice(1).match(/../g)!
    return red > green ? 'red' : 'green'
  }
  await expect.poll(async () => [await tint('- old()'), await tint('+ fresh()')]).toEqual(['red', 'green'])
  expect((await window.names()).filter((name) => /^[☑☐]$| it$/.test(name))).toEqual(['☑', 'Mend it', '☐', 'Test it'])
})

test('Ctrl+F counts matches and steps into folds, cut output and sub-agents', async () => {
  const output = `${'filler line\n'.repeat(900)}late CRÈME line`
  const { window } = await reading(
    [user('A crème brûlée'), reply(tool('read', { path: 'a' }, 'folded creme')), reply(tool('grep', {}, output))],
    (db) => addSession(db, 'ses_helping', 'Helping', [reply('Creme in a sub-agent')], 'ses_beingread'),
  )
  const { x, y } = await window.find('A crème brûlée')
  await window.press('ctrl+f')
  await window.type('creme')
  await window.find('1 of 4')
  const shown = await window.find('A crème brûlée', (node) => node.y > y)
  await expect.poll(() => window.pixel(x + 30, shown.y + 2)).toMatch(/^#F.9.2.$/)
  expect(await window.names()).not.toContain('folded creme')

  for (const [count, text] of [
    ['2 of 4', 'folded creme'],
    ['3 of 4', '… late CRÈME line'],
    ['4 of 4', 'Creme in a sub-agent'],
    ['1 of 4', 'A crème brûlée'],
  ]) {
    await window.press('Return')
    await window.find(count)
    await window.find(text, inSight)
  }
  await window.press('shift+Return')
  await window.find('Sub-agent: Helping')
  await window.type('zzz')
  await window.find('No matches')
  await window.press('Escape')
  await window.gone('Next match')
  await window.click('Back')
  await window.find('A crème brûlée')
})

test('Find reaches both ends of 9,000 messages', async () => {
  const db = join(home(), 'long.db')
  const shape = { sessions: 2, subagentShare: 0, projects: 1, messages: 2, toolOutputBytes: 10 }
  const { largest } = generateStore(db, 'v2', { ...shape, giant: { messages: 9000, toolOutputBytes: 10 } }, 1)
  const numbered = `json_object('text', 'Zebra ' || seq, 'time', json_object('created', 1))`
  sql(db, `UPDATE session_message SET type = 'user', data = ${numbered} WHERE session_id = ?`, largest)
  const all = sql(db, 'SELECT seq FROM session_message WHERE session_id = ? ORDER BY seq', largest)
  const total = all.length.toLocaleString('en')
  const window = await open(db)
  await openRow(window, largest)
  await window.press('Return', 'ctrl+f')
  await window.type('zebra')
  await window.find(`1 of ${total}`)
  await window.press('shift+Return')
  await window.find(`${total} of ${total}`)
  await window.find(`Zebra ${all.at(-1).seq}`, inSight)
  expect((await window.names()).filter((name) => name.startsWith('Zebra')).length).toBeLessThan(40)
})

test('a search result opens at its hit among the messages around it, and F3 goes to the next', async () => {
  const db = copyFixture('v2')
  const steps = Array.from({ length: 90 }, (_, index) => user(`Step ${index}`))
  steps[40] = user('The quokka habitat matters')
  steps[80] = user('Another quokka')
  addSession(db, 'ses_beingread', 'Being read', steps)
  const window = await open(db)
  await window.find('ses_beingread')
  await window.type('quokka habitat')
  await window.find('1 of 2')
  for (const text of ['Step 39', 'The quokka habitat matters', 'Step 41']) await window.find(text, inSight)
  await window.press('F3')
  await window.find('Another quokka', inSight)
})

test('the outline lists the prompts, and leads to each', async () => {
  const turns = Array.from({ length: 8 }, (_, index) => [user(`Prompt ${index}`), reply(`${index}\n\n`.repeat(40))])
  const { window } = await reading(turns.flat())
  await window.click('Outline')
  await window.find('Prompt 7', ({ role }) => role === 'button')
  const links = (await window.shown()).filter(({ name, role }) => role === 'button' && name.startsWith('Prompt'))
  expect(links.map(({ name }) => name)).toEqual(turns.map((_, index) => `Prompt ${index}`))
  await window.click('Prompt 6')
  await window.find('Prompt 6', ({ role, y }) => role === 'label' && y > 100 && y < 200)
  await window.find('6', inSight)
})

test('keys that come at once after choosing a session act on that one', async () => {
  const db = copyFixture('v2')
  addSession(db, 'ses_older', 'Older', [user('Older words')])
  addSession(db, 'ses_newer', 'Newer', [user('Newer words')])
  const window = await open(db)
  await window.click('ses_newer')
  await window.find('Newer words')
  await window.click('ses_older')
  await window.find('Older words')
  const order = (await window.names()).filter((name) => /^ses_(old|new)er$/.test(name))
  await display.xdotool('key', '--delay', '0', order[0] === 'ses_newer' ? 'Up' : 'Down', 'ctrl+End', 'ctrl+2', 'ctrl+1')
  await window.find('Newer words', ({ role }) => role === 'label')
  expect(await window.names()).not.toContain('Older words')
})

test('Changes lists the files, their diffs, and the other sessions that changed one', async () => {
  const failed = {
    ...edit('never.ts', 'a', 'b'),
    state: { status: 'error', input: edit('never.ts', 'a', 'b').state.input },
  }
  const { window } = await reading(
    [reply(edit('src/a.ts', 'one', 'two'), failed), reply(edit('src/a.ts', 'two', 'three'))],
    (db) => {
      addSession(db, 'ses_helping', 'Helping', [reply(edit('b.ts', 'x', 'y'))], 'ses_beingread')
      addSession(db, 'ses_later', 'A later mend', [reply('Mending again.', edit('src/a.ts', 'three', 'four'))])
    },
  )
  await window.press('ctrl+3')
  await window.find('2 files')
  await window.find('b.ts')
  await window.click('src/a.ts')
  await window.find('Change 2 of 2')
  const lines = (await window.names()).filter((name) => /^[+-] /.test(name))
  expect(lines).toEqual(['- one', '+ two', '- two', '+ three'])

  await window.click('Other sessions that changed this file')
  await window.click('A later mend')
  await window.find('Another session: A later mend')
  await window.find('+ four')
  await window.press('alt+Left')
  await window.find('newest first')
})

test('a moved session names its files briefly, and the reader keeps its place while it is hidden', async () => {
  const { window } = await reading([reply(edit('/old/app/src/a.ts', 'one', 'two'), edit('/old/app/b.ts', 'x', 'y'))])
  await window.press('Escape', 'ctrl+3')
  await window.find('Paths start from /old/app.')
  await window.click('src/a.ts')
  await window.find('Change 1 of 1')
  await window.resize(683, 768)
  await window.gone('Filter')
  await window.press('Escape')
  await window.gone('Change 1 of 1')
  await window.press('Return')
  await window.click('Change 1 of 1')
  await window.gone('Change 1 of 1')
  await window.click('Back')
  await window.find('Change 1 of 1')
})

test('markup and control characters in any part stay text, in every view', async () => {
  const text = '<span foo="1">&amp; </b> \u202e\0 \ud83d needle'
  const shown = /<span foo="1">&amp; <\/b> .* needle/
  const { window } = await reading([
    user(text),
    reply(
      edit(`${text}.ts`, text, `${text}\r\n\r\n`),
      tool(text, { [text]: text }, text),
      tool('shell', { command: text }, text),
      tool('todowrite', { todos: [{ content: text, status: text }] }),
    ),
  ])
  await window.find(shown)
  await window.press('ctrl+f')
  await window.type('needle')
  await window.find(/^1 of \d+$/)
  await window.press(...Array(9).fill('Return'), 'Escape', 'ctrl+2')
  await window.find(shown, ({ role }) => role === 'button')
  await window.press('ctrl+3')
  await window.click(/needle\.ts$/)
  await window.find('Change 1 of 1')
})

test('Fork from here makes a session that ends at that message, and opens it', async () => {
  const db = copyFixture('v2')
  addSession(db, 'ses_beingread', 'Being read', [user('First'), reply('Second'), user('Third'), reply('Fourth')])
  sql(db, 'UPDATE session_v2 SET directory = ? WHERE id = ?', home(), 'ses_beingread')
  const launched = writeInHome('launched', '')
  const terminal = writeInHome('bin/terminal', `#!/bin/sh\necho "$@" > '${launched}'\n`, 0o755)
  writeInHome('bin/opencode', '#!/bin/sh\n', 0o755)
  const window = await open(db, { env: { TERMINAL: terminal, PATH: `${join(home(), 'bin')}:${process.env.PATH}` } })
  await openRow(window, 'ses_beingread')
  await window.find('Fourth')
  await window.click('Fork from here', { where: (_, index) => index === 1 })
  await window.find(/^Forked .* with 2 messages/)

  const id = await waitFor('the terminal', async () => /--session=(\w+)/.exec(readFileSync(launched, 'utf8'))?.[1])
  const said = `coalesce(data ->> 'text', data ->> '$.content[0].text') AS text`
  const rows = sql(db, `SELECT ${said} FROM session_message WHERE session_id = ? ORDER BY seq`, id)
  expect(rows.map(({ text }) => text).filter(Boolean)).toEqual(['First', 'Second'])
})

test('the header gives the cost, or where none was recorded the tokens, or an estimate', async () => {
  const tokens = { input: 2_000_000, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }
  const step = { ...(reply('Hello')[1] as object), model: { providerID: 'acme', id: 'swift' }, cost: 0, tokens }
  const { db, window } = await reading([['assistant', step]])
  await window.find(/ · swift$/)
  await window.find(' · 2,000,000 tokens')

  const catalogue = { acme: { models: { swift: { cost: { input: 1.5, output: 3 } } } } }
  writeInHome('.cache/opencode/models.json', JSON.stringify(catalogue))
  sql(db, 'UPDATE session_v2 SET tokens_input = 2000001 WHERE id = ?', 'ses_beingread')
  await window.find(' · ~$3.00 estimated')
  sql(db, 'UPDATE session_v2 SET cost = 1.25 WHERE id = ?', 'ses_beingread')
  await window.find(' · $1.25')
})

test('the header keeps the estimate beside what a paid sub-agent cost', async () => {
  const tokens = { input: 2_000_000, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }
  const step = (cost) => ['assistant', { content: [], model: { providerID: 'acme', id: 'swift' }, cost, tokens }]
  writeInHome(
    '.cache/opencode/models.json',
    JSON.stringify({ acme: { models: { swift: { cost: { input: 1.5, output: 3 } } } } }),
  )
  const { window } = await reading([step(0)], (db) =>
    addSession(db, 'ses_helper', 'Helper', [step(0.25)], 'ses_beingread'),
  )
  await window.find(' · $0.25 · ~$3.00 estimated')
})
