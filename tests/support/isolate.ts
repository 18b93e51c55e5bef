import { rmSync } from 'node:fs'
import { afterAll, beforeEach } from 'vitest'
import { enterThrowawayHome } from './home.ts'

const remove = (folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })

// One home for the file's own set-up, and a new one for each test.
const homes = [enterThrowawayHome()]
beforeEach(() => {
  homes.push(enterThrowawayHome())
})
afterAll(() => homes.forEach(remove))
