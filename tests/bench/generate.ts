// Seeded stores on OpenCode's real schemas. Run this file to make the benchmark stores: generate.ts [NAME...]
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { dirname, join } from 'node:path'
import type { Generation } from '../support/host-process.ts'
import { makeRepository, projectId } from '../support/host-project.ts'
import type { Project } from './generate/drafts.ts'
import { HISTORY_START, History, type Landmarks, type Shape } from './generate/history.ts'
import { Random } from './generate/random.ts'
import { StoreWriter } from './generate/writer.ts'

export type { Shape } from './generate/history.ts'
export { vocabulary } from './generate/prose.ts'

export type Size = 'small' | 'large' | 'many'
export type StoreName = `${Generation}-${Size}`

export interface GeneratedStore extends Landmarks {
  file: string
  generation: Generation
  seed: number
  shape: Shape
  /** Real git repositories beside the file, busiest first, so that OpenCode can be started in them. */
  projects: Project[]
}

/** Raise this with any change to what is generated, so that cached stores are made again. */
const REVISION = 2

const PROJECT_NAMES = 'storefront billing-api mobile infra docs design-system crawler dotfiles ml auth cli game'.split(
  ' ',
)

const small: Shape = { sessions: 50, subagentShare: 0.6, projects: 3, messages: 20, toolOutputBytes: 3000 }
const large = { sessions: 5000, subagentShare: 0.75, projects: 12, messages: 30, tree: { sessions: 600, depth: 40 } }
const many = { sessions: 50_000, subagentShare: 0.8, projects: 12, tree: { sessions: 7377, depth: 40 } }

// The event log of 1.x repeats every part, so half the tool output fills a file of the same size.
export const SHAPES: Record<StoreName, Shape> = {
  'v2-small': small,
  'v2-large': { ...large, toolOutputBytes: 12_700, giant: { messages: 9000, toolOutputBytes: 12_700 } },
  'v2-many': { ...many, messages: 6, toolOutputBytes: 2500 },
  'v1-small': small,
  'v1-large': { ...large, toolOutputBytes: 2200, giant: { messages: 9000, toolOutputBytes: 12_000 } },
  'v1-many': { ...many, messages: 4, toolOutputBytes: 800 },
}

export const STORE_NAMES = Object.keys(SHAPES) as StoreName[]

/** Writes a new store. What `shape` leaves out is as in the small benchmark store. */
export function generateStore(file: string, generation: Generation, shape: Partial<Shape> = {}, seed = 1) {
  const whole = { ...small, ...shape }
  const projects = PROJECT_NAMES.slice(0, whole.projects).map((name) => makeProject(dirname(file), name))
  const writer = new StoreWriter(file, generation, new Random(~seed))
  for (const project of projects) writer.addProject(project, HISTORY_START)
  const landmarks = new History(writer, whole, seed).write(projects)
  writer.close()
  return { file, generation, seed, shape: whole, projects, ...landmarks } satisfies GeneratedStore
}

/** A benchmark store, made on first use and kept in the temp folder. It is shared: copy it before writing. */
export function benchmarkStore(name: StoreName, seed = 1): GeneratedStore {
  const file = join(tmpdir(), `opencode-session-bench-${userInfo().uid}`, `seed-${seed}`, `${name}.db`)
  const record = `${file}.json`
  const recipe = JSON.stringify([REVISION, SHAPES[name]])
  if (existsSync(record) && existsSync(file)) {
    const cached = JSON.parse(readFileSync(record, 'utf8'))
    if (cached.recipe === recipe) return cached.store
  }

  // The record is written last, so a run that was cut short counts for nothing.
  for (const stale of [record, file, `${file}-wal`, `${file}-shm`]) rmSync(stale, { force: true })
  console.error(`Generating ${file}`)
  const store = generateStore(file, name.slice(0, 2) as Generation, SHAPES[name], seed)
  writeFileSync(record, JSON.stringify({ recipe, store }, null, 2))
  return store
}

function makeProject(folder: string, name: string): Project {
  const directory = makeRepository(join(folder, 'projects', name), name)
  return { id: projectId(directory), directory }
}

if (import.meta.main) {
  const names = process.argv.slice(2) as StoreName[]
  for (const name of names.length > 0 ? names : STORE_NAMES) {
    const { file } = benchmarkStore(name)
    console.log(`${file}  ${Math.round(statSync(file).size / 1e6)} MB`)
  }
}
