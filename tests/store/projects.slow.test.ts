import { execFileSync } from 'node:child_process'
import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'
import { copyFixture } from '../support/stores.ts'

const at = (path) => join(home(), path)
const git = (...args) => execFileSync('git', args, { stdio: 'pipe' })
const titles = (sessions) => sessions.map(({ label }) => label.replace('needle ', '')).sort()

/** What list, search and clean take for a folder, which must be the same. */
function inProject(path) {
  const project = ['--project', at(path)]
  const listed = titles(cliJson(...project))
  expect(titles(cliJson('-s', 'needle', ...project).groups.map(({ session }) => session))).toEqual(listed)
  expect(titles(cliJson('clean', ...project, '--delete', '--dry-run').sessions)).toEqual(listed)
  return listed
}

test.each(generations)(
  'on OpenCode %s a project is one clone with its worktrees, or one folder',
  async (generation) => {
    const directory = makeRepository(at('a'))
    git('clone', directory, at('b'))
    git('clone', directory, at('a/nested'))
    git('-C', directory, 'worktree', 'add', '--detach', at('a-tree'))
    git('-C', at('b'), 'worktree', 'add', '--detach', at('b-tree'))
    for (const path of ['a/src', 'b/src', 'notes']) mkdirSync(at(path))
    symlinkSync(at('b'), at('link'))
    await using host = await startHost({ generation, directory, plugin: true, env: { HOME: home() } })
    const ids = {}
    for (const path of ['a', 'a/src', 'a-tree', 'a/nested', 'b', 'b/src', 'b-tree', 'notes', '.'])
      ids[path] = await host.createSession({ title: `needle ${path}`, directory: at(path) })
    const [a, b] = ['a', 'b'].map((clone) => [clone, `${clone}-tree`, `${clone}/src`])

    for (const path of ['a', 'a/src']) expect(inProject(path)).toEqual(a)
    for (const path of ['b-tree', 'link']) expect(inProject(path)).toEqual(b)
    expect(inProject('.')).toEqual(['.'])
    const seenByAgent = await host.callTool(ids.a, 'list_sessions')
    expect(
      Object.keys(ids)
        .filter((path) => seenByAgent.includes(ids[path]))
        .sort(),
    ).toEqual(a)
    await host.stop()

    renameSync(at('b'), at('moved'))
    rmSync(at('a/src'), { recursive: true })
    expect(inProject('b')).toEqual(['b', 'b/src'])
    expect(inProject('a')).toEqual(a)
    expect(inProject('a/src')).toEqual(['a/src'])
  },
)

test.each([[[]], [['-s', 'chat']], [['clean', '--delete', '--yes']]])(
  '%j refuses a mistyped or empty --project',
  (command) => {
    copyFixture('v2')
    const refusal = (project) => cli(...command, '--project', project)
    expect(refusal('/tmp/demo/alhpa')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('There is no folder'),
    })
    expect(refusal('').status).toBe(2)
  },
)
