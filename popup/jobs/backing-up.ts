// The jobs of the thread that backs up, syncs and repairs.
import { readRecord } from '../../src/state/backup/record.ts'

export { backUp, planBackup } from '../../src/maintenance/backup/backup.ts'
export { planPrune, prune } from '../../src/maintenance/backup/prune.ts'
export { verifyBackup } from '../../src/maintenance/backup/verify.ts'
export { planRepair } from '../../src/maintenance/repair/plan.ts'
export { repair } from '../../src/maintenance/repair/repair.ts'
export { planSync, sync } from '../../src/maintenance/sync/sync.ts'

/** The folder of the store's latest backup or sync, through whichever door. */
export function lastFolder({ store }: { store: string }): string | undefined {
  return Object.entries(readRecord(store).folders).sort(([, a], [, b]) => b - a)[0]?.[0]
}
