/** The mark after the role of a message that the model does not have: one that still waits, or one that was undone. */
export function standing(queued: boolean, reverted: boolean): string {
  if (queued) return ' (queued)'
  return reverted ? ' (reverted)' : ''
}
