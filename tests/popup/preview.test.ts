import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { BLOCK_COST, costOf } from '../../popup/jobs/reader/bounded.ts'
import { markdownBlocks } from '../../popup/jobs/reader/markdown.ts'
import { readPage } from '../../popup/jobs/reader/page.ts'
import { plainText } from '../../popup/jobs/reader/rows.ts'
import { coloured } from '../../popup/jobs/reader/syntax.ts'
import { generateStore } from '../bench/generate.ts'
import { hostWriter } from '../search/writing.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'
import { display, open, openFixture, openRow } from './setup.ts'

describe.each(KINDS)('on a %s store', (kind) => {
  test('the preview shows the selected conversation, rendered, with its tool calls folded', async () => {
    const { db, window } = await openFixture(kind)
    await openRow(window, idOf(db, 'Plain chat'))
    await window.find('What is a write-ahead log?')
    await window.find('A write-ahead log records changes before they reach the main file.')
    await window.find('PRAGMA journal_mode = WAL;')

    await openRow(window, idOf(db, 'Delegate a su'))
    const call = /^(task|subagent) \w/
    await window.find(call)
    expect((await window.names()).filter((name) => name.includes('prompt: '))).toEqual([])
    await window.click(call)
    await window.find(/prompt: /)
  })
})

test('a reply that is still being written grows in the preview', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Plain chat')
  await openRow(window, id)
  await window.find('PRAGMA journal_mode = WAL;')
  const content = `json('[{"type":"text","text":"And so on."}]')`
  sql(db, `UPDATE session_message SET data = json_set(data, '$.content', ${content}) WHERE session_id = ?`, id)
  await window.find('And so on.')
})

test('images from the blob table are drawn', async () => {
  const { db, window } = await openFixture('v2')
  await openRow(window, idOf(db, 'Скриншот'))
  const { x, y } = await window.find('Image green.png')
  await expect.poll(() => window.pixel(x + 30, y + 30)).toMatch(/^#[0-4].[9A-C].[4-6].$/)
})

test('a long conversation is read as it is scrolled, and both its ends are a click away', async () => {
  const db = join(home(), 'long.db')
  const shape = { sessions: 2, subagentShare: 0, projects: 1, messages: 2, toolOutputBytes: 10 }
  const { largest } = generateStore(db, 'v2', { ...shape, giant: { messages: 9000, toolOutputBytes: 10 } }, 1)
  const numbered = `json_object('text', 'Number ' || seq, 'time', json_object('created', 1))`
  sql(db, `UPDATE session_message SET type = 'user', data = ${numbered} WHERE session_id = ?`, largest)
  const all = sql(db, 'SELECT seq FROM session_message WHERE session_id = ? ORDER BY seq', largest)
  const text = (index) => `Number ${all.at(index).seq}`

  const window = await open(db)
  const scrolled = (key) => async () => {
    await window.press(key, key)
    return window.names()
  }
  await openRow(window, largest)
  await window.find(text(0))
  await window.click('End')
  await window.find(text(-1), ({ y }) => y < 660)
  await expect.poll(scrolled('ctrl+Up'), { timeout: 40_000 }).toContain(text(-30))

  await window.click('Start')
  await window.find(text(0))
  await expect.poll(scrolled('ctrl+Down'), { timeout: 40_000 }).toContain(text(60))
  expect(await window.names()).not.toContain(text(0))

  const bar = (await window.shown()).filter(({ role }) => role === 'scroll bar').sort((a, b) => b.x - a.x)[0]!
  await display.xdotool('mousemove', String(bar.x + 6), String(Math.round(bar.y + bar.height / 2)), 'click', '1')
  const middle = all.slice(all.length * 0.45, all.length * 0.55).map(({ seq }) => `Number ${seq}`)
  await window.find(/^Number/, ({ name }) => middle.includes(name))
}, 120_000)

test('any Markdown gives well-formed markup with only our own tags', () => {
  const pieces = [
    '*',
    '**',
    '`',
    '```',
    '\n```html\n',
    '\n',
    '> ',
    '- ',
    '|',
    '---',
    '[',
    '](https://a?b&c"',
    ')',
    '<b>',
    '&amp;',
    '\0',
    'a',
  ]
  const source = fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(''))
  const long = fc.tuple(source, fc.constantFrom(1, 1, 1, 60)).map(([text, times]) => text.repeat(times))
  const markupOf = (block) => block.markup ?? block.rows?.flat() ?? block.blocks?.flatMap(markupOf) ?? []
  const innermost = /<(b|i|s|a|span)( [^<>]*)?>[^<>]*<\/\1>/
  const wellFormed = (markdown) => {
    for (let markup of markdownBlocks(markdown, coloured).flatMap(markupOf)) {
      expect(markup).not.toMatch(/&(?!#\d+;)|\0/)
      while (innermost.test(markup)) markup = markup.replace(new RegExp(innermost, 'g'), '')
      expect(markup).not.toMatch(/[<>]/)
    }
  }
  fc.assert(fc.property(long, wellFormed), { seed: 1, numRuns: 300 })
})

async function piecesOf(type, data) {
  const db = copyFixture('v2')
  const id = idOf(db, 'Plain chat')
  sql(db, 'UPDATE session_message SET type = ?, data = ? WHERE session_id = ?', type, JSON.stringify(data), id)
  const { entries } = await readPage({ source: { db }, sessionId: id, at: { from: 0 } })
  return entries[0].rows.map(({ piece }) => piece).filter(({ kind }) => kind !== 'heading' && kind !== 'end')
}

test('code is coloured by its language, and its text stays as it was', () => {
  const code = `const tag = '<b class="x">&amp;' // it's`
  expect(coloured(code, 'ts')).toContain('<span class="keyword">const</span>')
  expect(coloured('defmodule A do', 'ex')).toContain('<span class="keyword">defmodule</span>')
  for (const language of ['ts', 'html', 'nothing', '../x', 'constructor'])
    expect(plainText(coloured(code, language))).toBe(code)
})

test("the host's reminders are folded out of a prompt", async () => {
  const text = 'Go on.\n<system-reminder>Plan mode is active.</system-reminder>'
  expect(await piecesOf('user', { text })).toMatchObject([
    { kind: 'text', markup: 'Go on.' },
    { kind: 'fold', title: 'Reminder', open: false },
    { markup: 'Plan mode is active.' },
  ])
})

test('a prompt is shown as it was typed', async () => {
  const text = '# fix __init__.py and src/*/a/*.ts\n[todo]: x'
  expect(await piecesOf('user', { text })).toEqual([{ kind: 'text', markup: text }])
})

test('a long prompt is folded after its start, and none of it is lost', async () => {
  const text = 'QUJD'.repeat(5000)
  const [start, fold, ...rest] = await piecesOf('user', { text })
  expect(fold).toMatchObject({ kind: 'fold', open: false })
  expect([start, ...rest].map(({ markup }) => markup).join('')).toBe(text)
})

test('cut reasoning names the command that gives it whole', async () => {
  const pieces = await piecesOf('assistant', { content: [{ type: 'reasoning', text: 'hm '.repeat(10_000) }] })
  expect(pieces.at(-1).markup).toMatch(/transcript --reasoning has them all/)
})

test('the mark of an unfinished call stands apart from its dimmed command', async () => {
  const call = { type: 'tool', name: 'shell', state: { status: 'running', input: { command: 'echo hi' } } }
  const pieces = await piecesOf('assistant', { content: [call] })
  expect(pieces.find(({ kind }) => kind === 'fold').badges).toEqual([{ text: 'unfinished', tone: 'warning' }])
})

test('a reply keeps its link definitions, and its entities are decoded outside code', () => {
  expect(
    markdownBlocks('a &lt; b &#x41; &nope; `&lt;`\n\n[todo]: x').map(({ markup }) => markup.replace(/<.*?>/g, '')),
  ).toEqual(['a &#60; b A &#38;nope; &#38;lt;', '[todo]: x'])
})

test.each([
  ['a log', 'a line of a log\n'.repeat(1000)],
  ['minified JSON', `**${'{"a":1}'.repeat(3000)}**`],
  ['a table', `| a | b |\n|---|---|\n${'| one | two |\n'.repeat(300)}`],
  ['a wide table', `${'| a '.repeat(500)}|\n${'|---'.repeat(500)}|\n`],
  ['a nested list', `- top\n${'  - under\n'.repeat(1000)}`],
  ['quoted code', `> \`\`\`\n${'> code here\n'.repeat(2000)}`],
])('%s in a reply comes in blocks that are each quick to lay out', (_, markdown) => {
  const costs = markdownBlocks(markdown).map(costOf)
  expect(costs.length).toBeGreaterThan(1)
  expect(Math.max(...costs)).toBeLessThan(6 * BLOCK_COST)
})

test('over a code block, which wraps, the wheel scrolls the page', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Plain chat')
  const code = `${'wide '.repeat(60)}\nend`
  const content = JSON.stringify([{ type: 'text', text: `\`\`\`\n${code}\n\`\`\`\n${'more\n\n'.repeat(40)}` }])
  sql(db, `UPDATE session_message SET data = json_set(data, '$.content', json(?)) WHERE session_id = ?`, content, id)
  await openRow(window, id)
  await window.find(code)
  const first = async () => (await window.shown()).find(({ name }) => name === code)!
  const { x, y, width } = await first()
  expect(x + width).toBeLessThan(1120)
  await display.xdotool('mousemove', String(x + 100), String(y + 10), 'click', '5')
  await expect.poll(async () => (await first()).y).toBeLessThan(y)
})

test('text that was out of sight when the text size changed is all there afterwards', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Plain chat')
  const text = Array.from({ length: 60 }, (_, index) => `Paragraph ${index}`).join('\n\n')
  const content = JSON.stringify([{ type: 'text', text }])
  sql(db, `UPDATE session_message SET data = json_set(data, '$.content', json(?)) WHERE session_id = ?`, content, id)
  await openRow(window, id)
  const { height } = await window.find('Paragraph 0')
  await window.press('ctrl+plus', 'ctrl+plus', 'ctrl+plus')
  await window.find('Paragraph 0', (shown) => shown.height > height)
  const seen = new Set()
  const readOn = async () => {
    for (const name of await window.names()) if (name.startsWith('Paragraph')) seen.add(name)
    await window.press('ctrl+Down')
    return seen.size
  }
  await expect.poll(readOn, { timeout: 20_000 }).toBe(60)
})

test('an endless address is shown as text, and is not repeated in every block', () => {
  const blocks = markdownBlocks(`https://example.com/${'a1'.repeat(10_000)}`)
  expect(blocks.filter(({ markup }) => markup.includes('<a '))).toEqual([])
  expect(blocks.map(({ markup }) => markup).join('')).toHaveLength(20_020)
})

test('a larger text size keeps the place in a long conversation', async () => {
  const store = copyFixture('v2')
  using host = hostWriter(store)
  const id = host.session('ses_long', 'Long')
  for (let step = 0; step < 60; step++) host.say(id, { text: `Step ${step}. ${'So it goes on. '.repeat(30)}` })
  const window = await open(store)
  await openRow(window, id)
  await window.find(/^Step 0\./)
  await window.press('ctrl+Down')
  await window.find(/^Step 0\./, ({ y }) => y < 0)
  const top = async () => (await window.shown()).find(({ name, y }) => name.startsWith('Step ') && y > 130)!
  const { name, height } = await top()
  await window.press('ctrl+plus', 'ctrl+plus', 'ctrl+plus')
  await window.find(name, (node) => node.height > height && node.y > 100 && node.y < 450)
})
