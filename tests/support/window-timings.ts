// Opens the real window in this process, uses it, and prints how long each step took to reach the screen.
import { setTimeout as sleep } from 'node:timers/promises'
import { enableTypeScript } from '../../src/support/typescript.mjs'
import { median } from '../bench/measure.ts'

const [db, longest, ...queries] = process.argv.slice(2) as [string, string, ...string[]]

enableTypeScript()
const { start } = await import('../../popup/start.ts')
const { nextFrame } = await import('../../popup/toolkit/gtk.ts')

// The longest gap between the ticks of a 1 ms timer, from the first frame on.
let stall = 0
function watchForStalls() {
  let last = performance.now()
  setInterval(() => {
    stall = Math.max(stall, performance.now() - last)
    last = performance.now()
  }, 1)
}

const app = (await start({ db: db, current: undefined, demo: false }, watchForStalls))!

async function untilDrawn(steps: (() => unknown)[]) {
  const times: number[] = []
  for (const step of steps) {
    await sleep(200)
    const begun = performance.now()
    step()
    await nextFrame(app.shell.window)
    times.push(performance.now() - begun)
  }
  return median(times)
}

const typed = app.catalog.sessions.at(-1)!.label.slice(0, 6)
const prefixes = [1, 2, 3, 4, 5, 6, 3, 1, 0].map((length) => typed.slice(0, length))
const timings = {
  Filter: await untilDrawn(prefixes.map((text) => () => app.header.search.setText(text))),
  Sort: await untilDrawn(
    (['name', 'created', 'updated', 'name', 'updated'] as const).map((sort) => () => app.setSort(sort)),
  ),
  'Select a row': await untilDrawn(
    [1, 2, 3, 20, 21, 400, 401].map((index) => () => app.list.select((selection) => selection.only(index))),
  ),
}

/** Until something that takes a trip to a worker thread is there. */
async function until(step: () => unknown, done: () => boolean) {
  await sleep(200)
  const begun = performance.now()
  step()
  while (!done()) {
    if (performance.now() - begun > 20_000) {
      console.error(`Gave up waiting after ${step}`)
      process.exit(1)
    }
    await sleep(1)
  }
  return performance.now() - begun
}

const { previewHolder } = app.panes
const conversation = () => previewHolder.getFirstChild()?.getLastChild()?.getFirstChild()
const previews: number[] = []
for (let run = 0; run < 5; run++) {
  await sleep(200)
  const before = conversation()
  const index = app.list.entries.findIndex(({ item }) => item.id === longest)
  previews.push(
    await until(
      () => app.list.select((selection) => selection.only(index)),
      () => conversation() !== before,
    ),
  )
  app.list.select((selection) => selection.only(index === 0 ? 1 : 0))
}

const searches: number[] = []
for (const query of queries) {
  searches.push(
    await until(
      () => app.header.search.setText(query),
      () => app.list.searchStatus !== undefined || !app.list.searching,
    ),
  )
}

const rows = app.catalog.sessions.length
console.log(JSON.stringify({ rows, timings, stall, preview: median(previews), search: median(searches) }))
await app.quit()
