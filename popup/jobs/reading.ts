// The reader thread's jobs. All are quick, since the list and the preview wait for them.
export { readPage } from '../preview/page.ts'
export { countMessages, list } from './listing.ts'
export { standing } from './standing.ts'
