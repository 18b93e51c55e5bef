import { existsSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { locateStore } from '../../src/opencode/locate.ts'
import { REPO } from '../support/home.ts'
import { run, spawnTied, stopGroup } from '../support/host-process.ts'
import { copyFixture } from '../support/stores.ts'
import { startDisplay } from '../support/window.ts'

const START = ['start', '--no-update-notifier']
const npmStart = () => run('npm', START, { cwd: REPO })

test("with no display, npm start prints the user's sessions", async () => {
  copyFixture('v1')
  const { code, stdout, stderr } = await npmStart()
  expect(stdout).toContain('Plain chat')
  expect(stderr).not.toContain('demo')
  expect(code).toBe(0)
})

test('with no store, it shows a demo and says so, and makes no store for OpenCode', async () => {
  const { stdout, stderr } = await npmStart()
  expect(stdout).toContain('Stop charging twice on webhook retries')
  expect(stderr).toContain('demo store of made-up sessions')
  expect(existsSync(locateStore())).toBe(false)
})

test('a named store that is missing is an error, not a demo', async () => {
  process.env.OPENCODE_DB = 'gone.db'
  expect(await npmStart()).toMatchObject({ code: 1, stderr: expect.stringContaining('gone.db') })
})

test('with a display, it opens the window', async () => {
  await using display = await startDisplay()
  const npm = spawnTied('npm', START, { cwd: REPO, env: { ...process.env, ...display.env } })
  onTestFinished(() => stopGroup(npm, 'SIGTERM'))
  await expect.poll(display.windows, { timeout: 45_000 }).toEqual([expect.stringContaining('OpenCode Sessions')])
})
