import { existsSync, utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { age, copyFixture, idOf, sessionRow, sql } from '../support/stores.ts'
import { listedIds, open, openFixture, openRow, writeInHome } from './setup.ts'

test('a tag is added, shown, filtered by and undone', async () => {
  const { db, window } = await openFixture('v2')
  const id = idOf(db, 'Plain chat')
  await openRow(window, id)
  await window.press('ctrl+t')
  await window.find('This changes nothing yet.')
  await window.type('Work urgent')
  await window.find('This adds #work #urgent.')
  await window.click('Save tags')
  await window.find('#work')
  await window.press('ctrl+t')
  await window.find('This changes nothing yet.')
  await window.type('more')
  await window.find('This adds #more.')
  await window.click('Cancel')
  await window.press('ctrl+f')
  await window.press('ctrl+a')
  await window.type('tag:work')
  await expect.poll(() => listedIds(window)).toEqual([id])
  await window.click('Undo')
  await expect.poll(() => listedIds(window)).toEqual([])
})

test('untitled sessions are named, and trivial sessions and sub-agents are cleaned, each after a preview', async () => {
  const db = copyFixture('v2')
  age(db, 200)
  const [untitled, parent, child] = ['Plain chat', 'Delegate', 'Survey the repo'].map((title) => idOf(db, title))
  sql(db, 'UPDATE session_v2 SET title = NULL WHERE id = ?', untitled)
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.choose('Main menu', 'Name untitled sessions…')
  await window.find(/^This gives a title to \d+ sessions?:$/)
  expect(sessionRow(db, untitled).title).toBeNull()
  await window.click('Name them')
  await window.find(/^Gave a title to/)
  expect(sessionRow(db, untitled).title).not.toBeNull()

  await window.press('ctrl+k')
  await window.click(/^Came to nothing/)
  await window.find(/^This archives [1-3] sessions?:$/)
  await window.click(/^Came to nothing/)
  await window.click('Trash only their sub-agents')
  await window.find('This moves to the trash 1 sub-agent:')
  await window.click('Clean up')
  await window.find(/^Moved .* to the trash/)
  expect([sessionRow(db, child), sessionRow(db, parent).id]).toEqual([undefined, parent])
})

test('Reclaim lists the dead files, and clears only those', async () => {
  const plant = (name) => {
    const file = writeInHome(`.local/share/opencode/tool-output/${name}`, 'output')
    utimesSync(file, 1e9, 1e9)
    return file
  }
  const shown = plant('tool_gone')
  const { window } = await openFixture('v2')
  await window.press('ctrl+shift+k')
  await window.find('tool-output/tool_gone')
  const unseen = plant('tool_unseen')
  await window.click('Reclaim')
  await window.find(/^Cleared 6 B of dead files/)
  expect([shown, unseen].map(existsSync)).toEqual([false, true])
})
