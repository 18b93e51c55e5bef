import { enableTypeScript } from './typescript.mjs'

enableTypeScript()
await import('./background-jobs.ts')
