// The part of `npm run lint` that checks the architecture: imports run one way, and only one folder knows OpenCode's tables.
import { globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { HOST_TABLES } from '../src/opencode/catalogue.ts'

/** A folder may import only from the lines above its own. */
const LAYERS = [
  ['src/support'],
  ['src/sqlite', 'src/model'],
  ['src/opencode'],
  ['src/state', 'src/cache'],
  ['src/secrets'],
  ['src/transcript'],
  ['src/search'],
  ['src/changes'],
  ['src/maintenance'],
  ['src/reports', 'src/setup'],
  ['src/plugin', 'src/tui', 'src/cli', 'popup'],
]
const DOORS = LAYERS.at(-1) ?? []
/** Those whose subfolders must not form a circle either. */
const ORDERED_INSIDE = ['src/search', 'src/changes', 'src/maintenance', 'src/reports']
/** The window's folders, each of which may import only those before it. Only the widgets load GTK. */
const WINDOW_LAYERS = ['popup/jobs', 'popup/state', 'popup/widgets', 'popup/actions', 'popup']
/** What the plugin cannot reach. All else must load from a bare checkout. */
const MAY_USE_LIBRARIES = ['src/cli', 'popup']

const IMPORT = /(?:^(?:import|export)\b[^;'`=(]*?from |^import |\bimport\()'([^']+)'/gm
const anyOf = (names: readonly string[]): string => `(?:${names.join('|')})`
/** A table with an everyday name, such as `message`, is told from the word by the SQL before it. */
const TABLE = new RegExp(
  `\\b${anyOf(HOST_TABLES.filter((name) => name.includes('_')))}\\b|\\b(?:FROM|JOIN|INTO|UPDATE) (?:main\\.)?["\`]?${anyOf(HOST_TABLES)}\\b`,
)

const layerOf = (file: string): string => LAYERS.flat().find((folder) => file.startsWith(`${folder}/`)) ?? dirname(file)
const rankOf = (layer: string): number => LAYERS.findIndex((line) => line.includes(layer))

function windowFault(file: string, target: string): string | undefined {
  const placeOf = (path: string): number => WINDOW_LAYERS.findIndex((folder) => path.startsWith(`${folder}/`))
  const [from, to] = [placeOf(file), placeOf(target)]
  return to > from ? `${WINDOW_LAYERS[from]} may not import ${WINDOW_LAYERS[to]}` : undefined
}

function importFault(file: string, target: string): string | undefined {
  const [from, to] = [layerOf(file), layerOf(target)]
  if (from === 'popup' && to === 'popup') return windowFault(file, target)
  if (from === to) return undefined
  if (/^src\/opencode\/(internals|adapter|v\d+\/.*)\.ts$/.test(target)) return `only ${to} may look inside a store`
  if (rankOf(to) >= rankOf(from)) return `${from} may not import ${to}`
  if (to === 'src/sqlite' && DOORS.includes(from)) return 'doors hold no SQL'
  return undefined
}

/** One circle in the graph, if it has any. */
function findCircle(edges: Map<string, Set<string>>): string[] | undefined {
  const done = new Set<string>()
  const visit = (node: string, path: string[]): string[] | undefined => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node]
    if (done.has(node)) return undefined
    done.add(node)
    return [...(edges.get(node) ?? [])]
      .values()
      .map((next) => visit(next, [...path, node]))
      .find(Boolean)
  }
  return edges
    .keys()
    .map((node) => visit(node, []))
    .find(Boolean)
}

const faults: string[] = []
const folders = new Map<string, Set<string>>()
for (const file of globSync('{src,popup}/**/*.{ts,mjs}')) {
  const source = readFileSync(file, 'utf8')
  const layer = layerOf(file)
  if (rankOf(layer) < 0) faults.push(`${file}: its folder has no place in LAYERS`)
  const table = layer === 'src/opencode' ? null : TABLE.exec(source)
  if (table) faults.push(`${file}: "${table[0]}" names a table of OpenCode's outside src/opencode`)

  for (const [, specifier = ''] of source.matchAll(IMPORT)) {
    if (!specifier.startsWith('.')) {
      if (!specifier.startsWith('node:') && !MAY_USE_LIBRARIES.includes(layer))
        faults.push(`${file}: the plugin loads from a bare checkout, so it cannot import ${specifier}`)
      continue
    }
    const target = join(dirname(file), specifier)
    const fault = importFault(file, target)
    if (fault) faults.push(`${file}: ${fault} (${specifier})`)
    if (ORDERED_INSIDE.includes(layer) && dirname(target) !== dirname(file))
      folders.set(dirname(file), (folders.get(dirname(file)) ?? new Set<string>()).add(dirname(target)))
  }
}
const circle = findCircle(folders)
if (circle) faults.push(`These folders import each other in a circle: ${circle.join(' → ')}`)

for (const fault of faults) console.error(fault)
process.exitCode = faults.length > 0 ? 1 : 0
