import { readMessages } from '../../src/opencode/messages/conversation.ts'
import { listSessions } from '../../src/opencode/sessions/listing.ts'
import { openStore } from '../../src/opencode/store.ts'

/** What the host does with each write to a session. Whatever is timed next has to find that session and catch up. */
export const COUNT_A_WRITE = 'UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?'

/** Common and rare words, pairs, phrases, substrings, paths and CJK, taken from what a store really says. */
export function sampleQueries(path: string): string[] {
  const store = openStore(path)
  const { sessions } = listSessions(store, { subagents: true })
  const sample = sessions.filter((_, index) => index % Math.ceil(sessions.length / 150) === 0)
  const messages = readMessages(
    store,
    sample.flatMap(({ id }) => store.reader.messageIds(id).slice(0, 10)),
  )
  const text = [...messages]
    .flatMap(({ parts }) => parts.flatMap((part) => (part.type === 'text' ? part.text : [])))
    .join('\n')
  store.close()

  const spread = (items: string[], count: number) =>
    Array.from(
      { length: Math.min(count, items.length) },
      (_, index) => items[Math.floor(((index + 0.5) * items.length) / count)]!,
    )
  const all = (pattern: RegExp) => text.match(pattern) ?? []
  const byFrequency = [...Map.groupBy(all(/\b[a-z]{3,}\b/g), (word) => word)]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([word]) => word)

  return [
    ...byFrequency.slice(0, 3),
    ...spread(byFrequency.slice(0, 300), 3),
    ...spread(byFrequency, 4),
    ...spread(all(/\b[a-z]{3,} [a-z]{3,}\b/g), 3),
    ...spread(all(/\b[a-z]+ [a-z]+ [a-z]+\b/g), 4).map((phrase) => `"${phrase}"`),
    `"${byFrequency[1]} ${byFrequency[0]} ${byFrequency[2]}"`,
    ...spread(all(/(?<=[a-z])[A-Z][a-z]+[A-Z][a-z]+/g), 3),
    ...spread(all(/[\w-]+\/[\w/-]+\.\w+/g), 2),
    ...spread(all(/\p{Script=Han}{1,2}/gu), 2),
    'qz',
    'nowhere-to-be-found',
  ]
}
