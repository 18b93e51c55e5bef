// Opens the real window in this process, uses it, and prints how long each step took to reach the screen.
import { setTimeout as sleep } from 'node:timers/promises'
import { enableTypeScript } from '../../src/support/typescript.mjs'
import { median, peakMb } from '../bench/measure.ts'

const [db, longest, ...queries] = process.argv.slice(2) as [string, string, ...string[]]
const PATIENCE = 20_000
const MANY_PREVIEWS = 300

enableTypeScript()
const { start } = await import('../../popup/start.ts')
const { nextFrame } = await import('../../popup/widgets/toolkit/gtk.ts')

// The longest gap between the ticks of a 1 ms timer, from the first frame on, and what was being done.
const stall = { ms: 0, during: '' }
let doing = 'start'
function watchForStalls() {
  let last = performance.now()
  setInterval(() => {
    const ms = performance.now() - last
    if (ms > stall.ms) Object.assign(stall, { ms, during: doing })
    last = performance.now()
  }, 1)
}

const app = (await start({ db, current: undefined, demo: false }, watchForStalls))!
const { state, commands } = app
const select = (index: number) => state.select(index)

/** Times a step until it is drawn. `done` is for one that takes a trip to a worker thread. */
async function time(step: () => unknown, done = () => true, pause = 200) {
  await sleep(pause)
  const begun = performance.now()
  void step()
  while (!done()) {
    if (performance.now() - begun > PATIENCE) {
      console.error(`Gave up waiting during ${doing}`)
      process.exit(1)
    }
    await sleep(1)
  }
  await nextFrame(app.shell.window)
  return performance.now() - begun
}

async function timeEach<Input>(work: string, inputs: Input[], timeOne: (input: Input) => Promise<number>) {
  doing = work
  const times: number[] = []
  for (const input of inputs) times.push(await timeOne(input))
  return { ms: median(times), worst: Math.max(...times) }
}

function timePreview(index: number, pause?: number) {
  const before = app.reader.firstRow
  return time(
    () => select(index),
    () => ![before, undefined].includes(app.reader.firstRow),
    pause,
  )
}

function timeChange(command: 'archive' | 'restore', id: string) {
  const index = state.now.entries.findIndex(({ item }) => item.id === id)
  const wanted = command === 'archive' ? 'archived' : 'working'
  select(index)
  return time(
    () => commands.run(command),
    // Any read of the list makes its rows anew, so only the session's place tells that the change is shown.
    () => state.now.items.find((item) => item.id === id)!.place === wanted,
  )
}

const upTo = (count: number) => Array.from({ length: count }, (_, index) => index)
// A session in which nothing was said has no row to wait for.
while (!state.now.complete) await sleep(1)
const used = state.now.entries.flatMap(({ item }, index) => (item.updated > item.created ? index : []))

await timeEach('previews', upTo(MANY_PREVIEWS), (run) => timePreview(used[(run + 1) % used.length], 20))

const longestAt = state.now.entries.findIndex(({ item }) => item.id === longest)
const preview = await timeEach('the longest preview', upTo(5), async () => {
  select(longestAt === 0 ? 1 : 0)
  await sleep(200)
  return timePreview(longestAt)
})

const typed = state.now.items.at(-1)!.label
const instant = {
  Filter: await timeEach('filtering', [1, 2, 3, 4, 5, 6, 3, 1, 0], (length) =>
    time(() => state.search(typed.slice(0, length))),
  ),
  Sort: await timeEach('sorting', ['name', 'created', 'updated', 'name', 'updated'] as const, (sort) =>
    time(() => state.setSort(sort)),
  ),
  'Select a row': await timeEach('selecting', [1, 2, 3, 20, 21, 400, 401], (index) => time(() => select(index))),
}

const search = await timeEach('searching', queries, (query) =>
  time(
    () => state.search(query),
    () => state.now.found.status !== undefined || !state.now.found.searching,
  ),
)
state.clearFilters()

const { id } = state.now.items.find(
  (item) => item.place === 'working' && !state.now.storeInfo.protections.has(item.id),
)!
const archive = await timeEach('archiving', upTo(6), (run) => timeChange(run % 2 ? 'restore' : 'archive', id))

doing = 'reports'
await commands.run('database')
await commands.run('stats')
const textSize = await timeEach('changing the text size', upTo(6), (run) =>
  time(() => commands.run(run % 2 ? 'smallerText' : 'largerText'), undefined, 500),
)

console.log(JSON.stringify({ instant, preview, search, archive, textSize, stall, mostMb: peakMb() }))
await app.quit()
