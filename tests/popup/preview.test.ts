import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { BLOCK_COST, costOf } from '../../popup/jobs/reader/bounded.ts'
import { highlighter } from '../../popup/jobs/reader/highlight.ts'
import { markdownBlocks } from '../../popup/jobs/reader/markdown.ts'
import { readPage } from '../../popup/jobs/reader/page.ts'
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
  await openRow(window, largest)
  await window.find(text(0))
  await window.click('End')
  await window.find(text(-1), ({ y }) => y < 660)
  const scrolledUp = async () => {
    await window.press('ctrl+Up')
    return (await window.find('Show earlier messages')).y
  }
  await expect.poll(scrolledUp).toBeGreaterThan(90)
  await window.click('Show earlier messages')
  await window.find(text(-24))
  await window.find(text(-12), ({ y }) => y > 80 && y < 300)

  await window.click('Start')
  await window.find(text(0))
  const scrolledOn = async () => {
    await window.press('ctrl+Down', 'ctrl+Down', 'ctrl+Down')
    return window.names()
  }
  await expect.poll(scrolledOn, { timeout: 40_000 }).toContain(text(125))
  expect(await window.names()).not.toContain(text(0))
})

test('any Markdown gives well-formed markup with only our own tags, whatever is highlighted in it', () => {
  const pieces = [
    '*',
    '**',
    '`',
    '```',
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
  const wellFormed = (markdown, query) => {
    for (let markup of markdownBlocks(markdown, highlighter(query).escape).flatMap(markupOf)) {
      expect(markup).not.toMatch(/&(?!#\d+;)|\0/)
      while (innermost.test(markup)) markup = markup.replace(new RegExp(innermost, 'g'), '')
      expect(markup).not.toMatch(/[<>]/)
    }
  }
  fc.assert(fc.property(long, source, wellFormed), { seed: 1, numRuns: 300 })
})

async function piecesOf(type, data) {
  const db = copyFixture('v2')
  const id = idOf(db, 'Plain chat')
  sql(db, 'UPDATE session_message SET type = ?, data = ? WHERE session_id = ?', type, JSON.stringify(data), id)
  const { messages } = await readPage({ source: { db }, sessionId: id, at: { from: 0 }, query: '' })
  return messages[0].pieces
}

test('a prompt is shown as it was typed', async () => {
  const text = '# fix __init__.py and src/*/a/*.ts\n[todo]: x'
  expect(await piecesOf('user', { text })).toEqual([{ kind: 'text', markup: text }])
})

test('a long prompt is folded after its start, and none of it is lost', async () => {
  const text = 'QUJD'.repeat(5000)
  const [start, rest] = await piecesOf('user', { text })
  expect(rest).toMatchObject({ kind: 'fold', open: false })
  expect([start, ...rest.pieces].map(({ markup }) => markup).join('')).toBe(text)
})

test('cut reasoning names the command that gives it whole', async () => {
  const [fold] = await piecesOf('assistant', { content: [{ type: 'reasoning', text: 'hm '.repeat(10_000) }] })
  expect(fold.pieces.at(-1).text).toMatch(/transcript --reasoning has them all/)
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

test('over a code block, the wheel scrolls the page, and sideways the code', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Plain chat')
  const code = `${'wide '.repeat(60)}\nend`
  const content = JSON.stringify([{ type: 'text', text: `\`\`\`\n${code}\n\`\`\`\n${'more\n\n'.repeat(40)}` }])
  sql(db, `UPDATE session_message SET data = json_set(data, '$.content', json(?)) WHERE session_id = ?`, content, id)
  await openRow(window, id)
  await window.find(code)
  const first = async () => (await window.shown()).find(({ name }) => name === code)!
  const { x, y } = await first()
  await display.xdotool('mousemove', String(x + 100), String(y + 10), 'click', '7', 'click', '7')
  await expect.poll(async () => (await first()).x).toBeLessThan(x)
  await display.xdotool('click', '5', 'click', '5')
  await expect.poll(async () => (await first()).y).toBeLessThan(y)
})

test('text that was out of sight when the text size changed is all there afterwards', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Plain chat')
  const text = Array.from({ length: 60 }, (_, index) => `Paragraph ${index}`).join('\n\n')
  const content = JSON.stringify([{ type: 'text', text }])
  sql(db, `UPDATE session_message SET data = json_set(data, '$.content', json(?)) WHERE session_id = ?`, content, id)
  await openRow(window, id)
  const { height } = await window.find('Paragraph 59')
  await window.press('ctrl+plus', 'ctrl+plus', 'ctrl+plus')
  await window.find('Paragraph 59', (shown) => shown.height > height)
  await expect
    .poll(async () => new Set((await window.names()).filter((name) => name.startsWith('Paragraph'))).size)
    .toBe(60)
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
  await window.click('End')
  await window.find(/^Step 59\./, ({ y }) => y < 700)

  const topStep = async () => {
    const steps = (await window.shown()).filter(({ name, y, height }) => name.startsWith('Step ') && y + height > 100)
    return Number(/\d+/.exec(steps[0]?.name ?? '')?.[0])
  }
  const stepCount = async () => (await window.names()).filter((name) => name.startsWith('Step ')).length
  const [before, count] = [await topStep(), await stepCount()]
  const { height } = await window.find(/^Step 59\./)
  await window.press('ctrl+plus', 'ctrl+plus', 'ctrl+plus')
  await window.find(/^Step 59\./, (node) => node.height > height)
  await expect.poll(stepCount, { timeout: 15_000 }).toBe(count)
  await expect.poll(async () => Math.abs((await topStep()) - before), { timeout: 15_000 }).toBeLessThan(3)
})
