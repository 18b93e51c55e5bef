import { describe, expect, test } from 'vitest'
import { guarded } from '../../src/model/part-text.ts'
import { findSecrets, maskData, maskSecrets } from '../../src/support/secrets.ts'
import { filler, MARGINS, ORDINARY, SECRETS } from './cases.ts'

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

describe.each(Object.entries(MARGINS))('behind the margin of %s', (_, margin) => {
  test.each(['\n', '\r\n'])('every case holds with %j between lines', (lineBreak) => {
    const shown = (text) =>
      text
        .split('\n')
        .map((line, index) => margin(index + 9) + line)
        .join(lineBreak)
    // A secret of several lines takes the margins inside it along.
    for (const [template, secret] of SECRETS) {
      const [masked, wanted] = [
        maskSecrets(shown(template.replace('§', () => secret))),
        shown(template.replace('§', '[masked]')),
      ].map(secret.includes('\n') ? (text) => text.replace(/ *\d+/g, '') : String)
      expect.soft(masked).toBe(wanted)
    }
    for (const text of ORDINARY) expect.soft(maskSecrets(shown(text))).toBe(shown(text))
  })
})

test.each(['   - name: DB_PASSWORD\n-    value: §\n+    value: §', ' password: |\n-  §\n+  §'])(
  'masks the old and the new value in the diff %j',
  (diff) => {
    expect(maskSecrets(diff.replaceAll('§', filler(12)))).toBe(diff.replaceAll('§', '[masked]'))
  },
)

test.each(['mysql \\\n-p§', '1: curl x \\\n2: -u me:§'])('takes no option for a removed line in %j', (command) => {
  expect(maskSecrets(command.replace('§', filler(12)))).toBe(command.replace('§', '[masked]'))
})

test("masks a token that stands where a file's name would", () => {
  expect(maskSecrets(`gh${'p_'}${filler(36)}.txt:1:a`)).toBe('[masked].txt:1:a')
})

test('masks numbered lines inside a JSON string', () => {
  const output = (value) => JSON.stringify(`     4\tpassword: |\r\n     5\t  ${value}\r\n`)
  expect(maskSecrets(output(filler(12)))).toBe(output('[masked]'))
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
  '\n1: ',
  '\n-',
  '\n-a\n+token=a1B2c3D4',
  '\na.b-1',
  `\n${'a/'.repeat(20)}.ts:1:`,
  '> ',
  '\na.b-1-a.b-1-a.b-1-a.b-1-',
  't1.',
  'requirepass ',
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
