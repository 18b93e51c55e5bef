// The reader thread's jobs. All are quick, since the list and the preview wait for them.

export { metDamage } from '../../src/opencode/faults/met-damage.ts'
export { countMessages, list } from './listing.ts'
export { readPage } from './reader/page.ts'
export { followStatuses, statuses } from './statuses.ts'
export { storeInfo } from './store-info.ts'
