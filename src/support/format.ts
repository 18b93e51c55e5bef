// Intl is avoided here: its first use loads locale data, which costs a start 10 ms or more.

export const MINUTE = 60_000
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR

export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',')
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB']
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, bytes)) / 3))
  const value = bytes / 1000 ** power
  return `${value.toFixed(power === 0 || value >= 100 ? 0 : 1)} ${units[power]}`
}

export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 4 : 2)}`
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`
  if (milliseconds < MINUTE) return `${(milliseconds / 1000).toFixed(1)} s`
  const whole = (unit: number, within = Infinity): number => Math.floor((milliseconds % within) / unit)
  if (milliseconds < HOUR) return `${whole(MINUTE)} min ${whole(1000, MINUTE)} s`
  if (milliseconds < DAY) return `${whole(HOUR)} h ${whole(MINUTE, HOUR)} min`
  return `${whole(DAY)} d ${whole(HOUR, DAY)} h`
}

const twoDigits = (value: number): string => String(value).padStart(2, '0')
const UNKNOWN_TIME = 'unknown'

/** `2027-01-31`, in local time. */
export function formatDate(time: number): string {
  const date = new Date(time)
  if (Number.isNaN(date.getTime())) return UNKNOWN_TIME
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`
}

/** `2027-01-31 14:05`, in local time. */
export function formatTime(time: number): string {
  const date = new Date(time)
  if (Number.isNaN(date.getTime())) return UNKNOWN_TIME
  return `${formatDate(time)} ${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`
}

/** A UTC time that sorts by name and is valid in any file name. */
export function fileTimestamp(time = Date.now()): string {
  return new Date(time).toISOString().replace(/[:.]/g, '-')
}

/** `5 min ago`; a date once it is over a month old, or in the future. */
export function relativeTime(time: number, now = Date.now()): string {
  const age = now - time
  if (age < -MINUTE || age >= 31 * DAY) return formatDate(time)
  if (age < MINUTE) return 'just now'
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`
  if (age < DAY) return `${Math.floor(age / HOUR)} h ago`
  return `${plural(Math.floor(age / DAY), 'day')} ago`
}
