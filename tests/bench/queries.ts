// Search queries, taken from what a store's prompts really say.
import { sql } from '../support/stores.ts'
import type { GeneratedStore } from './generate.ts'

const PROMPTS = {
  v2: `SELECT data ->> 'text' AS text FROM session_message WHERE type = 'user' LIMIT 1000`,
  v1: `SELECT part.data ->> 'text' AS text FROM message JOIN part ON part.message_id = message.id
       WHERE message.data ->> 'role' = 'user' AND part.data ->> 'type' = 'text' LIMIT 1000`,
}

function spread(items: string[], count: number): string[] {
  if (items.length < count) throw new Error('The store has too little text to draw queries from.')
  return Array.from({ length: count }, (_, index) => items[Math.floor(((index + 0.5) * items.length) / count)]!)
}

export function sampleQueries({ file, generation }: GeneratedStore) {
  const text = sql(file, PROMPTS[generation])
    .map((row) => row.text)
    .join('\n')
  const all = (pattern: RegExp) => text.match(pattern) ?? []
  const byFrequency = [...Map.groupBy(all(/\b[a-z]{3,}\b/g), (word) => word)]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([word]) => word)
  const sentences = spread(all(/\b[A-Z][a-z]*( [\w/-]+,?){6,20}[.?]/g), 10)

  return {
    words: [
      ...byFrequency.slice(0, 3),
      ...spread(byFrequency.slice(0, 300), 3),
      ...spread(byFrequency, 4),
      ...spread(all(/\b[a-z]+[A-Z]\w+/g), 2),
      ...spread(all(/[\w-]+\/[\w/-]+\.\w+/g), 2),
      'nowheretobefound',
    ],
    sentences: [
      ...sentences.map((sentence, index) => (index % 3 === 2 ? `"${sentence}"` : sentence)),
      // The hardest kind: nearly every message has these words, and hardly any in this order.
      `"${byFrequency.slice(0, 6).join(' ')}"`,
    ],
  }
}
