import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { search } from '../../src/search/search.ts'
import { fold } from '../../src/support/text.ts'
import { home } from '../support/home.ts'
import { copyFixture, sessionTable, sql } from '../support/stores.ts'
import { hostWriter } from './writing.ts'

const LETTERS = [..."abAB éÉe ßs жЖш ςΣ 日本語 がか 한글 مر 😀 /._-(*'?=>—\n\0", 'e\u0301']
const words = (maxLength) => fc.string({ unit: fc.constantFrom(...LETTERS), maxLength, size: 'max' })
const said = fc.record({ text: words(40), command: words(20), output: words(10) })
const step = fc.record({
  action: fc.constantFrom('say', 'say', 'say', 'edit', 'remove', 'trash'),
  pick: fc.nat(),
  said,
  /** Where in the stored text each term of the query is cut from. */
  cuts: fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 6 })), { minLength: 1, maxLength: 2 }),
})

const SESSIONS = ['ses_a', 'ses_b', 'ses_c', 'ses_d']
const plain = (text) => fold(text.replace(/[\s\0]+/g, ' '))

test.each(['v2', 'v1'] as const)(
  'on %s, exact search finds what a plain scan does, and forgiving search no less, after any changes',
  async (kind) => {
    process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
    let [run, found] = [0, 0]
    const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 30 }), async (steps) => {
      const store = copyFixture(kind, join(home(), `${run++}.db`))
      sql(store, `DELETE FROM ${sessionTable(store)}`)
      using host = hostWriter(store)
      for (const id of SESSIONS) host.session(id, '')
      const messages = new Map()
      const trashed = new Set()
      const live = () => [...messages.values()].filter(({ session }) => !trashed.has(session))

      for (const { action, pick, said, cuts } of steps) {
        const session = SESSIONS[pick % SESSIONS.length]!
        const target = live()[pick % live().length]
        if (action === 'trash' || trashed.has(session)) {
          const returning = trashed.delete(session)
          if (!returning) trashed.add(session)
          await (returning ? undelete : deleteSessions)({ store, ids: [session] })
        } else if (action === 'remove' && target) {
          host.remove(target)
          messages.delete(target.id)
        } else {
          const written = action === 'edit' && target ? host.edit(target, said) : host.say(session, said)
          messages.set(written.id, { ...written, ...said })
        }

        const source = [...(said.text + said.command + said.output + (target?.text ?? ''))]
        const terms = cuts
          .map(([at, length]) =>
            plain(
              source
                .slice(at % source.length)
                .slice(0, length)
                .join(''),
            ).trim(),
          )
          .filter(Boolean)
        if (terms.length === 0) continue
        const passages = live().flatMap(({ id, text, command, output, session }) =>
          [text, command, output].map((passage, at) => ({
            session,
            partId: `${id}#${Math.min(at, 1)}`,
            text: plain(passage),
          })),
        )
        const holding = (term) => passages.filter(({ text }) => text.includes(term))
        const expected = SESSIONS.filter((id) =>
          terms.every((term) => holding(term).some(({ session }) => session === id)),
        )

        const isQuoted = (term) => pick % 2 === 0 || term.includes(' ')
        const query = terms.map((term) => (isQuoted(term) ? `"${term.toUpperCase()}"` : term.toUpperCase())).join(' ')
        const exact = await search({ store, query, exact: true, indexedOnly: true })
        expect(exact.unindexed).toBe(0)
        expect(exact.groups.map(({ session }) => session.id).sort()).toEqual(expected)
        const forgiving = await search({ store, query })
        const marked = forgiving.groups.filter(({ match }) => match === 'exact')
        expect(marked.map(({ session }) => session.id).sort()).toEqual(expected)
        for (const { match, changed, missing } of forgiving.groups)
          expect(changed.length + missing.length > 0).toBe(match === 'close')
        expect(verdicts(await scanned(store, query))).toEqual(verdicts(forgiving))

        for (const session of terms.every(isQuoted) ? expected : []) {
          const [group] = (await search({ store, query, session, exact: true, limit: 1000 })).groups
          const inSession = passages.filter(
            (one) => one.session === session && terms.some((term) => one.text.includes(term)),
          )
          expect(group!.hits.map(({ partId }) => partId).sort()).toEqual(inSession.map(({ partId }) => partId).sort())
          for (const { snippet } of group!.hits) expect(snippet.some(({ match }) => match)).toBe(true)
        }
        found += expected.length
      }
    })
    await fc.assert(property, { seed: 20270102, numRuns: 15 })
    expect(found).toBeGreaterThan(200)
  },
)

/** The same search where no index can be made. */
async function scanned(store, query) {
  process.env.OPENCODE_SESSION_INDEX_DIR = join(store, 'not-a-folder')
  return search({ store, query }).finally(() => delete process.env.OPENCODE_SESSION_INDEX_DIR)
}

const verdicts = ({ groups }) =>
  groups.map(({ session, match, changed, missing }) => [session.id, match, changed, missing])
