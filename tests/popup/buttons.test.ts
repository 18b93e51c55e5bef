import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { lockChanges } from '../../src/state/lock.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { home, REPO } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, sql } from '../support/stores.ts'
import { display, listedIds, open, openFixture, openRow, writeInHome } from './setup.ts'

const downloaded = (name) => readFileSync(join(home(), 'Downloads', name), 'utf8')

/** A program that writes down how it was called, a line for each of the given shell words. */
function recorder(name, words) {
  const log = join(home(), `${name}.log`)
  const program = writeInHome(`bin/${name}`, `#!/bin/sh\nprintf '%s\\n' ${words} > '${log}'\n`, 0o755)
  return { program, lines: () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').slice(0, -1) : []) }
}

describe.each(['v1', 'v2'] as const)('on a %s store', (kind) => {
  test('Transcript.md, Export.json and Stats read the session and change nothing', async () => {
    const viewer = recorder('viewer', '"$1" "$GSK_RENDERER"')
    const entry = `[Desktop Entry]\nType=Application\nName=Viewer\nExec=${viewer.program} %f\n`
    writeInHome('.local/share/applications/viewer.desktop', entry)
    const types = ['text/markdown', 'text/plain', 'application/octet-stream']
    writeInHome(
      '.config/mimeapps.list',
      `[Default Applications]\n${types.map((type) => `${type}=viewer.desktop\n`).join('')}`,
    )
    const { db, window } = await openFixture(kind)
    const before = dumpTables(db)
    const id = idOf(db, 'Plain chat')
    await openRow(window, id)

    await window.click('Transcript.md')
    await window.click('Open')
    expect(downloaded('Plain chat.md')).toContain('What is a write-ahead log?')
    await expect.poll(viewer.lines).toEqual([join(home(), 'Downloads/Plain chat.md'), ''])

    await window.choose('More', 'Export.json')
    await window.find(/Plain chat\.json/)
    expect(JSON.parse(downloaded('Plain chat.json')).info.id).toBe(id)

    await window.choose('More', 'Stats')
    await window.find('Slug')
    await window.click('Identity')
    await window.gone('Slug')
    await window.click('Copy')
    await expect.poll(window.clipboard).toMatch(new RegExp(`ID +${id}\\n +Slug`))
    await window.press('Escape')
    await expect.poll(display.windows).toEqual(['OpenCode Sessions'])
    expect(dumpTables(db)).toEqual(before)
  })
})

test('several selected sessions are exported together', async () => {
  const { window } = await openFixture('v2')
  const ids = (await listedIds(window)).slice(0, 3)
  await window.press('shift+Down', 'shift+Down')
  await window.choose('More', 'Export.json')
  await window.find('Open')
  const files = readdirSync(join(home(), 'Downloads')).filter((name) => name.endsWith('.json'))
  expect(files.map((name) => JSON.parse(downloaded(name)).info.id).sort()).toEqual(ids.sort())
})

test('Database shows the report with its charts', async () => {
  const { db, window } = await openFixture('migrated')
  await window.click('Database')
  await window.find(db)
  await window.find('Cost by day')
  await window.find('Tokens by day')
  await window.find('By cause')
  const { y } = await window.find('Cost by day')
  await window.focus('Database')
  const top = (await window.find(db, (node) => node.y > 60)).y
  await window.press('Down')
  await window.find('Format', (node) => node.y < top)
  expect((await window.find('By cause')).y).toBeLessThan(y)
  await window.click('Copy')
  await expect.poll(window.clipboard).toMatch(/migrated from v1.*Tool output.*Largest sessions/s)
})

test('a report names no CLI command, and its button opens Clean up', async () => {
  writeInHome('.local/share/opencode/tool-output/tool_one', 'Output')
  const { window } = await openFixture('v2')
  await window.click('Database')
  await window.find('By cause')
  await window.click('Copy')
  await expect.poll(window.clipboard).toMatch(/with Clean up.*OpenCode's tool output/s)
  expect(await window.clipboard()).not.toMatch(/ --\w|opencode-session \w|: reclaim/)
  await window.scrollTo('Clean up…')
  await window.click('Clean up…')
  await window.find('Archive them')
  expect(await display.windows()).toEqual(['OpenCode Sessions'])
})

test.each([
  ['costs', 1],
  ['estimates', 0],
])('in half of a 1366x768 screen, no column of a report is cut off, however large its %s', async (_, cost) => {
  const db = copyFixture('v2')
  const figures = `'$.tokens.input', 4567890, '$.tokens.output', 456789, '$.tokens.cache.read', 123456789`
  sql(db, `UPDATE session_message SET data = json_replace(data, '$.cost', ?, ${figures})`, cost)
  const prices = { mock: { models: { demo: { cost: { input: 3, output: 15, cache_read: 0.3 } } } } }
  writeInHome('.cache/opencode/models.json', JSON.stringify(prices))
  const window = await open(db)
  await window.resize(683, 768)
  await window.press('ctrl+d')
  await window.find('By cause')
  await window.find('Largest sessions')
  await window.find('Cache write')
  if (cost === 0) await window.find('Estimate')
  const cutOff = async () =>
    (await window.shown()).filter((node) => node.window === 'Database' && node.x + node.width > 684)
  await expect.poll(cutOff).toEqual([])
})

test('a bar of a chart has a tooltip', async () => {
  const { window } = await openFixture('v2')
  await window.click('Database')
  const { name } = await window.find(/^Highest: \$/)
  await window.find('By cause')
  await window.focus('Database')
  await window.scrollTo(name)
  // The only bar is the last, under the end of that label.
  await window.hover(name, { below: 60, atEnd: true })
  // A screen reader is not told of tooltips, so it is looked for: dark, and reaching out beside the bar.
  const { x, y, width } = await window.find(name)
  await expect.poll(() => window.pixel(x + width - 70, y + 84)).toMatch(/^#[0-4].[0-4].[0-4]./)
})

test('Architecture prefers a copy in Documents, says which it shows, and saves it', async () => {
  const { window } = await openFixture('v2')
  await window.click('Architecture')
  await window.find('The copy that came with the plugin')
  await window.click('Save')
  await window.find('Open')
  expect(downloaded('opencode-architecture.md')).toBe(readFileSync(join(REPO, 'opencode-architecture.md'), 'utf8'))
  await window.press('Escape')

  const showsCopyIn = async (folder, content, name) => {
    writeInHome(`${folder}/opencode-architecture.md`, content)
    await window.focus('OpenCode Sessions')
    await window.press('F1')
    await window.find(name)
  }
  await showsCopyIn('Documents', '\ufeff# Mine & <yours>\r\n\r\n```\r\n┌─┐\r\n└─┘\r\n```\r\n', 'Mine & <yours>')
  await window.find('┌─┐\n└─┘')
  await showsCopyIn('Documents', 'Wrapped to\na width.', 'Wrapped to a width.')
  await showsCopyIn('Documents/Default Project', '# First', '~/Documents/Default Project/opencode-architecture.md')
  await showsCopyIn('Documents/Default Project', '', 'This copy is empty')
  await showsCopyIn('Documents/Default Project', Buffer.from('\ufeff# Wide', 'utf16le'), /is not UTF-8 text/)
})

test.each([
  ['the usual store', undefined, []],
  ['another store', 'other.db', ['--standalone']],
])("Resume opens OpenCode on %s in the session's folder, in the user's terminal", async (_, name, flags) => {
  const db = copyFixture('v2', name && join(home(), name))
  const folder = join(home(), `a "b" $(c) é`)
  mkdirSync(folder)
  sql(db, 'UPDATE session_v2 SET directory = ?', folder)
  const opencode = recorder('opencode', '"$PWD" "$OPENCODE_DB" "$GSK_RENDERER" "$@"')
  writeInHome('bin/my-terminal', '#!/bin/sh\n[ "$1" = -e ] && shift && cd / && exec "$@"\n', 0o755)
  const window = await open(db, { env: { TERMINAL: 'my-terminal', PATH: `${home()}/bin:${process.env.PATH}` } })
  await window.find(/^\d+ working$/)
  const [id] = await listedIds(window)
  await window.click('Resume')
  await expect.poll(opencode.lines).toEqual([folder, name ? db : '', '', ...flags, `--session=${id}`])
})

test('work that has to wait shows its progress, and Cancel ends it with nothing changed', async () => {
  const { db, window } = await openFixture('v2')
  const before = dumpTables(db)
  const release = await lockChanges(db, UNWATCHED)
  await window.press('ctrl+e')
  await window.click('Cancel')
  await window.gone('Cancel')
  release()
  await window.click('Close')
  expect(await window.exited).toBe(0)
  expect(dumpTables(db)).toEqual(before)
})
