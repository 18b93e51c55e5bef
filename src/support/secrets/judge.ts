// Whether a name announces a secret, and whether a value could be one.

export const MASK = '[masked]'

/** A password can be anything. A secret is one word. Under a weak name, only what looks generated counts. */
export type Strength = 'password' | 'secret' | 'weak'

export const kindOf = (strength: Strength): string => (strength === 'password' ? 'password' : 'named secret')

/** Every name that announces a secret has one of these in it. */
export const TELLING = /pass|pw|psk|secret|token|key|cred|auth|salt|sess|(?<=[_.])pat\b|\bsig\b|signature|mnemonic/i

const SUFFIX =
  /(?: (?:\d+|value|val|base|b|hex|raw|plain|str|string|data|prod|production|dev|staging|test|live|old|new|confirm|confirmation))+$/
const PASSWORD =
  /(?:pass ?(?:word|wd|phrase|code)|(?:^| )(?:pwd?|psk|mnemonic)|(?:db|pg|ssh|smtp|key|store|require)pass)$/
const OTHER_PASS =
  /(?:^| )(?:first|second|third|last|next|single|multi|one|two|render|shader|compute|by|proxy|should|must|did|will|to|is|all|tests?|per|low|high|band|max|num) pass$/
const SECRET =
  /secret$|basic auth$|(?:api|access|private|priv|secret|account|encryption|signing|master|license|licence|subscription|hmac|auth|shared) ?key$|(?:access|auth|api|refresh|bearer|session|bot|private|secret|security|personal|deploy|admin|github|gitlab|slack|npm|vault) ?token$/
const WEAK =
  /(?:token|(?:^| )(?:key|credentials?|creds|auth|authorization|salt|secrets|passwords|sig|amz signature|\w+ pat)|(?:php|j)sess(?:ion)?id)$/
const HARMLESS =
  /(?:^| )(?:public|pub|publishable|cache|sort|primary|foreign|partition|storage|idempotency|object|row|map|query|translation|page|next|continuation|cancel|cancellation|project|gpg|host) (?:key|token)$/
const DESCRIBES =
  / (?:ids?|url|uri|name|file|path|dir|type|arn|hash|prefix|header|endpoint|version|algorithm|regex|pattern|chars)$/

function wordsOf(name: string): string {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).join(' ').toLowerCase()
}

export const isUpperCase = (name: string): boolean => !/[a-z]/.test(name)

/** Goes by the last word, so that `DB_PASSWORD` counts and `TOKEN_LIMIT` or `passwordLabel` does not. */
export function strengthOf(name: string): Strength | undefined {
  if (name.length > 100 || !TELLING.test(name)) return undefined
  const words = wordsOf(name).replace(SUFFIX, '')
  if (PASSWORD.test(words) || (/(?:^| )pass$/.test(words) && !OTHER_PASS.test(words))) return 'password'
  if (SECRET.test(words)) return 'secret'
  if (HARMLESS.test(words)) return undefined
  if (/[A-Z]_TOKEN$/.test(name)) return 'secret'
  if (WEAK.test(words)) return 'weak'
  // In an environment variable's name the telling word can stand anywhere.
  const inside = isUpperCase(name) && /\b(?:secret|password|token|api ?key)\b/.test(words) && !DESCRIBES.test(words)
  return inside ? 'weak' : undefined
}

/** Whether a value stored under this name may be a secret. */
export function namesSecret(name: string): boolean {
  return strengthOf(name) !== undefined
}

const REFERENCE =
  /^(?:\$\(|\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_:]*|\d)(?:$|[/.\s])|%[A-Za-z_]+%$|%\(?\w*\)?[sdvq]$|<[\w -]+(?:>|$)|<%|\{[\w.[\]'"() ]*\}$|\{\{|env[(:.]|process\.env|(?:op|vault|file):\/\/|arn:)|[$#]\{/
const STAND_IN =
  /^(?:\W{0,8}|[*•x.#_ -]+|true|false|null|nil|none|undefined|empty|string|required|optional|include|omit|same-origin|\W?(?:redacted|hidden|filtered)\W?|(?:your|insert|replace)[ _-][a-z _-]+|[\w-]{0,12}(?:\.\.\.[\w=]{0,6}|x{5,}|_xxx|\*{3,}))$/i
const LOCATION = /^(?:(?:~|\.{1,2})\/|\/(?:[a-z.]+|Users)\/[\w./-]*$|\/[a-z-]+$|[A-Z]:\\|https?:\/\/)/

/** What stands where a secret would: a variable, a template, a path, a blank to fill in, or our own mask. */
export function isPlaceholder(value: string): boolean {
  const start = value.slice(0, 200)
  // An ellipsis or a guillemet is our own cut or highlight, in text that was masked before.
  return /^\[masked\]|[…«»]/.test(start) || REFERENCE.test(start) || STAND_IN.test(start) || LOCATION.test(start)
}

/** Generated text changes between digits, capitals and small letters far more often than words do. */
export function looksGenerated(value: string): boolean {
  const start = value.slice(0, 200)
  if (start.length < 8 || /\s/.test(start)) return false
  if (/^[a-f\d-]{16,}$/i.test(start)) return /[a-f]/i.test(start) && /\d/.test(start)
  const pieces = start.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []
  const joins = pieces.length - (start.match(/[A-Za-z\d]+/g)?.length ?? 0)
  const letters = pieces.join('').length
  return /\d/.test(start) ? joins >= 3 && letters / pieces.length < 3.6 : joins >= 6 && letters / pieces.length < 2.8
}

/** A password generator's mix of letters and punctuation, which no variable, call or template looks like. */
export function looksScrambled(value: string): boolean {
  if (
    !/^[!#-&(-[\]-_a-~]{10,128}$/.test(value) ||
    /\[masked\]|^\W{1,3}[\w.:-]+[)}>%]{1,2}[,;]?$|^\/.*\/\w*[,;]?$/.test(value)
  )
    return false
  if (!/[a-z]/.test(value) || !/[A-Z]/.test(value) || !/[^\w.,;:()[\]/-]|[([]\w*$/.test(value)) return false
  return value.length / (value.match(/[A-Z]?[a-z]+|[A-Z]+|\d+|./g)?.length ?? 1) < 1.9
}

/** What a form says about a field, as in `password: "Password is required"`. */
const MESSAGE =
  /^(?:[a-z]+ ){0,3}(?:pass(?:word|phrase|code)|secret|token|key|field)s? (?:(?:must|should|cannot|can't|do(?:es)?(?: not|n't)|needs to) |(?:(?:is|are|was|has) )?(?:not (?:set|valid|found|given|provided|allowed|correct|strong)|too (?:short|long|weak|common)|required|missing|invalid|incorrect|expired|empty|wrong|mismatch))|^(?:(?:must|should|cannot) (?:be|not|have|contain|include|match) |at least \d|too (?:short|long|weak)$|is (?:required|invalid)$)/i

/** For a value that is known to be data: it was quoted, or is a JSON field. */
export function isSecretValue(value: string, name: string, strength: Strength): boolean {
  if (!/^key$/i.test(name) && looksScrambled(value)) return true
  if (value.length < 4 || isPlaceholder(value)) return false
  const start = value.slice(0, 200)
  if (strength === 'weak') {
    if (/^key$/i.test(name)) return start.length >= 20 && /^[\w+/=-]+$/.test(start) && looksGenerated(start)
    if (
      /^[\w+/=.:~-]+$/.test(start)
        ? looksGenerated(start)
        : /\d/.test(start) && !/[{[(\\]/.test(start) && looksGenerated(start)
    )
      return true
    return /(?:[Tt]oken|TOKEN|_KEY)$/.test(name) && /^(?:[a-z]{12,}|[A-Za-z-]{3,}\d{3,})$/.test(start)
  }
  // `PASSWORD = "password"` and `apiKey: "X-Api-Key"` name a thing, and `password: "Enter a password"` is a label.
  const [said, named] = [wordsOf(start), wordsOf(name)]
  if (/^[A-Za-z _.:-]+$/.test(start) && TELLING.test(said) && (named.includes(said) || said === `x ${named}`))
    return false
  if (/^[A-Z]+(?:_[A-Z]+)+$/.test(start) && namesSecret(start)) return false
  if (/^\p{Lu}\p{Ll}* [^\d]*(?:pass|secret|token|key|[.:?]$)/u.test(start)) return false
  if (MESSAGE.test(start)) return false
  if (strength === 'secret') return value.length >= 6 && (/secret$/i.test(name) || !/ \S+ /.test(start))
  return !/^(?:pass|pw)$/i.test(name) || (value.length >= 6 && !/\s/.test(start))
}
