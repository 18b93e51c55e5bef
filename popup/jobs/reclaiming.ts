export { dropBackups } from '../../src/maintenance/reclaim/old-files.ts'
export { planReclaim } from '../../src/maintenance/reclaim/plan.ts'
export { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
