import { expect, test } from 'vitest'
import { generations, runBun, startHost } from './host.ts'
import { startDisplay } from './window.ts'

test('a unit test can start neither OpenCode nor a window', async () => {
  for (const generation of generations) await expect(startHost({ generation })).rejects.toThrow('.slow.test.ts')
  expect(() => runBun(['--version'])).toThrow('.slow.test.ts')
  await expect(startDisplay()).rejects.toThrow('.slow.test.ts')
})
