// The index's distinct words, a line each, in which parts of words, forms and corrections are looked for.
// FTS5 can list them too, but only by reading all of the index. A word that is no longer used does no harm here.
import type { Database } from '../../sqlite/database.ts'
import { number, strings } from '../../support/narrow.ts'
import { indexedWords } from '../text/words.ts'

const ALL_WORDS = 'SELECT group_concat(term, char(10)) FROM word HAVING count(*)'
const MOST_ROWS = 100

/** Whether the first build has ended. Until then the list is not kept. */
export function isBuilt(index: Database): boolean {
  return index.value('SELECT built FROM index_state') === 1
}

export function listWords(index: Database): void {
  index.exec(`DELETE FROM vocabulary; INSERT INTO vocabulary ${ALL_WORDS}`)
}

/** Call it before the texts go into the index. */
export function addNewWords(index: Database, texts: string[]): void {
  if (texts.length === 0 || !isBuilt(index)) return
  const words = new Set<string>()
  for (const text of texts) for (const word of indexedWords(text)) words.add(word)
  index.run(
    `INSERT INTO vocabulary SELECT group_concat(value, char(10)) FROM json_each(?)
     WHERE NOT EXISTS (SELECT 1 FROM posting WHERE posting MATCH '"' || value || '"') HAVING count(*)`,
    JSON.stringify([...words]),
  )
  if (number(index.value('SELECT count(*) FROM vocabulary')) <= MOST_ROWS) return
  const added = strings(index.column('DELETE FROM vocabulary WHERE rowid > 1 RETURNING words'))
  index.run('INSERT INTO vocabulary VALUES (?)', added.join('\n'))
}

export class Vocabulary {
  readonly #lists: string[]

  constructor(indexes: Database[]) {
    this.#lists = indexes.flatMap((index) =>
      strings(index.column(isBuilt(index) ? 'SELECT words FROM vocabulary' : ALL_WORDS)),
    )
  }

  /** The words that contain `part`, perhaps only at their start or their end, sorted. It stops once there are over `most`. */
  containing(part: string, { atStart = false, atEnd = false, most = Infinity } = {}): string[] {
    const found = new Set<string>()
    for (const list of this.#lists) {
      for (let at = list.indexOf(part); at >= 0 && found.size <= most; at = list.indexOf(part, at + 1)) {
        if (atStart && at > 0 && list[at - 1] !== '\n') continue
        if (atEnd && (list[at + part.length] ?? '\n') !== '\n') continue
        const start = list.lastIndexOf('\n', at) + 1
        at = list.indexOf('\n', at)
        if (at < 0) at = list.length
        found.add(list.slice(start, at))
      }
    }
    return [...found].sort()
  }
}
