const fs = process.getBuiltinModule('node:fs')
const nodeModule = process.getBuiltinModule('node:module')
const { dirname, isAbsolute, join } = process.getBuiltinModule('node:path')

const PACKAGE_URL = new URL('../..', import.meta.url).href

/** Lets this thread import the package's TypeScript quickly, wherever the package is installed. */
export function enableTypeScript() {
  if (process.versions.bun) return
  silenceExperimentalWarnings()
  const cache = join(cacheHome(), 'opencode', 'list-sessions', 'code')
  unlessUnwritable(() => fs.mkdirSync(cache, { recursive: true, mode: 0o700 }))
  nodeModule.enableCompileCache(cache)

  // Our own imports name their files exactly, and sparing them Node's look-ups saves a tenth of a start.
  nodeModule.registerHooks({
    resolve(specifier, context, nextResolve) {
      if (!context.parentURL?.startsWith(PACKAGE_URL)) return nextResolve(specifier, context)
      if (specifier.startsWith('node:')) return { url: specifier, format: 'builtin', shortCircuit: true }
      if (!specifier.startsWith('.') || !specifier.endsWith('.ts')) return nextResolve(specifier, context)
      return { url: new URL(specifier, context.parentURL).href, format: 'module-typescript', shortCircuit: true }
    },
  })

  // Node refuses to strip types from files under node_modules.
  if (!PACKAGE_URL.includes('/node_modules/')) return
  nodeModule.registerHooks({
    load(url, context, nextLoad) {
      if (!url.startsWith(PACKAGE_URL) || !url.endsWith('.ts')) return nextLoad(url, context)
      return { format: 'module', shortCircuit: true, source: withoutTypes(new URL(url), cache) }
    },
  })
}

/** The same as in paths.ts, which cannot be imported yet. */
function cacheHome() {
  const { XDG_CACHE_HOME = '', HOME } = process.env
  if (isAbsolute(XDG_CACHE_HOME)) return XDG_CACHE_HOME
  return join(HOME || process.getBuiltinModule('node:os').homedir(), '.cache')
}

/** Node 22 announces SQLite and type stripping on stderr at every start. */
function silenceExperimentalWarnings() {
  const printers = process.listeners('warning')
  process.removeAllListeners('warning')
  process.on('warning', (warning) => {
    if (warning.name !== 'ExperimentalWarning') for (const print of printers) print(warning)
  })
}

/**
 * @param {URL} url
 * @param {string} cache
 */
function withoutTypes(url, cache) {
  const { ino, size, ctimeMs } = fs.statSync(url)
  const cached = join(cache, 'stripped', `${ino}-${size}-${ctimeMs}.js`)
  if (fs.existsSync(cached)) return fs.readFileSync(cached, 'utf8')

  const stripped = nodeModule.stripTypeScriptTypes(fs.readFileSync(url, 'utf8'))
  unlessUnwritable(() => {
    const partial = `${cached}.${process.pid}-${Math.random()}`
    fs.mkdirSync(dirname(cached), { recursive: true, mode: 0o700 })
    fs.writeFileSync(partial, stripped, { mode: 0o600 })
    fs.renameSync(partial, cached)
  })
  return stripped
}

/** @param {() => void} write */
function unlessUnwritable(write) {
  try {
    write()
  } catch {
    // The cache only makes the next start quicker.
  }
}
