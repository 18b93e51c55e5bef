import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { exportSessions } from '../../src/transcript/export.ts'
import { saveTranscripts } from '../../src/transcript/transcript.ts'
import { home, REPO } from '../support/home.ts'
import { runBun } from '../support/host.ts'
import { copyFixture, idOf } from '../support/stores.ts'
import { downloads, namesIn, read } from './helpers.ts'

test("OpenCode's own runtime writes the same files as Node", async () => {
  const store = copyFixture('v2')
  const request = { store, ids: [idOf(store, 'Скриншот'), idOf(store, 'Delegate')] }
  const script = join(home(), 'save.ts')
  writeFileSync(
    script,
    `import { exportSessions } from '${REPO}/src/transcript/export.ts'
     import { saveTranscripts } from '${REPO}/src/transcript/transcript.ts'
     for (const save of [exportSessions, saveTranscripts]) await save(${JSON.stringify(request)})`,
  )
  expect(await runBun([script], { env: process.env })).toMatchObject({ code: 0, stderr: '' })

  const out = join(home(), 'node')
  for (const save of [exportSessions, saveTranscripts]) {
    for (const { path } of (await save({ ...request, out })).files) {
      expect(read(path.replace(out, downloads()))).toBe(read(path))
    }
  }
  expect(namesIn(downloads())).toEqual(namesIn(out))
})
