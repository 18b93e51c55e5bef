// Finds and hides keys, tokens and passwords. docs/masking.md says what is covered.
import { fields } from './narrow.ts'
import { isSecretValue, kindOf, MASK, namesSecret, strengthOf } from './secrets/judge.ts'
import { findNamed } from './secrets/named.ts'
import { mayHoldSecret } from './secrets/quick-look.ts'
import { RULES, type Secret } from './secrets/rules.ts'
import { newSide, undisguised, type View, withoutMargins } from './secrets/views.ts'

export { MASK, namesSecret, type Secret }

function findIn(text: string): Secret[] {
  return RULES.flatMap(({ hint, find }) => (hint.test(text) ? [...find(text)] : []))
}

/** What `find` sees between a view's margins, at its place in the stored text. */
function findInLines(view: View, find: (text: string) => Iterable<Secret>): Secret[] {
  // What looks like a file's name may be a token.
  const { text, original } = withoutMargins(view, (margin) => margin.length > 20 && findIn(margin).length > 0)
  return merged([...find(text)]).map((secret) => ({
    ...secret,
    start: original(secret.start),
    end: original(secret.end - 1) + 1,
  }))
}

function merged(found: Secret[]): Secret[] {
  const secrets: Secret[] = []
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = secrets.at(-1)
    if (!last || secret.start > last.end) secrets.push(secret)
    else
      Object.assign(last, secret.sure && !last.sure ? { kind: secret.kind, sure: true } : {}, {
        end: Math.max(last.end, secret.end),
      })
  }
  return secrets
}

/** In order, and never overlapping. What is masked already is not found again. */
export function findSecrets(text: string): Secret[] {
  const plain = undisguised(text)
  if (!mayHoldSecret(plain.text)) return []
  const changed = newSide(plain)
  return merged([...findInLines(plain, findIn), ...(changed ? findInLines(changed, findNamed) : [])])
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

/** The whole of a field's value, where its name gives it away. */
export function wholeSecret(value: string, name: string): Secret | undefined {
  const strength = strengthOf(name)
  if (!strength || !isSecretValue(value, name, strength)) return undefined
  return { kind: kindOf(strength), start: 0, end: value.length, sure: false }
}

/** A copy of JSON data with each string masked, and with no value left whose name gives it away. */
export function maskData<Data>(data: Data, mask = maskSecrets): Data {
  const names = new WeakMap<object, string>()
  const json = JSON.stringify(data, function (this: object, key: string, value: unknown) {
    const name = fieldName(this, key, names.get(this) ?? '')
    if (typeof value === 'object' && value !== null) names.set(value, name)
    if (typeof value !== 'string' && typeof value !== 'number') return value
    if (wholeSecret(String(value), name)) return MASK
    return typeof value === 'string' ? mask(value) : value
  })
  return json === undefined ? data : JSON.parse(json)
}
