// The window, the CLI and the tools make 1,000 changes at once, while real OpenCode streams replies.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { generateStore } from '../../bench/generate.ts'
import { home } from '../../support/home.ts'
import { startHost, waitFor } from '../../support/host.ts'
import { dialects } from '../../support/host-dialects.ts'
import { sessionRow, sessionTable, sql } from '../../support/stores.ts'
import { openWindow, startDisplay } from '../../support/window.ts'
import { command, forEachGeneration } from '../scenario.ts'
import { hostEnvironment, STREAMED_REPLY, whileStreaming, withoutHostAccess } from '../streaming.ts'

const CHANGES = { window: 100, cli: 100, tools: 800 }
const CALLS_PER_TURN = 20

const isArchived = (store, id) => sessionRow(store, id).time_archived !== null

async function changeInWindow(window, store, id, count) {
  await window.press('ctrl+f')
  await window.type(id.slice(-8))
  await window.find(/^1 working$/)
  await window.click(id)
  for (let done = 0; done < count; done += 2) {
    await window.press('ctrl+e')
    await window.find('1 archived')
    assert.ok(isArchived(store, id))
    await window.press('ctrl+z')
    await waitFor('the window to undo', () => !isArchived(store, id))
    await window.find(/^1 working$/)
  }
}

async function changeByCli(host, ids, count, random) {
  for (let done = 0; done < count; ) {
    const id = random.pick(ids)
    const env = random.pick([host.env, withoutHostAccess(host)])
    const round = [['archive'], ['restore'], ['rename', `Round ${done}`], ['delete', '--yes'], ['undelete']]
    for (const [name, ...rest] of round) {
      assert.deepEqual((await command([name, id, ...rest], env)).ids, [id])
      done++
    }
  }
}

async function changeByTools(host, ids, count) {
  for (let done = 0; done < count; ) {
    const caller = await host.createSession({ title: 'Tidying' })
    for (const tool of ['archive', 'unarchive']) {
      await host.prompt(caller, tool)
      assert.deepEqual(
        ids.filter((id) => isArchived(host.store, id)),
        tool === 'archive' ? ids : [],
      )
      done += ids.length
    }
  }
}

export default forEachGeneration('busy-host', async (generation, random) => {
  const shape = { sessions: 80, projects: 1, messages: 8, toolOutputBytes: 1000 }
  const { file, projects } = generateStore(join(home(), 'seed.db'), generation, shape)
  sql(file, `UPDATE ${sessionTable(file)} SET time_archived = NULL`)
  const [forWindow, ...others] = sql(file, `SELECT id FROM ${sessionTable(file)} WHERE parent_id IS NULL`).map(
    ({ id }) => id,
  )
  const forTools = others.splice(0, CALLS_PER_TURN)

  const env = hostEnvironment()
  const { directory } = projects[0]
  await using host = await startHost({ generation, plugin: true, service: true, store: file, directory, env })
  host.model.otherwise(({ last, messages }) => {
    if (messages.at(-1)!.role === 'tool') return 'Done.'
    if (!last.endsWith('archive')) return STREAMED_REPLY
    const tool = last.endsWith('unarchive') ? 'unarchive' : 'archive'
    return {
      toolCalls: forTools.map((id) => dialects[generation].toolCall('session_archive', tool, { session_ids: [id] })),
    }
  })
  await using display = await startDisplay()
  await using window = await openWindow(display, ['--db', host.store], host.env)

  const figures = await whileStreaming(host, ['programs', 'tools'], () =>
    Promise.all([
      changeInWindow(window, host.store, forWindow, CHANGES.window),
      changeByCli(host, others, CHANGES.cli, random),
      changeByTools(host, forTools, CHANGES.tools),
    ]),
  )
  return `${CHANGES.window} changes by the window, ${CHANGES.cli} by the CLI, ${CHANGES.tools} by the tools; ${figures}`
})
