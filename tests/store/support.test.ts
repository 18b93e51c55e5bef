import { expect, test } from 'vitest'
import { DAY } from '../../src/support/format.ts'
import { storeKey } from '../../src/support/paths.ts'
import { maskSecrets } from '../../src/support/secrets.ts'
import { fenced, oneLine } from '../../src/support/text.ts'
import { parseWhen } from '../../src/support/when.ts'

const filler = (length) => 'a1B2c3D4'.repeat(20).slice(0, length)

test.each([
  [`key sk-proj-${filler(40)}.`, 'key [masked].'],
  [`"a\\nghp_${filler(36)}"`, '"a\\n[masked]"'],
  [`AKIA${filler(16).toUpperCase()}`, '[masked]'],
  ['postgres://app:p@ss@db.example/main', 'postgres://app:[masked]@db.example/main'],
  [`Authorization: Bearer ${filler(30)}`, 'Authorization: Bearer [masked]'],
  ['postgres://u:pa/ss1234@h/db', 'postgres://u:[masked]@h/db'],
  [`SECRET_KEY_BASE=${filler(32)} DB_PASS=Xk29fjq0Lm`, 'SECRET_KEY_BASE=[masked] DB_PASS=[masked]'],
  ['{"password": "my long pass phrase", "a": "b"}', '{"password": "[masked]", "a": "b"}'],
  ['PASSWORD="ab&Tr0ub4dor3xyz"', 'PASSWORD="[masked]"'],
  ['password: correcthorsebattery', 'password: [masked]'],
  [
    `OPENAI_KEY=${filler(32)} run --token ${filler(16)} --db-password 'a b c d'`,
    `OPENAI_KEY=[masked] run --token [masked] --db-password '[masked]'`,
  ],
  [
    'curl -s -u admin:hunter22 x | mysql -u root -pS3cret app',
    'curl -s -u admin:[masked] x | mysql -u root -p[masked] app',
  ],
  ['DB_PASSWORD=correcthorse', 'DB_PASSWORD=[masked]'],
  ['{"apiKey": "abcdefghij"}', '{"apiKey": "[masked]"}'],
  ['{\\"client_secret\\":\\"abcdefghij\\"}', '{\\"client_secret\\":\\"[masked]\\"}'],
  [`a -----BEGIN RSA PRIVATE KEY-----\n${filler(64)}\n-----END RSA PRIVATE KEY----- b`, 'a [masked] b'],
  [`cut -----BEGIN PRIVATE KEY-----\n${filler(64)}`, 'cut [masked]'],
])('masks %s', (text, masked) => {
  expect(maskSecrets(text)).toBe(masked)
  expect(maskSecrets(masked)).toBe(masked)
})

test.each([
  'const token = readToken(path)',
  'password: string',
  'pass --token instead, and mkdir -parents',
  'password: hashedPassword',
  'MAX_TOKENS=100000 PWD=/srv/app/current',
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) fails\nDecision: use zod.',
  'the task-runner-configuration-for-builds',
  'http://localhost:3000/a@b',
  'API_KEY=$FROM_THE_SHELL',
  'ses_d2c7d01ceffedlPFjFKa6S1W4d',
])('leaves %s alone', (text) => {
  expect(maskSecrets(text)).toBe(text)
})

test('reads times as people type them, and refuses what it would have to guess', () => {
  const now = new Date(2027, 0, 20, 15).getTime()
  expect(parseWhen('7d', now)).toBe(now - 7 * DAY)
  expect(parseWhen(' 2 Weeks ago', now)).toBe(now - 14 * DAY)
  expect(parseWhen('yesterday', now)).toBe(new Date(2027, 0, 19).getTime())
  expect(parseWhen('2027-01-05', now)).toBe(new Date(2027, 0, 5).getTime())
  expect(parseWhen('2027-01-05T10:00:00Z', now)).toBe(Date.UTC(2027, 0, 5, 10))
  expect(() => parseWhen('3m')).toThrow('minutes or months')
  for (const typed of ['01/02/2027', '2027-02-30', '7', '']) expect(() => parseWhen(typed)).toThrow('Cannot read')
})

test('the folder name of a store, under which its trash is filed, stays the same', () => {
  expect(storeKey('a')).toBe('a-af63dc4c8601ec8c')
  expect(storeKey('/data/my café.db')).toMatch(/^my_caf_\.db-[0-9a-f]{15,16}$/)
})

test('stored text cannot steer a terminal or close its fence', () => {
  expect(oneLine('a\x1b[2Jb\0\r\nc\u202e')).toBe('a\ufffd[2Jb\ufffd c\ufffd')
  expect(oneLine('ab😀c', 4)).toBe('ab…')
  expect(fenced('a\n````\nb')).toBe('`````\na\n````\nb\n`````')
})
