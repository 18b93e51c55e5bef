/** A failure whose message is written for the user: one sentence with the cause and the fix. */
export class UserError extends Error {
  override name = 'UserError'
}

/** A request that is malformed, as opposed to refused or failed. */
export class UsageError extends UserError {
  override name = 'UsageError'
}

export class Cancelled extends UserError {
  override name = 'Cancelled'

  constructor(message = 'Cancelled.') {
    super(message)
  }
}

const SQLITE_CODES = {
  generic: 1,
  busy: 5,
  locked: 6,
  readOnly: 8,
  io: 10,
  corrupt: 11,
  full: 13,
  cannotOpen: 14,
  notADatabase: 26,
}
export type SqliteFault = keyof typeof SQLITE_CODES

function property(error: unknown, name: string): unknown {
  return error instanceof Error ? Reflect.get(error, name) : undefined
}

/** The system's code for a failed call, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  const code = property(error, 'code')
  return typeof code === 'string' ? code : undefined
}

/** Node calls it `errcode` and Bun `errno`. Its low byte is the primary code. */
const resultCode = (error: unknown): unknown =>
  property(error, property(error, 'name') === 'SQLiteError' ? 'errno' : 'errcode')

/** A file that is open for reading has a journal to roll back. */
const READONLY_ROLLBACK = 776

export function isSqliteFault(error: unknown, ...faults: SqliteFault[]): boolean {
  const code = resultCode(error)
  return typeof code === 'number' && faults.some((fault) => SQLITE_CODES[fault] === (code & 0xff))
}

/** Any failure as one sentence for the user. `file` names what was being worked on, if the error does not. */
export function describeError(error: unknown, file?: string): string {
  if (error instanceof UserError) return error.message
  const named = property(error, 'path')
  const path = typeof named === 'string' ? named : (file ?? 'the database')
  const code = errorCode(error)

  if (isSqliteFault(error, 'busy', 'locked')) {
    return `Another program has ${path} locked; wait for it to finish, or close it, and try again.`
  }
  if (isSqliteFault(error, 'full') || code === 'ENOSPC' || code === 'EDQUOT') {
    return `The disk is full, so ${path} could not be written; free some space and try again.`
  }
  if (resultCode(error) === READONLY_ROLLBACK) {
    return `A program was stopped while it wrote to ${path}; open it with OpenCode once, which sets that right.`
  }
  if (isSqliteFault(error, 'readOnly') || code === 'EROFS') {
    return `Cannot write: ${path} or its folder is read-only; make it writable and try again.`
  }
  if (isSqliteFault(error, 'notADatabase')) {
    return `${path} is not a SQLite database; point --db or OPENCODE_DB at OpenCode's store.`
  }
  if (isSqliteFault(error, 'corrupt')) {
    return `${path} is damaged; if it is OpenCode's store, opencode-session repair salvages it.`
  }
  if (isSqliteFault(error, 'cannotOpen') || code === 'EACCES' || code === 'EPERM') {
    return `Cannot open ${path}; check that you have permission to use it and its folder.`
  }
  if (isSqliteFault(error, 'io')) {
    return `The disk failed to read or write ${path}; check its free space and health, and try again.`
  }
  if (code === 'ENOTDIR' || code === 'EEXIST')
    return `Cannot use ${path}: a file is in the way; move it or choose another place.`
  return error instanceof Error ? error.message : String(error)
}

/** Puts a file's name into a low-level failure, where the caller further up would no longer know it. */
export function blame(error: unknown, file: string): unknown {
  if (error instanceof Error && !(error instanceof UserError) && !('path' in error))
    Object.assign(error, { path: file })
  return error
}

export function isBlamedOn(error: unknown, file: string): boolean {
  return property(error, 'path') === file
}
