// Finds and hides keys, tokens and passwords. docs/masking.md says what is covered.
import { fields } from './narrow.ts'
import { isSecretValue, MASK, namesSecret, strengthOf } from './secrets/judge.ts'
import { RULES, type Secret } from './secrets/rules.ts'

export { MASK, namesSecret, type Secret }

/** A colour code, whether real, escaped or made printable; or an escaped line break or tab. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const DISGUISE = /(?:[\x1b\ufffd]|\\{1,4}(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,40}[mK]|\\{1,4}([nrt])/g

/** The text as a terminal would show it, and for each piece of that its start and how far it has moved. */
function undisguised(text: string): { plain: string; shifts: [start: number, by: number][] } {
  const shifts: [number, number][] = []
  let by = 0
  const plain = text.replace(DISGUISE, (whole: string, letter: string | undefined, at: number) => {
    // A vertical tab ends a line, but unlike a real line break it does not end a quoted string.
    const shown = letter === undefined ? '' : letter === 't' ? '\t' : '\v'
    by += whole.length - shown.length
    shifts.push([at + whole.length - by, by])
    return shown
  })
  return { plain, shifts }
}

/** In order, and never overlapping. What is masked already is not found again. */
export function findSecrets(text: string): Secret[] {
  const { plain, shifts } = undisguised(text)
  const found = RULES.flatMap(({ hint, find }) => (hint.test(plain) ? [...find(plain)] : []))
  const secrets: Secret[] = []
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1)
    if (!last || secret.start > last.end) secrets.push(secret)
    else
      Object.assign(last, secret.sure && !last.sure ? { kind: secret.kind, sure: true } : {}, {
        end: Math.max(last.end, secret.end),
      })
  }

  let next = 0
  const original = (at: number): number => {
    while ((shifts[next]?.[0] ?? Infinity) <= at) next++
    return at + (shifts[next - 1]?.[1] ?? 0)
  }
  return secrets.map((secret) => ({ ...secret, start: original(secret.start), end: original(secret.end - 1) + 1 }))
}

/** Mask the original text: once it is quoted, serialised or cut, a secret may no longer be recognisable. */
export function maskSecrets(text: string): string {
  let masked = ''
  let at = 0
  for (const { start, end } of findSecrets(text)) {
    masked += text.slice(at, start) + MASK
    at = end
  }
  return masked + text.slice(at)
}

/** What a field is called: its key, or for `{ name, value }` the name, or for a list's item the list's own name. */
export function fieldName(holder: object, key: string, holderName: string): string {
  if (Array.isArray(holder)) return holderName
  const label = key === 'value' ? (fields(holder).name ?? fields(holder).key) : undefined
  return typeof label === 'string' ? label : key
}

/** A copy of JSON data with each string masked, and with no value left whose name gives it away. */
export function maskData<Data>(data: Data, mask = maskSecrets): Data {
  const names = new WeakMap<object, string>()
  const json = JSON.stringify(data, function (this: object, key: string, value: unknown) {
    const name = fieldName(this, key, names.get(this) ?? '')
    if (typeof value === 'object' && value !== null) names.set(value, name)
    if (typeof value !== 'string' && typeof value !== 'number') return value
    const strength = strengthOf(name)
    if (strength && isSecretValue(String(value), name, strength)) return MASK
    return typeof value === 'string' ? mask(value) : value
  })
  return json === undefined ? data : JSON.parse(json)
}
