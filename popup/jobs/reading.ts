// The reader thread's jobs. All are quick, since the list and the preview wait for them.
export { readPage } from '../preview/page.ts'
export { countMessages, list } from './listing.ts'
export { standing } from './standing.ts'

// This thread is ended, never left to finish, so it would not get to save its compiled code.
process.getBuiltinModule('node:module').flushCompileCache()
