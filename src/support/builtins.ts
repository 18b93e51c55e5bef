// An `import` of a built-in module evaluates every lazy export it has (streams, promises, web crypto),
// which costs each start several milliseconds. Code on the start-up path takes them from here instead.

export const fs = process.getBuiltinModule('node:fs')
export const util = process.getBuiltinModule('node:util')
