import { needsOpenCode, OLDEST } from './src/opencode/releases.ts'
import { serveV1 } from './src/plugin/v1.ts'
import { setupV2 } from './src/plugin/v2.ts'

export default { id: 'opencode-list-sessions-plugin', setup: setupV2, server: serveV1 }

/**
 * Early releases of OpenCode 1 call every export as a function, in the order of their names, and report the first
 * error. This name sorts before `default`. Later releases use only the default export.
 */
export function checkRelease(): never {
  throw new Error(needsOpenCode(OLDEST.v1, 'an earlier release'))
}
