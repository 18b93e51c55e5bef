// Stored text without what terminals and tools have added to it, so that no rule has to know about that.

export interface View {
  text: string
  /** Where a character stands in the stored text. Quickest in ascending order. */
  original(at: number): number
}

/** `show` gives what stands for a match, from the match and its first group. */
function rewritten(view: View, pattern: RegExp, show: (whole: string, group: string | undefined) => string): View {
  const starts: number[] = []
  const shifts: number[] = []
  let by = 0
  const text = view.text.replace(pattern, (whole: string, group: string | undefined, at: number) => {
    const shown = show(whole, group)
    by += whole.length - shown.length
    starts.push(at + whole.length - by)
    shifts.push(by)
    return shown
  })
  let passed = 0
  return {
    text,
    original(at) {
      if (at < (starts[passed - 1] ?? 0)) passed = 0
      while ((starts[passed] ?? Infinity) <= at) passed++
      return view.original(at + (shifts[passed - 1] ?? 0))
    },
  }
}

/** A colour code, whether real, escaped or made printable; an escaped line break or tab; or the CR of CRLF. */
const DISGUISE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
  /(?:[\x1b\ufffd]|\\{1,4}(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,40}[mK]|\\{1,4}(?:r\\{1,4}(?=n))?([nrt])|\r(?=\n)/g

/** The text as a terminal would show it. */
export function undisguised(text: string): View {
  // A vertical tab ends a line, but unlike a real line break it does not end a quoted string.
  return rewritten({ text, original: (at) => at }, DISGUISE, (_, letter) =>
    letter === undefined ? '' : letter === 't' ? '\t' : '\v',
  )
}

const QUOTING = /(?:> ?){0,8}/.source
const PATH = /(?:[A-Z]:)?[\w./\\@~+()[\]-]{1,200}?/.source
/** PostgreSQL's port gives a line of `.pgpass` away. */
const LINE = /(?!5432:)\d{1,7}/.source
const PLACE = [
  // OpenCode's `grep`.
  / {0,4}Line \d{1,7}: ?/.source,
  // OpenCode's `read`, `cat -n` and compilers.
  / {0,8}\d{1,7}(?:: |[\t→]| ?\| ?)/.source,
  // `grep -n`, which puts a hyphen after the number of a line of context.
  String.raw`${LINE}(?::(?:\d{1,4}:)?|-)`,
  // `grep -rn` and `grep -r`. In `db.pass:` the last word is no file's extension.
  String.raw`(?=[^\s:]{0,200}[:-]|[A-Z]:)${PATH}(?:(?<![Pp]assword|PASSWORD):${LINE}:(?:\d{1,4}:)?|(?<=\.[a-z]{1,10}|file)-\d{1,7}-|\.(?!pass|pw|psk|key|token|auth|salt|cred)(?:[a-z]{1,5}|properties)(?::(?!//)|-(?= )))`,
].join('|')
/** A diff's sign, but not the hyphen of an option or of a key's first line. */
const SIGN = /\+|-(?!-)(?!(?<=\\[\n\v][^\n\v]{1,240})\w)|-(?=- |--\w)/.source
/** There are two places when `read` or a diff shows the saved output of another tool. */
const MARGIN = new RegExp(
  String.raw`(^|[\n\v])(?=[^ ]| {1,8}[\dL])${QUOTING}(?:${PLACE})?(?:${SIGN})?(?:${PLACE})?${QUOTING}(?<=[^\n\v])`,
  'g',
)

/** Without the line numbers, file names, quote marks and diff signs before its lines, except those to `keep`. */
export function withoutMargins(view: View, keep: (margin: string) => boolean): View {
  return rewritten(view, MARGIN, (margin, lineBreak = '') => (keep(margin) ? margin : lineBreak))
}

const REMOVED = new RegExp(String.raw`([\n\v])${QUOTING}(?:\d{1,7}: )?-[^\n\v]*`, 'g')
const REPLACED = new RegExp(String.raw`${REMOVED.source}[\n\v]${QUOTING}(?:\d{1,7}: )?\+`)

/** A diff without its removed lines, which stand between a name and its new value. Nothing for other text. */
export function newSide(view: View): View | undefined {
  return REPLACED.test(view.text) ? rewritten(view, REMOVED, () => '') : undefined
}
