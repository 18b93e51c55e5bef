// What the plugin runs on its worker thread.
export { archive, restore } from '../changes/archive.ts'
export { sessionReport } from './session-report.ts'
export { listForAgent } from './tools/list.ts'
export { readTranscript } from './tools/read-transcript.ts'
export { reach } from './tools/scope.ts'
