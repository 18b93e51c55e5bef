import { Redactions } from '../redaction/redactor.ts'
import type { Store } from '../store.ts'

/** The earlier copies of a store, from which a repair takes what is lost. */
export interface Copies {
  /** Those that may have a session's rows or, for an empty id, other rows. They are good until the next call. */
  of(sessionId: string): readonly Store[]
  /** A copy may be from before a redaction, so these apply to all that is taken from it. */
  redactions: Redactions
}

export const NO_COPIES: Copies = { of: () => [], redactions: new Redactions([]) }
