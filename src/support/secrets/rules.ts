// The table of rules. Each takes linear time: a repeat is bounded, or cannot fail, or cannot start inside itself.
import { ISSUERS } from './issuers.ts'
import { isPlaceholder, looksGenerated, TELLING } from './judge.ts'
import { findNamed, matchAt, quotedAt } from './named.ts'

export interface Secret {
  /** Such as `GitHub token` or `password`. */
  kind: string
  start: number
  end: number
  /** Its own form gives it away, rather than what stands around it. */
  sure: boolean
}

interface Rule {
  /** Text without this is skipped, and the rule's patterns are not even compiled for it. */
  hint: RegExp
  find(text: string): Iterable<Secret>
}

/** V8 overflows its stack on millions of characters that match `x{20,}`, but not on `x{20}x*`. */
const stackSafe = (source: string): string => source.replace(/(\[[^\]]*\]|\\w)\{(\d+),\}/g, '$1{$2}$1*')

let issuers: { any: RegExp; each: [kind: string, pattern: RegExp][] } | undefined

/** `any` has no group for each issuer, since clearing a hundred of them at each place would take most of the time. */
function issuerPatterns(): NonNullable<typeof issuers> {
  const sources = Object.entries(ISSUERS).map(([kind, { source }]) => [kind, stackSafe(source)] as const)
  const atWordStart = String.raw`(?<![A-Za-z\d]|[\w-][-_](?<!(?:^|[\n\v])--))(?=[\w.:~/+-]{15})`
  return {
    any: new RegExp(`${atWordStart}(?:${sources.map(([, source]) => source).join('|')})`, 'g'),
    each: sources.map(([kind, source]) => [kind, new RegExp(source, 'y')]),
  }
}

export function findIssued(text: string): Secret[] {
  issuers ??= issuerPatterns()
  const { any, each } = issuers
  const found: Secret[] = []
  // Not `matchAll`, which would copy this large pattern for every text.
  for (let match = matchAt(any, text, 0); match; match = any.exec(text)) {
    const { 0: token, index: start } = match
    // Words, as in a branch name, or a row of x in an example.
    if (/^[a-z_.-]+$|^[A-Z_]+$|[xX]{12}/.test(token)) continue
    const [kind = 'token'] = each.find(([, pattern]) => matchAt(pattern, text, start)) ?? []
    found.push({ kind, start, end: start + token.length, sure: true })
  }
  return found
}

const KEY_MARK = /-{4,5} ?(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}/g
const KEY_REACH = 20_000
/** A line of a key, perhaps in a string or a comment. */
const KEY_LINE = /^[\s>"'+#-]{0,40}([A-Za-z\d+/=]*)[\s"',+\\]{0,40}$/

/** How many characters of these lines, counted from a key's first or last line, belong to its body. */
function bodyLength(lines: string[]): number {
  let length = 0
  let read = 0
  let short = 0
  for (const line of lines) {
    read += line.length + 1
    const body = line.length > 200 ? /^[ A-Za-z\d+/=]+$/.exec(line)?.[0] : KEY_LINE.exec(line)?.[1]
    if (body === '' || /^(?:Proc-Type|DEK-Info|Version|Comment):/.test(line)) continue
    if (body === undefined || (body.length < 16 && ++short > 2)) break
    if (body.length >= 16 || (length > 0 && body.endsWith('='))) length = read - 1
  }
  return length
}

/** A whole key, or the head or tail of one that was cut. */
function* findPrivateKeys(text: string): Generator<Secret> {
  const marks = [...text.matchAll(KEY_MARK)].map(({ 0: mark, 1: side, index }) => ({
    side,
    start: index,
    end: index + mark.length,
  }))
  for (const [index, { side, start, end }] of marks.entries()) {
    const key = { kind: 'private key', sure: true, start, end }
    if (side === 'END') {
      const above = text.slice(Math.max(marks[index - 1]?.end ?? 0, start - KEY_REACH), start)
      const body = above.slice(above.length - bodyLength(above.split(/[\n\v]/).reverse()))
      key.start -= body.trimStart().length
    } else {
      const next = marks[index + 1]
      const below = text.slice(end, Math.min(next?.start ?? Infinity, end + KEY_REACH))
      const isWhole =
        next?.side === 'END' &&
        next.start === end + below.length &&
        /^\s*[A-Za-z\d+/=]{16}|[A-Za-z\d+/]{60}/.test(below)
      // The last line that was kept may run into other text.
      const run = /^(?:[\s>]{1,20}[A-Za-z\d+/=]{16}[A-Za-z\d+/=]*){1,300}/.exec(below)?.[0].length ?? 0
      key.end = isWhole ? next.end : end + Math.max(run, bodyLength(below.split(/[\n\v]/)))
    }
    if (key.end - key.start > end - start) yield key
  }
}

/** A rule whose secret is the pattern's first group, which must end the match. */
function after(kind: string, hint: RegExp, pattern: RegExp, accept = (_: string): boolean => true): Rule {
  return {
    hint,
    *find(text) {
      for (const { 0: whole, 1: value = '', index } of text.matchAll(pattern)) {
        const end = index + whole.length
        if (!isPlaceholder(value) && accept(value)) yield { kind, start: end - value.length, end, sure: false }
      }
    },
  }
}

/** Programs that take a password as an argument, each with what stands right before it. */
const PASSWORD_ARGUMENTS: [program: RegExp, lead: RegExp][] = [
  [
    /^(?:curl|https?|xh)$/,
    /\s(?:-[a-zA-Z]{0,4}[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =])(\\{0,3}["'])?[^\s:"'/]{0,100}:(?!\/\/)/,
  ],
  [/^(?:mysql|mariadb)/, /\s-p(?=\S)/],
  [/^(?:sshpass|mongo|(?:docker|podman|az|oc|registry) login)/, /\s-p ?(?=[^\s-])/],
  [/^ssh-keygen/, /\s-[NP] /],
  [/^ConvertTo/, /SecureString (?:-String )?(?=\\?["'])/],
  [/^gh secret/, /\s(?:-b|--body) /],
  [/^redis-cli/, /\s-a /],
  [/^(?:sqlcmd|zip|unzip)/, /\s-P /],
  [/^(?:smb|rpcclient)/, /\s(?:-U ?|--user[ =])(\\{0,3}["'])?[^\s%"']{1,100}%/],
  [/^ldap/, /\s-w /],
  [/^openssl/, /\s(?:pass:|-k )/],
  [/^(?:keytool|jarsigner)/, /\s-(?:store|key)pass /],
  [/^htpasswd/, /\s-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} \S{1,100} \S{1,100} /],
]
const PROGRAM_NAME =
  /curl |https? |xh |mysql[a-z-]{0,8} |mariadb[a-z-]{0,8} |mongo[a-z-]{0,8} |ldap[a-z-]{0,8} |smbclient |smbcacls |smbget |rpcclient |sshpass |docker login |podman login |az login |oc login |registry login |ssh-keygen |ConvertTo-SecureString |gh secret |redis-cli |sqlcmd |unzip |zip |openssl |keytool |jarsigner |htpasswd /
const PROGRAM = new RegExp(`\\b(?:${PROGRAM_NAME.source})`, 'g')

function* findArguments(text: string): Generator<Secret> {
  let done = 0
  for (const { 0: program, index } of text.matchAll(PROGRAM)) {
    if (index < done) continue
    const lead = PASSWORD_ARGUMENTS.find(([name]) => name.test(program.trimEnd()))?.[1]
    const ahead = text.slice(index, index + 1000)
    const command = ahead.slice(0, ahead.search(/(?<!\\)[\n\v]| \|| &&|; |$/))
    const match = lead?.exec(command)
    if (!match) continue
    const at = index + match.index + match[0].length
    const opened = match[1] === undefined ? undefined : quotedAt(text, index + match.index + match[0].indexOf(match[1]))
    const word = /^(?:(?!\\{1,7}["'])[^\s"'`])*/.exec(text.slice(at, at + 500))?.[0] ?? ''
    const [start, end] = opened ? [at, opened[1]] : (quotedAt(text, at) ?? [at, at + word.length])
    done = end
    if (end - start >= 3 && !isPlaceholder(text.slice(start, end))) yield { kind: 'password', start, end, sure: false }
  }
}

function* findCookies(text: string): Generator<Secret> {
  const headers = /(?:\bcookie\\{0,3}["']?[:=] ?|--cookie |\s-b )\\{0,3}["']?([\w.-]{1,80}=[^\n\v"'\\]*)/gi
  for (const { 0: whole, 1: list = '', index } of text.matchAll(headers)) {
    for (const { 0: pair, 1: name = '', 2: value = '', index: at } of list.matchAll(
      /(?:^|; ?)([\w.-]{1,80})=([^\s;]{6}[^\s;]*)/g,
    )) {
      const isSecret = looksGenerated(value) || (/sess|sid|auth|token|jwt/i.test(name) && /^[\w%.:+/=-]+$/.test(value))
      const end = index + whole.length - list.length + at + pair.length
      if (isSecret && !isPlaceholder(value) && !/^(?:domain|path|expires)$/i.test(name))
        yield { kind: 'cookie', start: end - value.length, end, sure: false }
    }
  }
}

const isNotWords = (value: string): boolean =>
  /\d|=$/.test(value) || looksGenerated(value) || /^[A-Za-z]{20}[A-Za-z]*$/.test(value)

const URL_WITH_USER = /:\/\/[^\s"']{1,701}@/

/**
 * Those whose hints are rare in ordinary text. A hint is a plain list of alternatives, each within one line, and each
 * starting with three plain characters or ending with one.
 */
export const HINTED_RULES: Rule[] = [
  { hint: /PRIVATE KEY/, find: findPrivateKeys },
  after('private key', /LS0tLS1CRUdJTi/, /\b(LS0tLS1CRUdJTi[A-Za-z\d+/=]{60}[A-Za-z\d+/=]*)/g, (value) =>
    atob(value.slice(0, 60).replaceAll('=', 'A')).includes('PRIVATE'),
  ),
  after('private key', /Private-Lines/, /Private-Lines: \d+\s{1,2}([A-Za-z\d+/=\s]{20,4000})(?=\sPrivate-MAC)/g),
  after(
    'URL password',
    URL_WITH_USER,
    /:\/\/[^\s:/@"'?#[]{0,200}:(?!\d{1,5}[/?#,]|[$#]?\{)((?:(?!:\/\/)[^\s"'`]){1,500}?)(?=@[\w.[${<-][^\s@/"']{0,300}(?:[\s/"']|$))/g,
    (value) => !/^(?:pass(?:word|wd)?|pwd)$/i.test(value),
  ),
  after('URL password', URL_WITH_USER, /\bhttps?:\/\/([\w-]{20,200})(?=:?@(?![\w.]{0,40}sentry\.io))/g, looksGenerated),
  after(
    'webhook',
    /hooks[./]|hook\.office/,
    /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks|webhook\.office\.com\/webhookb2|hooks\.zapier\.com\/hooks\/catch)\/([\w/@-]{14}[\w/@-]*)/g,
  ),
  after('authorization', /bearer/i, /\bBearer {1,3}([\w.~+/=-]{12}[\w.~+/=-]*)/gi, isNotWords),
  after(
    'authorization',
    /authorization/i,
    /authorization\\{0,3}["']?\]?\s{0,3}[:=,]\s{0,40}\\{0,3}["'`]?(?:Basic|Bearer|Token|Bot|Api-?Key|Negotiate|NTLM|SSWS) ([\w.~+/=:-]{8}[\w.~+/=:-]*)/gi,
    (value) => !/^[A-Z_]+$|^(?:(?:access|auth|api)[_-]?)?(?:[Tt]okens?|[Kk]ey|credentials)\.?$/.test(value),
  ),
  after('password', /identified/i, /\bIDENTIFIED (?:WITH \w{1,40} )?BY \\?["']([^\n"'\\]{3,200})(?=\\?["'])/gi),
  after('password', /assword is/, /\b[Pp]assword is:? ["'`]?([^\s"'`]{5,200}[^\s"'`.,)])/g, (value) =>
    /^(?=.*\d)(?=.*[a-z])(?!.*-[a-z]+$)/i.test(value),
  ),
  after('password hash', /\$\w{1,8}\$/, /(\$(?:2[abxy]|[156y]|apr1|argon2id?)\$[\w$./+=,]{28}[\w$./+=,]*)/g),
  after('password', /sudo -S/, /\becho \\?["']?([^\s"'\\]{3,200})(?=\\?["']? ?\| ?sudo -S)/g),
  after(
    'password',
    /auth ?=? ?\(/i,
    /(?:\bauth ?= ?|BasicAuth)\([^\n,()]{1,100}, ?\\?["']([^\n"'\\]{3,200})(?=\\?["'])/g,
  ),
  after('password', /pin[\\"' :=]{1,12}\d/i, /(?<![a-z])pin\\{0,3}["']? ?[:=] ?\\{0,3}["']?(\d{4,8})(?![\w-]|\.\d)/gi),
  after(
    'password',
    /requirepass|masterauth/,
    /(?:(?:^|[\n\v])[ \t#]{0,40}|(?:set|SET) |--)(?:requirepass|masterauth) {1,40}([^\s"'`\\]{4,200})(?=[ \t]{0,40}(?:$|[\n\v#"']|\\"|--))/g,
  ),
  // The lines of `.netrc` and of `.pgpass`.
  after(
    'password',
    /machine /,
    /\bmachine [\w.:-]{1,200}\s{1,40}(?:login \S{1,200}\s{1,40}|(?<=\.\w{2,20}\s{1,40}))password[ \t]{1,40}([^\s"'`\\]{4,500})/g,
  ),
  after(
    'password',
    /5432:|:\*/,
    /(?:5432|\*):(?<=(?:^|[\s"'])(?:[\w.*/-]{1,200}:)?(?:5432|\*):)[\w*.-]{1,63}:[\w*.@-]{1,63}:([^\s"'`:\\]{4,200})(?![^\s"'`\\])/g,
  ),
  { hint: PROGRAM_NAME, find: findArguments },
  { hint: /cookie|-b /i, find: findCookies },
]

export const RULES: Rule[] = [
  ...HINTED_RULES,
  { hint: /[\w-]{15}/, find: findIssued },
  { hint: TELLING, find: findNamed },
]
