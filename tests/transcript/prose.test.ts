import fc from 'fast-check'
import { marked } from 'marked'
import { expect, test } from 'vitest'
import { contained, literal } from '../../src/transcript/prose.ts'

const PIECES = [
  ...[
    '\n',
    '\n',
    '\n',
    '\n\n',
    '\r',
    ' ',
    '  ',
    '    ',
    '\t',
    'word',
    '- ',
    '1. ',
    '> ',
    '# ',
    '---',
    '|',
    '|-|-|',
    '\\',
  ],
  ...[
    '`',
    '``',
    '```',
    '\n```\n',
    '\n  ```\n',
    '````',
    '~~~',
    '<b>',
    '</details>',
    '<!--',
    '<script>',
    '<pre',
    '![a](x)',
  ],
  ...['[a]', ': x', '](', ')', 'https://x.y/', '<https://x.y>', '*', '_', '&amp;', '$'],
]
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 25, size: 'max' }).map((pieces) => pieces.join(''))

test.each([contained, literal])('no text brings HTML or an image with it, or swallows what follows: %o', (render) => {
  const property = fc.property(hostile, (text) => {
    const html = marked.parse(`${render(text)}\n\n## Next\n`)
    expect(html).not.toMatch(/<b>|<\/details|<!--|<script|<img/)
    expect(html).toMatch(/<h2>Next<\/h2>\n$/)
  })
  fc.assert(property, { seed: 1, numRuns: 5000 })
})

test.each([
  'Use `Array<string>` when a < b.\n\n## Plan\n\n| a | b |\n|---|---|\n| `<x>` | 2 |',
  '```html\n<script>\n\n</script>\n```\n\nSee <https://example.com>.',
  '1. Run:\n   ```sh\n   cat <file\n   ```\n2. Done',
  '````md\n```js\n<b>\n```\n````',
])('an ordinary reply is left as it is: %j', (reply) => {
  expect(contained(reply)).toBe(reply)
})

test('an unclosed code block is closed, and HTML and our own headings become text', () => {
  expect(contained('Here:\n```js\nlet a')).toBe('Here:\n```js\nlet a\n```')
  expect(contained('A <div> and ![x](https://x.y/p)')).toBe('A &lt;div> and \\![x](https://x.y/p)')
  expect(contained('## User · 2027-01-01 10:00')).toBe('\\## User · 2027-01-01 10:00')
})

test('a prompt is never altered, and is bare where it is plain', () => {
  expect(literal('Rename `a_b` in my_file.\n\nThanks!')).toBe('Rename `a_b` in my_file.\n\nThanks!')
  expect(literal('def __init__():\n  pass')).toBe('```text\ndef __init__():\n  pass\n```')
})
