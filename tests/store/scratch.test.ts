import { readdirSync, statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { internals } from '../../src/opencode/internals.ts'
import { ScratchStore } from '../../src/opencode/rows/scratch.ts'

const message = (seq, more = {}) => ({
  table: 'session_message',
  row: { id: `msg_${seq}`, session_id: 'ses_a', type: 'user', seq, data: `{"text":"${'x'.repeat(50_000)}"}`, ...more },
})

const namelessFiles = () =>
  readdirSync('/proc/self/fd')
    .map((descriptor) => statSync(`/proc/self/fd/${descriptor}`, { throwIfNoEntry: false }))
    .filter((stats) => stats?.isFile() && stats.nlink === 0 && stats.size > 10e6)

test('what does not fit in a little memory goes to a private file with no name', () => {
  const scratch = new ScratchStore('v2', 'somewhere')
  scratch.write(Array.from({ length: 400 }, (_, seq) => message(seq)))
  expect(scratch.asStore().reader.messageCount('ses_a')).toBe(400)
  expect(namelessFiles().map((stats) => stats!.mode & 0o777)).toEqual([0o600])
  scratch.close()
  expect(namelessFiles()).toEqual([])
})

test('it keeps unknown columns, no credentials, and nothing of a write that failed', () => {
  const scratch = new ScratchStore('v2', 'somewhere')
  function* failing() {
    yield message(1, { later: 'lost' })
    throw new Error('cut short')
  }
  expect(() => scratch.write(failing())).toThrow('cut short')
  scratch.write([message(2, { later: 'kept' }), { table: 'credential', row: { id: 'a', value: 'secret' } }])
  const { db, schema } = internals(scratch.asStore())
  expect(db.column('SELECT later FROM session_message')).toEqual(['kept'])
  expect(schema.has('credential')).toBe(false)
  scratch.close()
})
