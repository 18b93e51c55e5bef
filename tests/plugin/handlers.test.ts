import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { shellOutputDir, toolOutputDir } from '../../src/opencode/files.ts'
import { inputSchema, TOOL_NAMES, TOOLS } from '../../src/plugin/definitions.ts'
import { readSession } from '../../src/plugin/read-session.ts'
import { getPart } from '../../src/plugin/tools/get-part.ts'
import { inspect } from '../../src/plugin/tools/inspect.ts'
import { listForAgent } from '../../src/plugin/tools/list.ts'
import { readTranscript } from '../../src/plugin/tools/read-transcript.ts'
import { searchForAgent } from '../../src/plugin/tools/search.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { hostWriter } from '../search/writing.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

function setUp() {
  const store = copyFixture('v2')
  return { store, caller: { store, sessionId: idOf(store, 'Plain chat') } }
}

/** Follows a tool's own words on how to go on, checking that each reply gets past the host uncut. */
async function allPages(call) {
  const pages = [(await call({})).text]
  for (;;) {
    const page = pages.at(-1)
    expect(Buffer.byteLength(page)).toBeLessThan(51_200)
    expect(page.split('\n').length).toBeLessThan(2000)
    const [, cursor, offset] = /^For the rest, call again with (?:cursor "(.+)"|offset (\d+))\.$/m.exec(page) ?? []
    if (!cursor && !offset) return pages
    pages.push((await call(cursor ? { cursor } : { offset: Number(offset) })).text)
  }
}

test('all tools are described in under 1,600 tokens, at three characters each', () => {
  const sent = TOOL_NAMES.map((name) => ({
    name: `session_archive_${name}`,
    description: TOOLS[name].description,
    parameters: inputSchema(name),
  }))
  expect(sent).toHaveLength(13)
  expect(JSON.stringify(sent).length / 3).toBeLessThan(1600)
})

test('long replies come in pages that add up to the whole', async () => {
  const { store, caller } = setUp()
  using host = hostWriter(store)
  const ids = Array.from({ length: 300 }, (_, index) => host.session(`ses_n${index}_`, `${'長'.repeat(150)} haystack`))
  const parts = Array.from({ length: 400 }, () => `${host.say(ids[0], { text: `needle ${'語'.repeat(200)}` }).id}#0`)
  const oneLine = '😀x'.repeat(40_000)
  const { id } = host.say(ids[1], { text: oneLine })
  const count = (pages, text) => pages.join().split(text).length - 1

  for (const [call, wanted] of [
    [(more) => listForAgent({ caller, scope: 'all', limit: 1000, ...more }), ids.map((one) => `- ${one}`)],
    [
      (more) => searchForAgent({ caller, query: 'haystack', scope: 'all', limit: 200, ...more }, UNWATCHED),
      ids.map((one) => `- ${one}`),
    ],
    [(more) => searchForAgent({ caller, query: 'needle', session_id: ids[0], limit: 1000, ...more }, UNWATCHED), parts],
    [(more) => inspect({ caller, session_id: ids[0]!, view: 'timeline', ...more }, UNWATCHED), parts],
  ] as const) {
    const pages = await allPages(call)
    expect(pages.length).toBeGreaterThan(1)
    expect(wanted.filter((text) => count(pages, text) !== 1)).toEqual([])
  }
  const pages = await allPages((more) => getPart({ caller, id: `${id}#0`, ...more }))
  expect(pages.map((page) => /^> (.*)$/m.exec(page)![1]).join('')).toBe(oneLine)
})

test('read_transcript offers no cursor for a list of candidates, since its cursor pages a transcript', async () => {
  const { store, caller } = setUp()
  using host = hostWriter(store)
  for (let index = 0; index < 21; index++) host.session(`ses_many${index}`, `Quokka ${index}`)
  const { text } = await readTranscript({ caller, search: 'quokka', scope: 'all' })
  expect(text).toContain('Narrow the search to see the rest.')
  expect(text).not.toContain('cursor')
})

test('moved output is read only from inside the tool-output folder', async () => {
  const { store, caller } = setUp()
  using host = hostWriter(store)
  const { id } = host.say(caller.sessionId, { text: '', output: 'the start' })
  const folder = toolOutputDir()
  mkdirSync(`${folder}-other`, { recursive: true })
  mkdirSync(folder)
  for (const file of [join(folder, 'tool_1'), join(home(), 'private'), `${folder}-other/file`])
    writeFileSync(file, 'the whole output')
  symlinkSync(join(home(), 'private'), join(folder, 'link'))
  const read = (path) => {
    sql(
      store,
      `UPDATE session_message SET data = json_set(data, '$.content[1].state.metadata.outputPath', ?) WHERE id = ?`,
      path,
      id,
    )
    return getPart({ caller, id: `${id}#1`, dereference_output_path: true })
  }

  expect((await read(join(folder, 'tool_1'))).text).toContain('> the whole output')
  expect((await getPart({ caller, id })).text).toMatch(/dereference_output_path true.*the start/s)
  await expect(read(join(folder, 'tool_2'))).rejects.toThrow('is gone')
  for (const path of [
    join(folder, 'link'),
    `${folder}/../../../../private`,
    `${folder}-other/file`,
    join(home(), 'absent'),
  ]) {
    await expect(read(path)).rejects.toThrow('PATH_TRAVERSAL')
  }
  await expect(getPart({ caller, id: `${id}#9` })).rejects.toThrow('No part or message')
})

test("a shell's output is read only from the file that the host names, inside its shell folder", async () => {
  const { store, caller } = setUp()
  using host = hostWriter(store)
  const folder = join(shellOutputDir(), 'project')
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'sh_own.out'), 'the whole output')
  for (const file of [join(folder, 'sh_other.out'), join(home(), 'private')]) writeFileSync(file, 'not for the model')
  symlinkSync(join(home(), 'private'), join(folder, 'sh_link.out'))
  const notice = (file) => `[showing lines 5-9 of 9; full output saved to ${resolve(folder, file)}]`
  const read = async (output, { name = 'shell', truncated = true } = {}) => {
    const { id } = host.say(caller.sessionId, { text: '', output })
    const change = `json_set(data, '$.content[1].name', ?, '$.content[1].state.metadata', json(?))`
    sql(store, `UPDATE session_message SET data = ${change} WHERE id = ?`, name, JSON.stringify({ truncated }), id)
    return (await getPart({ caller, id: `${id}#1`, dereference_output_path: true })).text
  }

  expect(await read(`${notice('sh_other.out')}\n\n${notice('sh_own.out')}`)).toMatch(/> the whole output$/)
  for (const printedOnly of [{ truncated: false }, { name: 'read' }]) {
    expect(await read(notice('sh_other.out'), printedOnly)).toMatch(/sh_other\.out\]$/)
  }
  for (const file of ['sh_link.out', join(home(), 'private')]) {
    await expect(read(notice(file))).rejects.toThrow('PATH_TRAVERSAL')
  }
})

test.each([
  [5, 'read the whole session', 6],
  [30, 'only the 11 of 30 pieces', 12],
])('read_session reads %i pieces and merges them, under its cap', async (pieces, coverage, calls) => {
  const { store, caller } = setUp()
  using host = hostWriter(store)
  const session_id = host.session('ses_long', 'Long')
  for (let piece = 0; piece < pieces; piece++) {
    host.say(session_id, { text: `${'the filler '.repeat(5000)} ${piece === 1 ? 'The wombat is grey.' : ''}` })
  }
  const prompts: string[] = []
  const generate = async ({ prompt }) => `note ${prompts.push(prompt)}`
  const call = {
    sessionId: caller.sessionId,
    options: {},
    generate,
    permit: async () => {},
    announce: async () => false,
  }

  const release = async (reading) => (await reading).text
  const args = { session_id, sub_prompt: 'What colour is the wombat?' }
  expect(await readSession(args, caller, call, release)).toMatch(new RegExp(`${coverage}.*> note ${calls}$`, 's'))
  expect(prompts.filter((prompt) => prompt.includes('The wombat is grey.'))).toHaveLength(1)
  expect(prompts.at(-1)).toMatch(new RegExp(`> note 1\n.*> note ${calls - 1}\n.*Merge`, 's'))
  await expect(readSession(args, caller, { ...call, options: { temperature: 'hot' } }, release)).rejects.toThrow(
    'a number from 0 to 2',
  )
})

test('read_transcript reads around a message or a part, however long its neighbours are', async () => {
  const { store, caller } = setUp()
  using host = hostWriter(store)
  const session = host.session('ses_long', 'Long')
  const say = (text) => host.say(session, { text }).id
  const ids = Array.from({ length: 20 }, (_, index) => say(index === 15 ? 'line\n'.repeat(5000) : `step ${index}.`))
  const steps = async (args) => (await readTranscript({ caller, ...args })).text.match(/(?<=step )\d+/g).map(Number)

  expect(await steps({ around: ids[8] })).toEqual([4, 5, 6, 7, 8, 9, 10, 11, 12])
  expect(await steps({ around: `${ids[8]}#0`, session_id: session, limit: 3 })).toEqual([7, 8, 9])
  expect(await steps({ around: ids[8], limit: 3, cursor: '10' })).toEqual([10, 11, 12])
  expect(await steps({ around: ids[16] })).toEqual([16, 17, 18, 19])
  // A hit in a title has the session's id.
  expect(await steps({ around: session, limit: 2 })).toEqual([0, 1])
  await expect(steps({ around: ids[8], session_id: caller.sessionId })).rejects.toThrow('not in that session')
})
