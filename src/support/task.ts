export interface Progress {
  label: string
  done: number
  total: number
}

/** What long work is handed so that any door can watch it and stop it. */
export interface Task {
  /** Reports how far the work is, and throws `Cancelled` once it should stop. Cheap enough to call per row. */
  progress(label: string, done: number, total: number): void
  /** Hands over a partial result while the work goes on. */
  emit(value: unknown): void
}

export const UNWATCHED: Task = { progress() {}, emit() {} }

const REPORT_INTERVAL_MS = 80

/** Thins out progress reports. Work that ends within one interval reports nothing. */
export function throttled(report: (progress: Progress) => void): Task['progress'] {
  let last = Date.now()
  return (label, done, total) => {
    const now = Date.now()
    if (now - last < REPORT_INTERVAL_MS) return
    last = now
    report({ label, done, total })
  }
}
