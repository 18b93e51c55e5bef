// The redactions that get interrupted, and what must hold afterwards.
import assert from 'node:assert/strict'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { deleteSessions } from '../../src/changes/delete.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { redact } from '../../src/maintenance/redact/redact.ts'
import { listOldFiles } from '../../src/state/snapshots.ts'
import { addFreePages } from '../reclaim/litter.ts'
import { filesHolding, TOKEN } from '../secrets/home.ts'
import { sql } from '../support/stores.ts'
import { conversations } from './fingerprints.ts'

/** Puts the secret into two of every three messages, or of their parts, and gives the number of sessions that then hold it. */
export function leakInto(file, generation) {
  const table = generation === 'v2' ? 'session_message' : 'part'
  const update = `UPDATE ${table} SET data = json_set(data, '$.leak', ?) WHERE rowid % 3 > 0 RETURNING session_id`
  return new Set(sql(file, update, `key ${TOKEN}`).map((row) => row.session_id)).size
}

/** `freeBytes` makes the store large enough to be rebuilt. */
export async function redactionJob({ file, typical }, generation, { restore, nextChange, freeBytes = 0 }) {
  leakInto(file, generation)
  if (freeBytes > 0) addFreePages(file, freeBytes)
  const store = restore(file)
  const before = conversations(store)
  await redact({ store, choice: { secrets: [] } })
  const after = conversations(store)
  assert.notDeepEqual(after, before)
  const left = () => filesHolding(TOKEN).filter((path) => !path.startsWith('original-'))
  const messages = generation === 'v2' ? 'session_message' : 'part'

  return {
    args: ['redact', '--secrets', '--yes'],
    async prepare() {
      await deleteSessions({ store: restore(file), ids: [typical] })
      const output = join(dirname(store), 'tool-output/tool_1')
      mkdirSync(dirname(output))
      writeFileSync(output, TOKEN)
    },
    async check() {
      // A v1 message is several rows, of which some may be done.
      for (const [id, now] of conversations(store)) {
        const isWhole = (digest, index) => [before, after].some((state) => state.get(id)![index] === digest)
        assert.ok(
          now.length === before.get(id)!.length && (generation === 'v1' || now.every(isWhole)),
          `${id} is half there`,
        )
      }
      await nextChange(store)
      const [{ marked, leaked }] = sql(
        store,
        `SELECT sum(instr(data, 'key [redacted]') > 0) AS marked, sum(instr(data, ?) > 0) AS leaked FROM ${messages}`,
        TOKEN,
      )
      assert.ok(marked === 0 || leaked === 0, 'the next change did not finish the redaction')
      assert.deepEqual(listOldFiles(store), [])
      // It was stopped before it began, or before the rebuild was done.
      if (marked === 0 || freeBytes > 0) await redact({ store, choice: { secrets: [] } })
      assert.deepEqual(left(), [])
      await undelete({ store, ids: [typical] })
      assert.deepEqual(conversations(store), after)
    },
  }
}
