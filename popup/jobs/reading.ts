// The reader thread's jobs. Each is quick or takes turns, since the list and the reader wait for them.

export { metDamage } from '../../src/opencode/faults/met-damage.ts'
export { countMessages, list } from './listing.ts'
export { changedFiles, readDiffs } from './reader/changes.ts'
export { messageText, readPage } from './reader/page.ts'
export { describeSession, estimate, summarise } from './reader/summary.ts'
export { findInSession, listPrompts } from './reader/survey.ts'
export { followStatuses, statuses } from './statuses.ts'
export { storeInfo } from './store-info.ts'
