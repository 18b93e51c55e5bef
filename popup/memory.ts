// V8's settings for a program that stays open. They hold for every thread.

function setFlag(flag: string): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(flag)
}

/** Call it after the first frame: with any other flags, V8 rejects the code that Node ships ready compiled. */
export function keepMemoryLow(): void {
  // Left alone, V8 lets a busy thread's garbage reach 200 MB, and does not see what a discarded widget holds.
  setFlag('--optimize-for-size')
  // Its best compiler takes 6 MB, and makes the list and the preview no quicker.
  setFlag('--no-turbofan')
}

/** Reports and indexing are long enough to gain from that compiler. */
export function favourLongWork(): void {
  setFlag('--turbofan')
}
