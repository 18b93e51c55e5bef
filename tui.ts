import { setupTui } from './src/tui/setup.ts'

export default { id: 'opencode-list-sessions-plugin', setup: setupTui }
