export { exportSessions } from '../../src/transcript/export.ts'
export { saveTranscripts } from '../../src/transcript/transcript.ts'
