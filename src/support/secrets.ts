const MASK = '[masked]'

const PRIVATE_KEY = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z0-9 ]{0,40}-----|$)/g

/** Tokens that announce themselves by their issuer's prefix. An escaped newline or tab may stand before one. */
const ISSUED_TOKEN = new RegExp(
  `(?<=^|[^A-Za-z0-9_-]|\\\\[nrt])(?:${[
    /sk-[\w-]{20,}/,
    /[sr]k_(?:live|test)_\w{16,}/,
    /whsec_\w{20,}/,
    /gh[pousr]_\w{20,}/,
    /github_pat_\w{20,}/,
    /glpat-[\w-]{16,}/,
    /xox[abeprs]-[\w-]{10,}/,
    /xapp-[\w-]{10,}/,
    /(?:AKIA|ASIA)[0-9A-Z]{16}/,
    /AIza[\w-]{30,}/,
    /ya29\.[\w.-]{20,}/,
    /(?:npm|hf|gsk|r8|dop_v1)_[A-Za-z0-9]{30,}/,
    /(?:xai|pplx)-[A-Za-z0-9]{30,}/,
    /pypi-[\w-]{40,}/,
    /SG\.[\w-]{16,}\.[\w-]{16,}/,
    /AGE-SECRET-KEY-1[0-9A-Z]{40,}/,
    /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/,
  ]
    .map((pattern) => pattern.source)
    .join('|')})`,
  'g',
)

const URL_PASSWORD = /(:\/\/[^\s:/@"']{0,200}:)[^\s/"']{1,500}(?=@)/g
const WEBHOOK = /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{20,}/g
const AUTHORIZATION = /(\bBearer |\bAuthorization\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?(?:Basic|Token) )[\w.~+/=-]{12,}/gi
const ASSIGNMENT =
  /((?:passw(?:or)?d|passphrase|secret|token|(?:api|access|private|secret|account)[_-]?key)\\?["']?[ \t]{0,3}[:=][ \t]{0,3}(\\?["'])?)([^\s"'`\\,;&]{6,})/gi

/** `token = readToken()` is code and `password: string` a type; neither hides anything. */
function looksLikeSecret(assignment: string, quoted: boolean, value: string): boolean {
  if (value.startsWith(MASK) || /^[$<{%=]/.test(value)) return false
  if (quoted) return true
  if (/[()[\]]/.test(value)) return false
  return /\d/.test(value) || /^[A-Z_]+=$/.test(assignment)
}

/** Hides recognisable keys, tokens and passwords. Mask before cutting: half a secret is no longer recognisable. */
export function maskSecrets(text: string): string {
  return text
    .replace(PRIVATE_KEY, MASK)
    .replace(ISSUED_TOKEN, MASK)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(WEBHOOK, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(ASSIGNMENT, (whole: string, assignment: string, quote: string | undefined, value: string) =>
      looksLikeSecret(assignment, quote !== undefined, value) ? assignment + MASK : whole,
    )
}
