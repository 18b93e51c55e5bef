import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { move } from '../../src/changes/move.ts'
import { undo } from '../../src/changes/undo.ts'
import { destinationAt } from '../../src/opencode/projects/repository.ts'
import { withStore } from '../../src/opencode/store.ts'
import { undoPath } from '../../src/support/paths.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, makeRepository, startHost } from '../support/host.ts'
import { copyFixture, dumpTables, idOf, KINDS, sessionRow, sessionTable, sql } from '../support/stores.ts'

function folder(...path) {
  mkdirSync(join(home(), ...path), { recursive: true })
  return join(home(), ...path)
}

describe.each(KINDS)('in a %s store', (kind) => {
  test('a move takes sub-agents along, can be shown first, and is undone exactly', () => {
    const store = copyFixture(kind)
    const [parent, child] = [idOf(store, 'Delegate'), idOf(store, 'Survey the repo')]
    const to = makeRepository(folder('new place'))
    const before = dumpTables(store)
    expect(cliJson('move', parent, '--to', to, '--dry-run').map(({ session }) => session.id)).toEqual([parent, child])
    expect(cli('move', parent, '--to', to, '--current', child).stderr).toContain('Cannot move')
    expect(cli('move', parent, '--to', join(to, 'absent')).stderr).toContain('There is no folder')
    expect(dumpTables(store)).toEqual(before)

    expect(cliJson('move', parent, '--to', `${to}/`).summary).toBe(
      'Moved "Delegate a survey" and 1 sub-agent to ~/new place.',
    )
    expect(sessionRow(store, child)).toMatchObject({ directory: to, path: '' })
    expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
    expect(cliJson('--missing').map(({ id }) => id)).not.toContain(parent)
    expect(cli('--missing').stdout).toContain('[folder missing] Plain chat')

    cliJson('undo')
    expect(dumpTables(store)).toEqual(before)
  })

  /** A store whose "Plain chat" is in a repository that has then been renamed from `old` to `renamed`. */
  function withRenamedRepository() {
    const store = copyFixture(kind)
    const [old, renamed] = [makeRepository(folder('old')), join(home(), 'renamed')]
    const id = idOf(store, 'Plain chat')
    cliJson('move', id, '--to', old)
    renameSync(old, renamed)
    const worktree = () =>
      sql(store, 'SELECT worktree FROM project WHERE id = ?', sessionRow(store, id).project_id)[0].worktree
    return { store, id, old, renamed, worktree }
  }

  test('a project follows its renamed folder, and goes back with an undo', () => {
    const { store, id, old, renamed } = withRenamedRepository()
    const before = dumpTables(store)
    cliJson('move', '--from', old, '--to', renamed)
    expect(cli('--limit', '100').stdout).toMatch(new RegExp(`${id}.* renamed`))
    cliJson('undo')
    expect(dumpTables(store)).toEqual(before)
  })

  test('a project stays in its new folder while another session is there', async () => {
    const { store, id, renamed, worktree } = withRenamedRepository()
    const { changeId } = await move({ store, ids: [id], to: renamed })
    await move({ store, ids: [idOf(store, 'Reverted')], to: renamed })
    await undo({ store, changeId })
    expect(worktree()).toBe(renamed)
  })

  test('a second checkout does not take over a project whose folder exists', () => {
    const { id, old, renamed, worktree } = withRenamedRepository()
    cpSync(renamed, old, { recursive: true })
    cliJson('move', id, '--to', renamed)
    expect(worktree()).toBe(old)
  })

  test('an undo keeps a project that another session is in, or can be put back in', async () => {
    const store = copyFixture(kind)
    const [first, second] = [idOf(store, 'Plain chat'), idOf(store, 'Reverted')]
    const to = makeRepository(folder('shared'))
    const { changeId } = await move({ store, ids: [first], to })
    await move({ store, ids: [second], to })
    await move({ store, ids: [second], to: folder('elsewhere') })
    await undo({ store, changeId })
    await undo({ store })
    expect(sessionRow(store, second).directory).toBe(to)
    expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
  })

  test('a move that fails leaves no project behind', () => {
    const store = copyFixture(kind)
    const refusal = `BEFORE UPDATE ON ${sessionTable(store)} BEGIN SELECT RAISE(ABORT, 'refused'); END`
    sql(store, `CREATE TRIGGER refuse ${refusal}`)
    const before = dumpTables(store)
    expect(cli('move', idOf(store, 'Plain chat'), '--to', makeRepository(folder('new'))).stderr).toContain('refused')
    expect(dumpTables(store)).toEqual(before)
  })

  test('erasing a moved session leaves nothing of its folder in the undo file', () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Plain chat')
    cliJson('move', id, '--to', makeRepository(folder('secretplace')))
    cliJson('delete', id, '--permanent', '--yes')
    expect(readFileSync(undoPath(store), 'latin1')).not.toContain('secretplace')
  })

  test('a move is undone from an undo file that has no record of projects', () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Plain chat')
    const before = sessionRow(store, id)
    cliJson('move', id, '--to', makeRepository(folder('new')))
    sql(undoPath(store), 'DELETE FROM change_project')
    cliJson('undo')
    expect(sessionRow(store, id)).toEqual(before)
  })

  test('an undo that was killed after its last write still names its session', () => {
    const store = copyFixture(kind)
    cliJson('move', idOf(store, 'Plain chat'), '--to', folder('new'))
    const { summary } = cliJson('undo')
    sql(undoPath(store), `UPDATE change SET state = 'undoing'`)
    expect(cliJson('undo').summary).toBe(summary)
  })

  test('--from keeps subfolders, and spares folders that only start alike', () => {
    const store = copyFixture(kind)
    const places = { 'Plain chat': '/gone/app/src', Reverted: '/gone/app/dropped', Cache: '/gone/app2' }
    for (const [title, directory] of Object.entries(places)) {
      sql(store, `UPDATE ${sessionTable(store)} SET directory = ? WHERE id = ?`, directory, idOf(store, title))
    }
    const to = makeRepository(folder('app'))
    folder('app/src')

    cliJson('move', '--from', '/gone/app/', '--to', to)
    expect(Object.keys(places).map((title) => sessionRow(store, idOf(store, title)))).toMatchObject([
      { directory: join(to, 'src'), path: 'src' },
      { directory: to },
      { directory: '/gone/app2' },
    ])
    expect(cli('move', '--from', '/gone/app', '--to', to).stderr).toContain('No session is in or under')
  })
})

describe.each(generations)('with real OpenCode %s', (generation) => {
  test.each(['running', 'stopped'])(
    'sessions of a renamed folder come back and continue, moved while it is %s',
    async (state) => {
      const start = (directory) => startHost({ generation, directory, service: true, env: { HOME: home() } })
      const [old, renamed] = [makeRepository(folder('code/old')), join(home(), 'code/renamed')]
      await using first = await start(old)
      const id = await first.createSession({ title: 'Work' })
      await first.prompt(id, 'Remember the word pelican.')
      await first.stop()
      renameSync(old, renamed)

      expect(cliJson('move')).toEqual([{ directory: old, sessions: 1, suggestion: renamed }])
      expect(cli('move', id).stderr).toContain('is now in ~/code/renamed')
      if (state === 'stopped') cliJson('move', '--from', old, '--to', renamed)
      await using host = await start(renamed)
      if (state === 'running') {
        expect(await host.list()).toEqual([])
        const events = await host.events()
        const age = () =>
          cliJson('clean', '--older-than', '0min', '--archive', '--dry-run').sessions.map(({ lastUsed, updated }) => [
            lastUsed,
            updated,
          ])
        const before = age()
        expect(cliJson('move', '--from', old, '--to', renamed).notes).toEqual([])
        expect(age()).toEqual(before)
        await expect
          .poll(() => events.map(({ type }) => type))
          .toContain(generation === 'v2' ? 'session.moved' : 'session.updated')
      }

      expect(await host.list()).toMatchObject([{ id }])
      expect(sql(host.store, `SELECT worktree FROM project WHERE vcs = 'git'`)).toEqual([{ worktree: renamed }])
      expect(host.model.requests).toEqual([])
      await host.prompt(id, 'Which word?')
      expect(host.model.requests.at(-1)!.text).toContain('Remember the word pelican.')
      expect(host.model.requests.at(-1)!.text).toContain(renamed)
      cliJson('undo')
      expect(sessionRow(host.store, id)!.directory).toBe(old)
    },
  )

  test('a folder gets the project and path that the host gives it', async () => {
    await using host = await startHost({ generation, env: { HOME: home() } })
    const withRemote = (name, url) => {
      execFileSync('git', ['-C', makeRepository(folder(name)), 'remote', 'add', 'origin', url])
      return folder(name, 'deep/inside')
    }
    const linkedCheckout = () => {
      const [main, linked] = [withRemote('main', 'https://example.com/a/d'), join(home(), 'linked')]
      execFileSync('git', ['-C', main, 'worktree', 'add', '--quiet', '--detach', linked])
      return linked
    }
    const folders = [
      linkedCheckout(),
      folder('plain'),
      makeRepository(folder('local')),
      withRemote('ssh', 'git@Example.com:a/b.git'),
      withRemote('web', 'https://example.com/a/c.git/'),
    ]
    for (const directory of folders) {
      const { projectId, path, worktree } = await withStore(host.store, (store) => destinationAt(store, directory))
      const row = sessionRow(host.store, await host.createSession({ directory }))!
      expect([row.project_id, row.path ?? '']).toEqual([projectId, path])
      expect(sql(host.store, 'SELECT worktree FROM project WHERE id = ?', projectId)).toEqual([{ worktree }])
    }
  })
})
