import { expect, test } from 'vitest'
import { guarded } from '../../src/model/part-text.ts'
import { findSecrets, maskData, maskSecrets } from '../../src/support/secrets.ts'
import { filler, ORDINARY, SECRETS } from './cases.ts'

/** What replies do to text that is masked already, before they are masked once more. */
const presentations = (text) => [
  text,
  JSON.stringify({ command: text, next: 'a b' }),
  text.replace(/^/gm, '> '),
  text.replace(/\s+/g, ' '),
]

test.each(SECRETS)('masks %j (%#)', (template, secret) => {
  const masked = template.replace('§', '[masked]')
  expect(maskSecrets(template.replace('§', () => secret))).toBe(masked)
  for (const shown of presentations(masked)) expect(maskSecrets(shown)).toBe(shown)
})

test.each(ORDINARY)('leaves %j alone, however it is presented', (text) => {
  for (const shown of presentations(text)) expect(maskSecrets(shown)).toBe(shown)
})

test('says what it found and where, and whether the form alone proves it', () => {
  expect(findSecrets(`\x1b[1mTOKEN=gh${'p_'}${filler(36)} password: "horse-battery"`)).toEqual([
    { kind: 'GitHub token', start: 10, end: 50, sure: true },
    { kind: 'password', start: 62, end: 75, sure: false },
  ])
})

test('data is masked by its keys and within its strings', () => {
  const data = {
    password: 'a "b"\nc',
    pin: { passcode: 123456 },
    env: [{ name: 'DB_PASS', value: 'horse' }],
    apiKey: ['abcdefgh'],
  }
  expect(maskData({ ...data, run: 'x\nmysql -phorse', tokens: 5000, key: 'Enter' })).toEqual({
    password: '[masked]',
    pin: { passcode: '[masked]' },
    env: [{ name: 'DB_PASS', value: '[masked]' }],
    apiKey: ['[masked]'],
    run: 'x\nmysql -p[masked]',
    tokens: 5000,
    key: 'Enter',
  })
})

const PIECES = [
  'a',
  ' ',
  '\\',
  '\\n',
  '-',
  'eyJ-',
  '--eyJ',
  'sk-',
  'token=',
  'token="',
  'token=\\"',
  'password: ',
  'password',
  '<password>',
  '<password>a',
  'password ',
  'echo ',
  'auth=(',
  'Private-Lines: 1 ',
  'secret="""',
  '://a:',
  '://a:@',
  '@',
  'curl -',
  'mysql -p',
  'curl -u "a:',
  'cookie: a=',
  '$1$',
  'EAAA+',
  '\x1b[m',
  `-----END PRIVATE${' '}KEY-----`,
  `-----BEGIN PRIVATE${' '}KEY-----`,
]

test.each(PIECES)('takes linear time on %j repeated', (piece) => {
  const cost = (size) => {
    const text = `@ -x password=${piece.repeat(size / piece.length)}\n${piece.repeat(size / piece.length)}`
    const before = process.cpuUsage()
    maskSecrets(text)
    return process.cpuUsage(before).user / 1000
  }
  // Sixteen times the text would take 256 times as long in quadratic time.
  expect(cost(160_000)).toBeLessThan(60 * Math.max(5, cost(10_000)))
})

test.each([`gh${'p_'}`, 'eyJ', 'Bearer ', 'cookie: sid=', 'data:image/png;base64,'])(
  'reads on past 20 MB that follow %j',
  (start) => {
    expect(guarded(`${start}${'a1'.repeat(10_000_000)}\nDB_PASS=horse`).slice(-16)).toBe('DB_PASS=[masked]')
  },
)
