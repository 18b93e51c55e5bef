import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'

const CART = `export function total(items) {
  const sum = items.reduce((sum, item) => sum + item.price, 0)
  return sum
}
`
const TAX = '  const tax = computeTax(sum, "standard", region)'

describe.each(generations)('blame in OpenCode %s', { timeout: 180_000 }, (generation) => {
  const isV1 = generation === 'v1'
  const route = (id) => `${isV1 ? '' : '/api'}/session/${id}`
  const start = (options = {}) => startHost({ generation, env: { HOME: home() }, ...options })
  /** OpenCode 2 takes a path relative to the session's folder too. */
  const call = (name, path, input = {}) => ({ name, input: { [isV1 ? 'filePath' : 'path']: path, ...input } })
  const edit = (path, oldString, newString) => [call('read', path), call('edit', path, { oldString, newString })]

  async function work(host, prompt, calls, directory?) {
    const id = await host.createSession({ title: prompt, directory })
    host.model.queue(...calls.map((one) => ({ toolCalls: [one] })), 'Done.')
    await host.prompt(id, prompt)
    return id
  }
  const changers = (target) => cliJson('blame', target).changes.map(({ session }) => session.id)
  const lineOf = (file, text) =>
    `${file}:${
      readFileSync(file, 'utf8')
        .split('\n')
        .findIndex((line) => line.includes(text)) + 1
    }`

  test('names the writer of each line, after a person has moved and reformatted them', async () => {
    await using host = await start({ plugin: true })
    const file = join(host.directory, 'src/cart.js')
    const writer = await work(host, 'Add a cart', [call('write', isV1 ? file : 'src/cart.js', { content: CART })])
    const editor = await work(host, 'Add tax', edit(file, '  return sum\n', `${TAX}\n  return sum + tax\n`))
    await work(host, 'Only look, and fail to edit', edit(file, 'not in the file', 'anything'))
    const reformatted = readFileSync(file, 'utf8').replace(
      TAX,
      "  const tax = computeTax(\n    sum,\n    'standard',\n    region,\n  );",
    )
    writeFileSync(
      file,
      `// Typed by a person.\nimport { computeTax } from './tax.js'\n${reformatted.replaceAll('  ', '\t')}`,
    )

    expect(changers(file)).toEqual([editor, writer])
    expect(changers(lineOf(file, 'reduce'))).toEqual([writer])
    expect(changers(lineOf(file, 'standard'))).toEqual([editor])
    expect(cliJson('blame', `${file}:1-99`)).toMatchObject({
      unattributed: [[1, 2]],
      changes: [
        {
          session: { id: editor },
          prompt: 'Add tax',
          lines: [[5, 10]],
          diff: expect.stringContaining('return sum + tax'),
        },
        {
          session: { id: writer },
          prompt: 'Add a cart',
          lines: [
            [3, 4],
            [11, 11],
          ],
        },
      ],
    })
    expect(cli('blame', `${file}:2`).stdout).toMatch(/^No session wrote line 2 of /)

    const me = await host.createSession({ title: 'Caller' })
    const reply = await host.callTool(me, 'blame', { path: 'src/cart.js:7' })
    expect(reply).toMatch(new RegExp(`${editor}.*wrote line 7.*> \\[prompt\\] Add tax.*> \\+ *const tax`, 's'))
    expect(reply).not.toContain(writer)
    const around = await host.callTool(me, 'read_transcript', { around: /edit (\S+)/.exec(reply)[1] })
    expect(around).toMatch(/> Add tax.*> - *return sum\n.*> Done\./s)
  })

  test('a write over a file takes only the lines that are new', async () => {
    await using host = await start()
    const file = join(host.directory, 'cart.js')
    writeFileSync(file, CART)
    const id = await work(host, 'Rewrite', [
      call('read', file),
      call('write', file, { content: `${CART}export const empty = []\n` }),
    ])
    expect(cliJson('blame', `${file}:1-5`)).toMatchObject({ unattributed: [[1, 4]], changes: [{ session: { id } }] })
  })

  test('a sub-agent is named, a fork only once its source is gone, and a reverted turn is marked', async () => {
    await using host = await start()
    const file = join(host.directory, 'cart.js')
    const task = { description: 'Cart', prompt: 'Write the cart', [isV1 ? 'subagent_type' : 'agent']: 'general' }
    const parent = await work(host, 'Delegate', [
      { name: isV1 ? 'task' : 'subagent', input: task },
      call('write', file, { content: CART }),
    ])
    expect(cliJson('blame', `${file}:2`).changes).toMatchObject([
      { session: { parentId: parent }, prompt: expect.stringContaining('Write the cart') },
    ])

    const source = await work(host, 'Add tax', edit(file, '  return sum', `${TAX}\n  return sum`))
    const forked = await host.api('POST', `${route(source)}/fork`, {})
    expect(changers(`${file}:3`)).toEqual([source])
    expect(changers(file)).toHaveLength(2)

    const undone = await work(host, 'Use another rate', edit(file, 'standard', 'reduced'))
    expect(changers(`${file}:3`)).toEqual([undone])
    await host.api('POST', `${route(undone)}/revert${isV1 ? '' : '/stage'}`, {
      messageID: (await host.messages(undone))[0].id,
    })
    expect(readFileSync(file, 'utf8')).toContain(TAX)
    expect(changers(`${file}:3`)).toEqual([source])
    expect(cliJson('blame', file).changes[0]).toMatchObject({ session: { id: undone }, reverted: true })

    await host.api('DELETE', route(source))
    expect(cliJson('blame', `${file}:3`).changes).toMatchObject([
      { session: { id: (forked.data ?? forked).id }, copied: true },
    ])
  })

  test('patches count, and a file that one renamed keeps its history', async () => {
    await using host = await start({ config: { model: 'mock/gpt-5-demo' } })
    const patch = (text) => [
      { name: isV1 ? 'apply_patch' : 'patch', input: { patchText: `*** Begin Patch\n${text}\n*** End Patch` } },
    ]
    const added = CART.trimEnd().replace(/^/gm, '+')
    const writer = await work(
      host,
      'Add',
      patch(`*** Add File: other.js\n+// Another file.\n*** Add File: cart.js\n${added}`),
    )
    const mover = await work(
      host,
      'Move',
      patch(`*** Update File: cart.js\n*** Move to: src/basket.js\n@@\n+${TAX}\n   return sum`),
    )
    const file = join(host.directory, 'src/basket.js')
    expect(changers(file)).toEqual([mover, writer])
    expect(changers(lineOf(file, 'reduce'))).toEqual([writer])
    expect(changers(lineOf(file, 'tax'))).toEqual([mover])
  })

  test('a worktree and a moved folder count, and namesakes do not', async () => {
    await using host = await start()
    const [tree, moved] = [join(home(), 'tree'), join(home(), 'moved')]
    const git = (...args) => execFileSync('git', ['-C', host.directory, ...args], { stdio: 'pipe' })
    git('worktree', 'add', '--detach', tree)
    const write = (directory, name) =>
      work(host, 'Write', [call('write', join(directory, name), { content: CART })], directory)
    const inMain = await write(host.directory, 'cart.js')
    const inTree = await write(tree, 'cart.js')
    mkdirSync(join(host.directory, 'docs'))
    await write(host.directory, 'docs/cart.js')
    await write(makeRepository(join(home(), 'other')), 'cart.js')
    await host.stop()

    expect(changers(join(host.directory, 'cart.js'))).toEqual([inTree, inMain])
    expect(changers(join(tree, 'cart.js'))).toEqual([inTree, inMain])
    git('worktree', 'remove', '--force', tree)
    renameSync(host.directory, moved)
    expect(changers(join(moved, 'cart.js'))).toEqual([inTree, inMain])
    expect(cli('move', '--from', host.directory, '--to', moved)).toMatchObject({ status: 0 })
    expect(changers(join(moved, 'cart.js'))).toEqual([inTree, inMain])
  })
})
