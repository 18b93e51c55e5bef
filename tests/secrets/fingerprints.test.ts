import { expect, test } from 'vitest'
import { secretsIn } from '../../src/secrets/sightings.ts'
import { fingerprintsOf, TextFinder } from '../../src/support/secrets/fingerprints.ts'
import { confidenceOf, previewOf } from '../../src/support/secrets/worth.ts'
import { Random } from '../bench/generate/random.ts'
import { PASSWORD, TOKEN } from './home.ts'

const finderOf = (text) => new TextFinder([{ salt: 'salt', texts: fingerprintsOf(text, 'salt') }])
const unicode = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
const WRITERS = [
  JSON.stringify,
  (text) => JSON.stringify(text).replaceAll('/', '\\/'),
  (text) => JSON.stringify(text).replace(/[^ -~]|[<&]/g, unicode),
]

test('a text is found at any depth of escaping, and the JSON around it stays whole', () => {
  const random = new Random(1)
  const pick = (items) => items[random.between(0, items.length - 1)]
  const characters = [...'abnt9"\\/\n\t<&é漢😀']
  for (let round = 0; round < 2000; round++) {
    const middle = Array.from({ length: random.between(0, 12) }, () => pick(characters)).join('')
    const text = `${pick([...'n"/é\n'])}x7Kq${middle}z${pick([...'k"😀'])}`
    const writers = Array.from({ length: random.between(0, 3) }, () => pick(WRITERS))
    const stored = writers.reduce((inner, write) => write(inner), `a ${text} b`)
    const redacted = finderOf(text).redactText(stored)
    expect(writers.reduce((outer) => JSON.parse(outer), redacted)).toBe('a [redacted] b')
  }
})

test('letters that are escaped for no reason are found, and a text that differs by one is not', () => {
  expect(finderOf(PASSWORD).redactText(PASSWORD.replace(/./g, unicode))).toBe('[redacted]')
  const near = `${PASSWORD.slice(0, -1)}X ${PASSWORD.toLowerCase()}`
  expect(finderOf(PASSWORD).redactText(near)).toBe(near)
})

test('a long text goes as one', () => {
  const text = Array.from({ length: 9000 }, (_, line) => `line ${line}`).join('\n')
  expect(finderOf(text).redactText(`<${text}>`)).toBe('<[redacted]>')
})

test.each([
  [`use ${TOKEN}`, 'sure'],
  [`DB_PASSWORD=${PASSWORD}`, 'likely'],
  ['password: "Summer2031x"', 'likely'],
  [`AKIA${'IOSFODNN7EXAMPLE'}`, 'unlikely'],
  ['api_key: "YnJ...0Rw=="', 'unlikely'],
  ['client_secret: "test-secret"', 'unlikely'],
  ['POSTGRES_PASSWORD=postgres', 'unlikely'],
  ['authorization: Bearer admin-token', 'unlikely'],
])('%s is %s', (text, confidence) => {
  const [found] = secretsIn(text)
  expect(confidenceOf(found.value, found)).toBe(confidence)
  expect(previewOf(found.value, found).length - 1).toBeLessThanOrEqual(found.value.length / 3)
})
