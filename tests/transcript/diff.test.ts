import { describe, expect, test } from 'vitest'
import { fileChanges, unifiedDiff } from '../../src/model/diff.ts'
import { diffLines } from '../../src/support/line-diff.ts'
import { Random } from '../bench/generate/random.ts'
import { cli, cliJson } from '../support/cli.ts'
import { copyFixture, idOf, KINDS } from '../support/stores.ts'

const diffOf = (name, input, options?) =>
  unifiedDiff(fileChanges({ type: 'tool', name, input, metadata: {}, output: '', status: 'completed' }), options)

test('both texts can be read back from their diff', () => {
  const random = new Random(1)
  const lines = (kinds) => Array.from({ length: random.between(0, 150) }, () => String(random.between(0, kinds)))
  for (let round = 0; round < 300; round++) {
    const [before, after] = [lines(1 + (round % 20)), lines(1 + (round % 20))]
    const side = (other) => diffLines(before, after).flatMap((line) => (line[0] === other ? [] : line.slice(1)))
    expect([side('+'), side('-')]).toEqual([before, after])
  }
})

test('an edit of which OpenCode kept no diff shows only what differs as changed', () => {
  expect(diffOf('edit', { path: 'a', oldString: 'one\ntwo\nthree\nfour', newString: 'zero\none\nthree\n4' })).toBe(
    '--- a\n+++ a\n@@\n+zero\n one\n-two\n three\n-four\n+4',
  )
})

test('a patch may move and delete files', () => {
  const patchText = '*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** Delete File: c\n*** End Patch'
  expect(diffOf('patch', { patchText })).toBe('--- a\n+++ b\n@@\n-x\n+y\n--- c\n+++ /dev/null')
})

test('secrets are masked on both sides, across lines, and still show as a change', () => {
  const key = (body) =>
    `-----BEGIN PRIVATE ${'KEY'}-----\n${body.repeat(16)}\n${'Zk9w'.repeat(16)}\n-----END PRIVATE ${'KEY'}-----`
  const input = { path: 'a', oldString: key('MIIE'), newString: key('Qx7b') }
  expect(diffOf('edit', input)).not.toMatch(/MIIE|Qx7b|Zk9w/)
  expect(diffOf('edit', input)).toContain('\n-[masked]\n+[masked]\n')
  expect(diffOf('edit', input, { raw: true })).toContain('+Qx7b')
})

describe.each(KINDS)('on the %s fixture', (kind) => {
  const EDIT = /- {2}return "Helo, " \+ name\n *\+ {2}return "Hello, " \+ name/

  test('the transcript and the CLI show diffs', () => {
    const id = idOf(copyFixture(kind), 'Fix the greeting')
    for (const { stdout } of [cli('transcript', id, '--out', '-'), cli(id, '--all')]) {
      expect(stdout).toMatch(EDIT)
      expect(stdout).toContain('+# Notes')
      expect(stdout).toContain('+Fixed the greeting, added a farewell.')
      expect(stdout).not.toMatch(/oldString|Begin Patch/)
    }
  })

  test('the id of a message or a part shows that place', () => {
    const id = idOf(copyFixture(kind), 'Fix the greeting')
    const all = cliJson(id, '--all').messages
    const at = all.findIndex(({ diffs }) => diffs.length > 0)
    const { partId } = all[at].diffs[0]
    const around = (...args) => cliJson(...args).messages.map((message) => message.id)
    expect(around(partId, '--context', '1')).toEqual(all.slice(at - 1, at + 2).map((message) => message.id))
    expect(around('--context', '0', all[at].id)).toEqual([all[at].id])
    expect(cli(partId).stdout).toMatch(new RegExp(`${id}.*\n> ${all[at].id}.*\\[output\\]`, 's'))
    expect(cli(`${partId}9`)).toMatchObject({ status: 1, stderr: expect.stringContaining('No part or message') })
  })
})
