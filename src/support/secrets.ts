const MASK = '[masked]'

/** Its body is base64, headers and line breaks, escaped or not. One that was cut short has no last line. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[\s\S]){0,20000}-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\[nr]){1,20}(?:\d+[:|]\s*)?[A-Za-z0-9+/=]{16,}){1,300})/g

/** Tokens that announce themselves by their issuer's prefix. An escaped newline or tab may stand before one. */
const ISSUED_TOKEN = new RegExp(
  `(?:\\b(?<!-)|(?<=\\\\[nrt]))(?:${[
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

const URL_PASSWORD = /(:\/\/[^\s:/@"']{0,200}:)(?!\d+\/)[^\s"']{1,500}?(?=@[^\s@/"']*(?:[\s/"']|$))/g
const WEBHOOK = /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{20,}/g
const AUTHORIZATION = /(\bBearer |\bAuthorization\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?(?:Basic|Token) )[\w.~+/=-]{12,}/gi

const SECRET_NAME =
  /passw(?:or)?d|passphrase|secret|token|(?:api|access|private|secret|account|encryption|signing|master)[_-]?key/.source
const VALUE = /(?<quote>\\?["'])((?:(?!\k<quote>)[^\n]){4,300})(?=\k<quote>)|([^\s"'`\\,;&]{6,})/.source
const ASSIGNMENT = new RegExp(`((?:${SECRET_NAME})\\\\?["']?[ \\t]{0,3}[:=][ \\t]{0,3})(?:${VALUE})`, 'gi')
/** In an environment variable's name the telling word can stand anywhere. */
const VARIABLE = new RegExp(
  `((?<![A-Z])(?:SECRET|PASS(?:WORD|WD)?|(?<=_)PWD|TOKEN|APIKEY|(?<=_)KEY)(?:_[A-Z0-9_]{1,30})?=)(?:${VALUE})`,
  'g',
)

const FLAG = new RegExp(`(--(?:[a-z]+-){0,2}(?:${SECRET_NAME}) )(?!-)(?:${VALUE})`, 'gi')
const LOGIN_FLAG =
  /(\bcurl\b[^\n|;]{0,300}? (?:-u|--user) ["']?[^\s:"']{1,100}:|\b(?:mysql|mariadb)[a-z]{0,5} (?:[^\n|;]{0,300}? )?-p)(?![$<])[^\s"']{4,}/g

const SECRET_KEY = new RegExp(`${SECRET_NAME}|authorization`, 'i')

/** Whether a value stored under this name is likely to be a secret. */
export function namesSecret(name: string): boolean {
  return SECRET_KEY.test(name)
}

/** `token = readToken()` is code and `password: string` a type; neither hides anything. */
function looksLikeSecret(assignment: string, bare: string): boolean {
  if (/[()[\]]/.test(bare)) return false
  if (/\d/.test(bare) || /^[A-Z_]+=$/.test(assignment)) return true
  return /^pass/i.test(assignment) && !/pass|\.|^(string|number|boolean|undefined|required|optional)\b/i.test(bare)
}

function maskAssigned(whole: string, assignment: string, quote = '', quoted?: string, bare = ''): string {
  if (/^(\[masked\]|[$<{%=]|~?\/\w+\/)/.test(quoted ?? bare)) return whole
  return quoted !== undefined || looksLikeSecret(assignment, bare) ? assignment + quote + MASK : whole
}

/** Hides recognisable keys, tokens and passwords. Mask before cutting: half a secret is no longer recognisable. */
export function maskSecrets(text: string): string {
  return text
    .replace(PRIVATE_KEY, MASK)
    .replace(ISSUED_TOKEN, MASK)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(WEBHOOK, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(ASSIGNMENT, maskAssigned)
    .replace(VARIABLE, maskAssigned)
    .replace(FLAG, maskAssigned)
    .replace(LOGIN_FLAG, `$1${MASK}`)
}
