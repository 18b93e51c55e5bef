/** Work for another thread that takes 600 ms, with the watchdog on or off. */
export function dawdle(_store, isWatched, tick) {
  tick(isWatched)
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600)
  tick()
  return 'done'
}
