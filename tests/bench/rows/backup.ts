// A backup to a folder, against restic on the store's file.
import { globSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import type { Bench } from '../bench.ts'
import { ONCE, timeProcess } from '../measure.ts'
import { faster, type Target } from '../targets.ts'

const CHANGED_SESSIONS = 3

const sizeOf = (folder: string) =>
  globSync(join(folder, '**'))
    .map((path) => statSync(path))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0)

const noLarger =
  (ours: number, theirs: number): Target =>
  () => ({
    target: 'no larger',
    figure: `${(ours / 1e6).toPrecision(3)} MB to ${(theirs / 1e6).toPrecision(3)} MB`,
    met: ours <= theirs,
  })

export function backup(bench: Bench): void {
  const { file, generation } = bench.store
  const [folder, repository] = [join(bench.scratch, 'backup'), join(bench.scratch, 'restic')]
  const env = { ...process.env, RESTIC_REPOSITORY: repository, RESTIC_PASSWORD: 'benchmark' }
  const restic = (args: string[], options = {}) => ({
    name: "restic on the store's file",
    ...timeProcess(['restic', ...args], { env, ...options }),
  })
  restic(['init'], ONCE)

  bench.warm()
  const theirs = restic(['backup', file], ONCE)
  bench.warm()
  const ours = bench.time(['backup', '--to', folder], ONCE)
  const [ourSize, theirSize] = [sizeOf(folder), sizeOf(repository)]
  bench.report('First backup', ours, [faster(2, theirs), noLarger(ourSize, theirSize)])

  const ids = (() => {
    using db = new DatabaseSync(file, { readOnly: true })
    const table = generation === 'v2' ? 'session_v2' : 'session'
    const recent = `SELECT id FROM ${table} WHERE parent_id IS NULL ORDER BY time_updated DESC LIMIT ${CHANGED_SESSIONS}`
    return db
      .prepare(recent)
      .all()
      .map(({ id }) => String(id))
  })()
  const options = {
    runs: 3,
    before() {
      for (const id of ids) bench.write(id)
    },
  }
  const theirsAgain = restic(['backup', file], options)
  const oursAgain = bench.time(['backup', '--to', folder], options)
  const growth = noLarger(sizeOf(folder) - ourSize, sizeOf(repository) - theirSize)
  bench.report('Backup after a few changes', oursAgain, [faster(10, theirsAgain), growth])
  for (const path of [folder, repository]) rmSync(path, { recursive: true })
}
