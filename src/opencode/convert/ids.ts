const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'

/** An id is a prefix and a time, which order it, and then random digits. */
const ID_LENGTH = 30
const RANDOM_LENGTH = 14

/** A new id that sorts beside `id`, and is always the same for the same `seed`. */
export function derivedId(id: string, seed: string, newDigits = RANDOM_LENGTH): string {
  let value = BigInt(`0x${process.getBuiltinModule('node:crypto').hash('sha256', seed)}`)
  let digits = ''
  for (; digits.length < newDigits; value /= 62n) digits = DIGITS.charAt(Number(value % 62n)) + digits
  return id.slice(0, ID_LENGTH - newDigits) + digits
}

/** The id that the migration gives to a message which it adds after `id`. */
export function addedMessageId(id: string): string {
  return derivedId(id, `v1-synthetic:${id}`)
}
