import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { offers } from '../../src/setup/offers.ts'
import { home } from '../support/home.ts'
import { copyFixture } from '../support/stores.ts'
import { textOf } from './machines.ts'

test('the timer is enabled, systemd accepts its units, and its command makes a backup', () => {
  const store = copyFixture('v2', join(home(), 'other.db'))
  // The user's own systemd must not be told of a timer in a throwaway home.
  const [bin, orders] = [join(home(), 'bin'), join(home(), 'orders')]
  mkdirSync(bin)
  writeFileSync(join(bin, 'systemctl'), `#!/bin/sh\necho "$*" >> ${orders}\n`, { mode: 0o755 })
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`)
  const folder = join(home(), 'my "100%" $safe place')
  const offer = () => offers(folder, store).find(({ option }) => option === 'backup-timer')!
  expect(offer().present).toBe(false)
  offer().add()
  expect(offer().present).toBe(true)
  vi.unstubAllEnvs()

  const units = join(process.env.XDG_CONFIG_HOME!, 'systemd/user')
  const [service, timer] = ['service', 'timer'].map((kind) => join(units, `opencode-session-backup.${kind}`))
  expect(existsSync(join(units, 'timers.target.wants/opencode-session-backup.timer'))).toBe(true)
  expect(readFileSync(orders, 'utf8')).toBe('--user daemon-reload\n--user start opencode-session-backup.timer\n')
  const env = { ...process.env, XDG_RUNTIME_DIR: home() }
  const { status, stderr } = spawnSync('systemd-analyze', ['--user', 'verify', service, timer], {
    env,
    encoding: 'utf8',
  })
  expect([status, stderr.match(/.*opencode-session.*/g)]).toEqual([0, null])

  const words = /^ExecStart=\/bin\/sh -c (.*)$/m.exec(readFileSync(service, 'utf8'))![1].match(/"(\\.|[^"\\])*"/g)!
  execFileSync('/bin/sh', ['-c', ...words.map((word) => JSON.parse(word).replace(/([%$])\1/g, '$1'))])
  expect(textOf(folder)).toContain('Plain chat')
})
