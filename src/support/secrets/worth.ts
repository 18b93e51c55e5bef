// Whether a finding is worth listing. Masking a made-up value costs nothing, but a list of them hides the real ones.
import { looksGenerated, looksScrambled } from './judge.ts'
import type { Secret } from './rules.ts'
import { undisguised, withoutMargins } from './views.ts'

/** `unlikely` is a placeholder, a test value, or an ordinary word. */
export type Confidence = 'sure' | 'likely' | 'unlikely'

/** A secret without what stood around and inside it. Of a private key, the lines of its body. */
export function bareValue(found: string, { kind }: Pick<Secret, 'kind'>): string {
  const plain = undisguised(found)
  const lines = /[\n\v]/.test(plain.text) ? withoutMargins(plain, () => false).text : plain.text
  const body = kind === 'private key' && lines.match(/[A-Za-z\d+/]{16}[A-Za-z\d+/]*=*|[A-Za-z\d+/]{6,15}=+/g)
  return body
    ? body.join('\n')
    : lines
        .replaceAll('\v', '\n')
        .replace(/\\+(?=["/])/g, '')
        .trim()
}

/** Words that people put into values that they make up. */
const MADE_UP =
  /\.{3}|example|sample|dummy|fake|mock|placeholder|change[_-]?(?:me|this)|invalid|wrong|redacted|secret|passw|deadbeef|(?<![a-z])(?:test|demo|your|my|dev|local|foo|bar|some|valid|expired|token|pass)(?![a-z])/i
const COUNTING = /abcdef|bcdefg|012345|123456|qwerty|(.)\1{7}/i
/** An issuer's own prefix says nothing of whether the rest is made up. */
const PREFIX = /^(?:[A-Za-z]{1,12}[_-]){1,2}(?=[A-Za-z\d]{20})|^AGE-SECRET-KEY-/

function isMadeUp(value: string, { kind, sure }: Pick<Secret, 'kind' | 'sure'>): boolean {
  if (kind === 'private key') return value.length < 40
  if (kind === 'JSON web token') {
    const claims = Buffer.from(value.split('.')[1] ?? '', 'base64url').toString()
    return /John Doe|"1234567890"|example\.|-demo"/.test(claims)
  }
  const own = value.replace(PREFIX, '').slice(0, 200)
  // A short word turns up in generated text by chance, but not between separators.
  const words = own.replace(/[A-Za-z\d]{20,}/g, (run) =>
    looksGenerated(run) ? (/example/i.exec(run)?.[0] ?? '') : run,
  )
  return MADE_UP.test(words) || (COUNTING.test(own) && kind !== 'Twitter token') || (sure && new Set(own).size < 8)
}

/** The fingerprint of a piece with fewer random bits could be guessed, and the piece read from it. */
const SAFE_BITS = 100

/**
 * The halves of a generated key. OpenCode cuts long output at any byte, so a copy may lack its start or its end, and a
 * key that lacks a few characters is as good as whole.
 */
export function halvesOf(value: string): string[] {
  const body = /^[\w.+/=-]{1,4000}$/.test(value) ? (value.split('.').at(-1) ?? '').replace(PREFIX, '') : ''
  const middle = Math.floor(body.length / 2)
  const bits = middle * Math.log2(/[a-f\d-]{16}$/i.test(body) ? 16 : 62)
  return bits < SAFE_BITS ? [] : [body.slice(0, middle), body.slice(middle)].filter(looksGenerated)
}

export function confidenceOf(value: string, secret: Pick<Secret, 'kind' | 'sure'>): Confidence {
  if (isMadeUp(value, secret)) return 'unlikely'
  if (secret.sure) return 'sure'
  if (looksGenerated(value) || looksScrambled(value)) return 'likely'
  // Words, names and numbers also occur where they are no secret, so they are not redacted unless chosen.
  const isChosen = /password/.test(secret.kind) && /^\S{8,}$/.test(value) && /\p{L}/u.test(value) && /\d/.test(value)
  return isChosen ? 'likely' : 'unlikely'
}

/** Enough to recognise it by, and at most a third of it. */
export function previewOf(value: string, { kind, sure }: Pick<Secret, 'kind' | 'sure'>): string {
  const shown = Math.min(4, Math.floor(value.length / (sure ? 6 : 8)))
  const start = kind === 'private key' ? '' : value.slice(0, shown || 1)
  return `${start}…${value.slice(value.length - shown)}`
}
