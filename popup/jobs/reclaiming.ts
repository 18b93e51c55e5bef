export { dropBackups } from '../../src/changes/reclaim/backups.ts'
export { planReclaim } from '../../src/changes/reclaim/plan.ts'
export { reclaim } from '../../src/changes/reclaim/reclaim.ts'
