/** A line that is more common than this pairs up only beside others, which keeps the time near linear. */
const MOST_REPEATS = 50

interface Pair {
  old: number
  now: number
  previous: Pair | undefined
}

/** Where each value stands. */
export function positionsOf(values: readonly string[]): Map<string, number[]> {
  return Map.groupBy(values.keys(), (index) => values[index] ?? '')
}

/** A longest common subsequence, by the method of Hunt and Szymanski. */
export function commonLines(before: readonly string[], after: readonly string[]): Pair[] {
  const positions = positionsOf(before)
  const ends: Pair[] = []
  for (const [now, line] of after.entries()) {
    const places = positions.get(line) ?? []
    for (const old of places.length > MOST_REPEATS ? [] : places.toReversed()) {
      let [low, high] = [0, ends.length]
      while (low < high) {
        const middle = (low + high) >> 1
        if ((ends[middle]?.old ?? 0) < old) low = middle + 1
        else high = middle
      }
      if (ends[low]?.old !== old) ends[low] = { old, now, previous: ends[low - 1] }
    }
  }
  const pairs: Pair[] = []
  for (let pair = ends.at(-1); pair; pair = pair.previous) pairs.push(pair)
  return pairs.reverse()
}

/** Every line of both texts, after a space, `-` or `+`. */
export function diffLines(before: readonly string[], after: readonly string[]): string[] {
  const lines: string[] = []
  let [old, now] = [0, 0]
  for (const next of [...commonLines(before, after), { old: before.length, now: after.length }]) {
    let [oldEnd, nowEnd] = [next.old, next.now]
    for (; old < oldEnd && now < nowEnd && before[old] === after[now]; old++) lines.push(` ${after[now++]}`)
    for (; old < oldEnd && now < nowEnd && before[oldEnd - 1] === after[nowEnd - 1]; oldEnd--) nowEnd--
    while (old < oldEnd) lines.push(`-${before[old++]}`)
    while (now < nowEnd) lines.push(`+${after[now++]}`)
    while (now <= next.now && now < after.length) lines.push(` ${after[now++]}`)
    old = next.old + 1
  }
  return lines
}
