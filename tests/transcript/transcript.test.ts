import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { readMessages } from '../../src/opencode/messages/conversation.ts'
import { withStore } from '../../src/opencode/store.ts'
import { Background } from '../../src/support/background.ts'
import { stateRoot } from '../../src/support/paths.ts'
import { digestMessage } from '../../src/transcript/digest.ts'
import { saveTranscripts } from '../../src/transcript/transcript.ts'
import { generateStore } from '../bench/generate.ts'
import { CLI, cli } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'
import { addMessage, downloads, namesIn, read, reply, toolCall } from './helpers.ts'

const transcript = async (store, title, options = {}) =>
  read((await saveTranscripts({ store, ids: [idOf(store, title)], ...options })).open)

const linkedImages = (markdown) =>
  [...markdown.matchAll(/^!\[.*\]\((.+)\)$/gm)].map(([, path]) => join(downloads(), decodeURIComponent(path)))

function giantStore(generation, toolOutputBytes) {
  const shape = { sessions: 3, subagentShare: 0, projects: 1, messages: 2, toolOutputBytes: 50 }
  return generateStore(
    join(home(), 'giant.db'),
    generation,
    { ...shape, giant: { messages: 9000, toolOutputBytes } },
    1,
  )
}

describe.each(KINDS)('%s', (kind) => {
  test('shows the header, tool calls, failures and shell commands', async () => {
    const store = copyFixture(kind)
    const markdown = await transcript(store, 'Fix the greeting')
    expect(markdown).toMatch(
      /^# Fix the greeting typo\n\n- \*\*Session:\*\* `ses_\w+`\n- \*\*Directory:\*\* `\/tmp\/demo\/alpha`/,
    )
    expect(markdown).toMatch(/\*\*Models:\*\* `mock\/demo`, `mock\/gpt-5-demo`\n- \*\*Cost:\*\* \$0\.0\d+/)
    expect(markdown).toMatch(
      /<summary>read: .*missing\.js \(failed\)<\/summary>[\s\S]*\*\*Error:\*\*\n\n```text\nFile not found/,
    )
    expect(markdown).toContain('return "Helo, " + name')
    if (kind !== 'migrated') expect(markdown).toMatch(/^## Shell · /m)
    if (kind === 'v2') expect(markdown).toMatch(/Model switched to mock\/gpt-5-demo[\s\S]*Agent switched to plan/)
    expect(await transcript(store, 'Cache design')).toMatch(/^## Compaction · /m)
  })

  test('has reasoning only when asked', async () => {
    const store = copyFixture(kind)
    expect(await transcript(store, 'Plain chat')).not.toContain('<summary>Reasoning')
    expect(await transcript(store, 'Plain chat', { reasoning: true })).toContain('<summary>Reasoning')
  })

  test('includes a sub-agent, linked from its call, even in a parent cycle', async () => {
    const store = copyFixture(kind)
    const child = idOf(store, 'Survey')
    sql(
      store,
      `UPDATE ${kind === 'v1' ? 'session' : 'session_v2'} SET parent_id = ? WHERE title LIKE 'Delegate%'`,
      child,
    )
    const [own, subagent, ...more] = (await transcript(store, 'Delegate')).split('# Sub-agent: ')
    expect(own).toMatch(new RegExp(`^Sub-agent: \\[Survey.*\\]\\(#${child}\\)$`, 'm'))
    expect(subagent).toContain(`<a id="${child}"></a>`)
    expect(subagent).toContain('List the source files')
    expect(more).toEqual([])
  })

  test('saves inline images byte for byte, in private files', async () => {
    const store = copyFixture(kind)
    const rows = sql(
      store,
      `SELECT data FROM ${kind === 'v1' ? 'part' : 'session_message'} WHERE session_id = ?`,
      idOf(store, 'Screenshot'),
    )
    const pasted = rows.flatMap(({ data }) => data.match(/iVBOR[\w+/=]+/g) ?? [])
    const markdown = await transcript(store, 'Screenshot')
    const images = linkedImages(markdown)
    expect(pasted).not.toEqual([])
    expect(images.map((path) => readFileSync(path, 'base64'))).toEqual(pasted)
    expect(markdown).not.toContain('iVBOR')
    expect(namesIn(downloads())).toEqual(['Screenshot café ☕ 日本語-images', 'Screenshot café ☕ 日本語.md'])
    expect([images[0], join(images[0], '..')].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700])
  })
})

test.each(['v1', 'v2'])('%s: reverted messages are marked', async (kind) => {
  const [before, after] = (await transcript(copyFixture(kind), 'Reverted')).split('> **Reverted:**')
  expect(before).toMatch(/^## User · [\d :-]+$/m)
  expect(after).toMatch(/^## User · .* · reverted$/m)
})

test('saves images from the blob table, and from within tool output', async () => {
  const store = copyFixture('v2')
  const embedded = Buffer.alloc(300, 7)
  const output = { type: 'text', text: `<img src="data:image/png;base64,${embedded.toString('base64')}">` }
  addMessage(store, idOf(store, 'Скриншот'), 'assistant', reply(toolCall({}, output)))
  const markdown = await transcript(store, 'Скриншот')
  const blobs = sql(store, 'SELECT data FROM blob JOIN blob_ref USING (hash) ORDER BY seq').map(({ data }) =>
    Buffer.from(data),
  )
  expect(linkedImages(markdown).map((path) => readFileSync(path))).toEqual([...blobs, embedded])
  expect(markdown).not.toContain('base64')
})

test('marks what cannot be read in its place, and keeps a message of an unknown type', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const broken = addMessage(store, id, 'user', '{"text":')
  addMessage(store, id, 'hologram', { depth: 'three feet' })
  addMessage(store, id, 'user', {
    text: 'Still here',
    files: [{ mime: 'image/png', name: 'lost.png', uri: 'media:gone' }],
  })
  const { open, notes } = await saveTranscripts({ store, ids: [id] })
  expect(read(open)).toMatch(
    new RegExp(`Message ${broken} is unreadable[^]*three feet[^]*Still here[^]*lost.png is no longer`),
  )
  expect(notes).toEqual([expect.stringContaining(broken), expect.stringContaining('lost.png')])
})

test.each(['v1', 'v2'])(
  '%s: every prompt and reply of a 9,000-message session is there, in order',
  async (generation) => {
    const { file, largest } = giantStore(generation, 50)
    const query = {
      v1: `SELECT part.data ->> 'text' AS text FROM message JOIN part ON message_id = message.id
         WHERE message.session_id = ? AND part.data ->> 'type' = 'text' ORDER BY message.time_created, message.id, part.id`,
      v2: `SELECT coalesce(item.value ->> 'text', data ->> 'text') AS text FROM session_message m
         LEFT JOIN json_each(data, '$.content') item
         WHERE session_id = ? AND (m.type = 'user' OR item.value ->> 'type' = 'text') ORDER BY seq, item.key`,
    }
    const texts = sql(file, query[generation], largest).map(({ text }) => text)
    const markdown = read((await saveTranscripts({ store: file, ids: [largest] })).open)
    expect(texts.length).toBeGreaterThan(2000)
    let position = 0
    for (const text of texts) {
      position = markdown.indexOf(text, position)
      if (position < 0) expect.fail(`Missing: ${text}`)
    }
  },
)

test('two sessions with one title keep a file each, and an edited file is never replaced', async () => {
  const store = copyFixture('v2')
  const ids = [idOf(store, 'Plain chat'), idOf(store, 'Reverted')]
  sql(store, `UPDATE session_v2 SET title = 'Same'`)
  const save = async (...chosen) =>
    (await saveTranscripts({ store, ids: chosen })).files.map(({ path }) => basename(path))
  expect(await save(...ids)).toEqual(['Same.md', 'Same (2).md'])
  expect(await save(ids[1], ids[0])).toEqual(['Same (2).md', 'Same.md'])
  writeFileSync(join(downloads(), 'Same.md'), 'my notes')
  expect(await save(ids[0])).toEqual(['Same (3).md'])
  expect(read(join(downloads(), 'Same.md'))).toBe('my notes')
})

test('--out - prints it, with nothing that a terminal would obey, while a file has it verbatim', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Screenshot')
  addMessage(store, id, 'assistant', reply(toolCall({}, { type: 'text', text: '\x1b]0;title\x07red' })))
  const { status, stdout } = cli('transcript', id, '--out', '-')
  expect(status).toBe(0)
  expect(stdout).toContain('\ufffd]0;title\ufffdred')
  expect(stdout).toMatch(/Attachment: .*not saved/)
  expect(existsSync(downloads())).toBe(false)
  expect(await transcript(store, 'Screenshot')).toContain('\x1b]0;title\x07red')
})

describe('no half file', () => {
  let giant: ReturnType<typeof giantStore>
  beforeAll(() => {
    giant = giantStore('v2', 12_000)
  })
  const partials = () =>
    existsSync(stateRoot()) ? readdirSync(stateRoot()).filter((name) => name.includes('partial')) : []

  test.each([
    ['transcript', 'SIGINT'],
    ['transcript', 'SIGKILL'],
    ['export', 'SIGINT'],
    ['export', 'SIGKILL'],
  ])('%s ended by %s', async (command, signal) => {
    const { file, largest } = giant
    const child = spawn(process.execPath, [CLI, command, largest, '--db', file], { stdio: 'ignore' })
    const ended = once(child, 'exit')
    while (partials().length === 0 && child.exitCode === null) await new Promise(setImmediate)
    child.kill(signal)
    expect(await ended).toEqual(signal === 'SIGINT' ? [130, null] : [null, signal])
    expect(namesIn(downloads())).toEqual([])
    expect(partials()).toHaveLength(signal === 'SIGINT' ? 0 : 1)

    expect(cli(command, idOf(copyFixture('v2'), 'Plain chat')).status).toBe(0)
    expect(partials()).toEqual([])
  })

  test('a background job that is cancelled', async () => {
    const { file, largest } = giant
    const jobs = new Background(new URL('../../src/transcript/transcript.ts', import.meta.url))
    const stop = new AbortController()
    const job = jobs.run(
      'saveTranscripts',
      { store: file, ids: [largest] },
      { signal: stop.signal, onProgress: () => stop.abort() },
    )
    await expect(job).rejects.toThrow('Cancelled')
    expect(partials()).toEqual([])
    expect(namesIn(downloads())).toEqual([])
    jobs.stop()
  })
})

test.each([
  [4, false],
  [2_000_000, true],
])('4 bytes of a shell output of %i are marked as cut: %s', async (size, cut) => {
  const store = copyFixture('v2')
  const output = { output: 'text', cursor: 4, size, truncated: false }
  const id = addMessage(store, idOf(store, 'Plain chat'), 'shell', { command: 'yes', status: 'exited', output })
  expect((await transcript(store, 'Plain chat')).includes('Output, as cut by OpenCode:')).toBe(cut)
  const [message] = await withStore(store, (opened) => [...readMessages(opened, [id])])
  expect(digestMessage(message, { toolLimit: 100, reverted: false }).includes('only part of this output')).toBe(cut)
})
