import { rmSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { clean } from '../../src/changes/clean.ts'
import { deleteSessions, emptyTrash } from '../../src/changes/delete.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { undo } from '../../src/changes/undo.ts'
import { dropBackups } from '../../src/maintenance/reclaim/old-files.ts'
import { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { listStranded } from '../../src/maintenance/recovery/stranded.ts'
import { withStore } from '../../src/opencode/store.ts'
import { listOldFiles } from '../../src/state/snapshots.ts'
import { listTrash } from '../../src/state/trash.ts'
import { UserError } from '../../src/support/errors.ts'
import { undoPath } from '../../src/support/paths.ts'
import { fileSize } from '../../src/support/private-files.ts'
import { backUp, hostDelete, say } from '../support/history.ts'
import { copyFixture, KINDS, sessionTable, sql } from '../support/stores.ts'

/** Every message that the test adds has one of these, by which it is followed with none of the product's code. */
const MARK = /mark-\d+-/g

function marksIn(file, where = '1', prefix = '') {
  if (fileSize(file) === 0) return []
  const tables = sql(
    file,
    `SELECT name FROM sqlite_schema WHERE name IN (?, ?) AND sql LIKE '%data%'`,
    `${prefix}part`,
    `${prefix}session_message`,
  )
  const rows = tables.flatMap(({ name }) =>
    sql(file, `SELECT data FROM "${name}" WHERE ${where} AND instr(data, 'mark-')`),
  )
  return rows.flatMap(({ data }) => data.match(MARK))
}

const inTrash = (store, where?) => marksIn(undoPath(store), where, 'copy:')
const kept = (store) =>
  new Set([...marksIn(store), ...inTrash(store), ...listOldFiles(store).flatMap(({ path }) => marksIn(path))])
const trashed = (store) => withStore(store, listTrash)

/** What happens outside the product. Whatever that loses is not ours to keep. */
const OUTSIDE = {
  say: (world, id) => id && say(world.store, id, `mark-${world.said++}-`),
  hostDelete: (world, id) => id && hostDelete(world.store, id),
  backUp: (world) => world.backups.push(backUp(world.store)),
  restoreBackup: (world, _, pick) => pick(world.backups)?.(),
}

/** Each gives the marks that the user was shown and agreed to lose. */
const OURS = {
  delete: ({ store }, id) => id && deleteSessions({ store, ids: [id] }).then(() => []),
  clean: ({ store }) => clean({ store, action: 'delete', before: Date.parse('2041-01-01') }).then(() => []),
  async deletePermanently({ store }, id) {
    if (!id) return []
    const shown = marksIn(store, `session_id = '${id}'`)
    await deleteSessions({ store, ids: [id], permanent: true })
    return shown
  },
  async eraseFromTrash({ store }, _, pick) {
    const all = await trashed(store)
    const shown = all.filter(({ id }) => id === pick(all).id)
    const marks = shown.flatMap(({ id }) => inTrash(store, `session_id = '${id}'`))
    await emptyTrash({ store, shown })
    return marks
  },
  undelete: async ({ store }, _, pick) =>
    undelete({ store, ids: [pick(await trashed(store))?.id ?? 'none'] }).then(() => []),
  undo: ({ store }) => undo({ store }).then(() => []),
  recover: ({ store }, _, pick) => recover({ store, all: true, from: pick(listOldFiles(store))?.path }).then(() => []),
  reclaim({ store }) {
    sql(store, 'CREATE TABLE filler AS SELECT zeroblob(20000)')
    sql(store, 'DROP TABLE filler')
    return reclaim({ store, v1Tables: true }).then(() => [])
  },
  dropBackups: ({ store }) => dropBackups({ store }).then(() => []),
}

async function getEverythingBack(store) {
  for (const id of new Set((await trashed(store)).map((entry) => entry.id))) await undelete({ store, ids: [id] })
  for (const from of [...listOldFiles(store).map(({ path }) => path), store]) {
    const { sessions } = await listStranded({ store, from })
    if (sessions.length > 0) await recover({ store, from, ids: sessions.map(({ id }) => id) })
  }
}

const names = [
  ...Object.keys(OURS),
  ...Object.keys(OUTSIDE),
  'say',
  'say',
  'delete',
  'restoreBackup',
  'reclaim',
  'dropBackups',
]
const steps = fc.array(fc.record({ name: fc.constantFrom(...names), choice: fc.nat(5) }), {
  minLength: 14,
  maxLength: 24,
})

test.each(KINDS)(
  'no last copy goes unseen from a %s store, and every copy can be got back',
  async (kind) => {
    process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
    const succeeded = new Set()
    const property = fc.asyncProperty(steps, async (sequence) => {
      rmSync(join(process.env.XDG_DATA_HOME!, 'opencode'), { recursive: true, force: true })
      const store = copyFixture(kind)
      // Few sessions, so that the steps keep meeting.
      const others = `SELECT id FROM ${sessionTable(store)} WHERE title NOT IN ('Plain chat', 'Reverted') AND parent_id IS NULL`
      await deleteSessions({ store, ids: sql(store, others).map(({ id }) => id), permanent: true })
      const world = { store, said: 0, erased: new Set(), backups: [backUp(store)] }

      for (const { name, choice } of sequence) {
        const pick = (items) => items[choice % items.length]
        const id = pick(sql(store, `SELECT id FROM ${sessionTable(store)} ORDER BY id`))?.id
        if (name in OUTSIDE) {
          OUTSIDE[name](world, id, pick)
          continue
        }
        const before = kept(store)
        let shown = []
        try {
          shown = (await OURS[name](world, id, pick)) ?? []
          succeeded.add(name)
        } catch (error) {
          if (!(error instanceof UserError)) throw error
        }
        for (const mark of shown) world.erased.add(mark)
        expect(before.difference(kept(store)).difference(world.erased), name).toEqual(new Set())
      }

      const everything = kept(store)
      await getEverythingBack(store)
      const visible = marksIn(store, `session_id IN (SELECT id FROM ${sessionTable(store)})`)
      expect(everything.difference(new Set(visible))).toEqual(new Set())
      await dropBackups({ store })
    })
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 20270102),
      numRuns: Number(process.env.RUNS ?? 15),
      endOnFailure: true,
    })
    expect(succeeded).toEqual(new Set(Object.keys(OURS)))
  },
  180_000,
)
