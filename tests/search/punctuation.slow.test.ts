import { expect, test } from 'vitest'
import { buildIndex } from '../../src/search/index/build.ts'
import { search } from '../../src/search/search.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { copyFixture, sessionTable, sql } from '../support/stores.ts'
import { hostWriter } from './writing.ts'

test('punctuation is looked up, so only the passages that have it are read', async () => {
  const store = copyFixture('v2')
  sql(store, `DELETE FROM ${sessionTable(store)}`)
  using host = hostWriter(store)
  host.session('ses_prose', 'Prose')
  for (let count = 0; count < 50; count++) host.say('ses_prose', { text: 'Is that so? It is = to that.' })
  host.say(host.session('ses_code', 'Code'), { text: 'Set that with a ??= (b)=>c' })
  await buildIndex({ store })
  host.say(host.session('ses_later', 'Later'), { text: `left → right ${'~'.repeat(20_000)}^` })
  await search({ store, query: 'left' })

  const holders = {
    '??': ['ses_code'],
    '?=': ['ses_code'],
    '=>': ['ses_code'],
    '"??" that': ['ses_code'],
    '"??= ("': ['ses_code'],
    '→': ['ses_later'],
    '~~^': ['ses_later'],
    '???': [],
    '<=': [],
  }
  for (const [query, expected] of Object.entries(holders)) {
    let reads = 0
    const progress = (activity) => {
      if (activity === 'Searching') reads++
    }
    const { groups } = await search({ store, query }, { ...UNWATCHED, progress })
    expect(
      groups.map(({ session, match }) => [session.id, match]),
      query,
    ).toEqual(expected.map((id) => [id, 'exact']))
    expect(reads, query).toBe(expected.length)
  }
})
