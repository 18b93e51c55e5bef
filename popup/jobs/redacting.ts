export { planRedact, redact } from '../../src/maintenance/redact/redact.ts'
export { listSecrets } from '../../src/secrets/list.ts'
