// The reader thread's jobs. All are quick, since the list and the preview wait for them.

export { metDamage } from '../../src/opencode/faults/met-damage.ts'
export { countMessages, list } from './listing.ts'
export { readPage } from './reader/page.ts'
export { standing } from './standing.ts'
export { followStatuses, statuses } from './statuses.ts'
