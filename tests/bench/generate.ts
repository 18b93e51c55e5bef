// Seeded stores on OpenCode's real schemas.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Generation } from '../support/host-process.ts'
import { makeRepository, projectId } from '../support/host-project.ts'
import type { Project } from './generate/drafts.ts'
import { HISTORY_START, History, type Landmarks, type Shape } from './generate/history.ts'
import { Random } from './generate/random.ts'
import { StoreWriter } from './generate/writer.ts'

export type { Shape } from './generate/history.ts'
export { vocabulary } from './generate/prose.ts'

/** `small` is for trying the benchmark out: its figures mean nothing. */
export const SIZES = ['small', '2GB', '20GB'] as const
export type Size = (typeof SIZES)[number]

export interface GeneratedStore extends Landmarks {
  file: string
  generation: Generation
  seed: number
  shape: Shape
  /** Real git repositories beside the file, busiest first, so that OpenCode can be started in them. */
  projects: Project[]
}

/** Raise this with any change to what is generated, so that kept stores are made again. */
const REVISION = 2

const PROJECT_NAMES = 'storefront billing-api mobile infra docs design-system crawler dotfiles ml auth cli game'.split(
  ' ',
)

const small: Shape = { sessions: 50, subagentShare: 0.6, projects: 3, messages: 20, toolOutputBytes: 3000 }

function benchmarkShape(generation: Generation, size: Size): Shape {
  if (size === 'small') return { ...small, giant: { messages: 300, toolOutputBytes: 3000 } }
  return {
    sessions: size === '2GB' ? 5000 : 50_000,
    subagentShare: 0.75,
    projects: 12,
    messages: 30,
    // The event log of 1.x repeats every part, so less tool output fills a file of the same size.
    toolOutputBytes: generation === 'v2' ? 12_700 : 2200,
    giant: { messages: 9000, toolOutputBytes: generation === 'v2' ? 12_700 : 12_000 },
    tree: { sessions: 600, depth: 40 },
  }
}

/** Writes a new store. What `shape` leaves out is as in a store of 50 sessions. */
export function generateStore(file: string, generation: Generation, shape: Partial<Shape> = {}, seed = 1) {
  const whole = { ...small, ...shape }
  const projects = PROJECT_NAMES.slice(0, whole.projects).map((name) => makeProject(dirname(file), name))
  const writer = new StoreWriter(file, generation, new Random(~seed))
  for (const project of projects) writer.addProject(project, HISTORY_START)
  const landmarks = new History(writer, whole, seed).write(projects)
  writer.close()
  return { file, generation, seed, shape: whole, projects, ...landmarks } satisfies GeneratedStore
}

/** A benchmark store in `folder`. One that an earlier run left there is used again. */
export function benchmarkStore(folder: string, generation: Generation, size: Size, seed = 1): GeneratedStore {
  const file = join(folder, `${generation}-${size}-seed-${seed}.db`)
  const record = `${file}.json`
  const shape = benchmarkShape(generation, size)
  const recipe = JSON.stringify([REVISION, file, shape])
  if (existsSync(record) && existsSync(file)) {
    const kept = JSON.parse(readFileSync(record, 'utf8'))
    if (kept.recipe === recipe) return kept.store
  }

  // The record is written last, so a run that was cut short counts for nothing.
  for (const stale of [record, file, `${file}-wal`, `${file}-shm`]) rmSync(stale, { force: true })
  const store = generateStore(file, generation, shape, seed)
  // Otherwise the first write to be timed would wait for the whole store to reach the disk.
  execFileSync('sync', [file])
  writeFileSync(record, JSON.stringify({ recipe, store }, null, 2))
  return store
}

function makeProject(folder: string, name: string): Project {
  const directory = makeRepository(join(folder, 'projects', name), name)
  return { id: projectId(directory), directory }
}
