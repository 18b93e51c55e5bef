import { serveV1 } from './src/plugin/v1.ts'
import { setupV2 } from './src/plugin/v2.ts'

export default { id: 'opencode-list-sessions-plugin', setup: setupV2, server: serveV1 }
