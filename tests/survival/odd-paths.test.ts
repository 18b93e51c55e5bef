import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { addFreePages } from '../reclaim/litter.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf } from '../support/stores.ts'
import { cliHere, cliOutputs, faults, readingCommands, toolOutputs } from './doors.ts'

const ODD_NAME = `it's my "café"?mode=ro&x#1 %20 [日本]*$HOME`

test('every command and tool works in a home, and on a store, with an odd name', async () => {
  const outer = home()
  for (const [name, value] of Object.entries(process.env))
    if (value?.startsWith(outer)) process.env[name] = join(outer, ODD_NAME, value.slice(outer.length))
  const store = copyFixture('v2', join(home(), `${ODD_NAME}.db`))
  const source = copyFixture('v1', join(home(), `old ${ODD_NAME}.db`))
  const [id, caller] = [idOf(store, 'Fix the'), idOf(store, 'Plain chat')]
  process.env.OPENCODE_DB = store
  addFreePages(store, 5_000_000)

  const outputs = []
  const changes = [
    ['reclaim', '--yes', '--drop-backup'],
    ['recover', '--all', '--from', source],
    ['move', id, '--to', home()],
    ['delete', id, '--yes'],
    ['undelete', id],
    ['backup'],
    ['transcript', id],
  ]
  for (const args of changes) outputs.push(await cliHere(...args))
  outputs.push(...(await cliOutputs(store, readingCommands(id, 'Helo', join(home(), 'out')))))
  outputs.push(...(await toolOutputs(caller, id, [], 'Helo')))

  expect(faults(outputs, /unreadable|cannot (open|use|write)|could not|had to be scanned/i)).toEqual([])
  expect(readdirSync(outer), 'no path was cut at ? or #').toEqual([ODD_NAME])
})
