import { expect, test } from 'vitest'
import { inWindowWords } from '../../popup/state/window-words.ts'

test.each([
  ['until backup --to DIR --keep 0d prunes it', 'until “Back up”, keeping 0 days, prunes it'],
  ['until you run backup --to or sync', 'until you run “Back up” or sync'],
  ['deleted from this store; recover one by its id.', 'deleted from this store; select one and choose “Recover”.'],
  ['opencode-session undelete ses_1 brings it back', '“Restore”, in the trash, brings it back'],
  ['run opencode-session recover --all --from ~/my bk --as-of 2027', 'run “Browse a backup” on ~/my bk, as of 2027'],
  ['which reclaim --drop-backup drops', 'which “Reclaim disk space” drops'],
  ['if OpenCode crashed, start it again, or use opencode-session with --force', 'if OpenCode crashed, start it again'],
  ['no session tables; point --db or OPENCODE_DB at one.', 'no session tables; choose another with “Switch store”.'],
  ['has the id "x"; opencode-session trash lists the exact ids.', 'has the id "x".'],
  ['with the id "x"; opencode-session ses_1 --all lists them.', 'with the id "x".'],
  ['a store; recover --all --from takes', 'a store; the command opencode-session recover --all --from takes'],
])('a note that says %j names what the window has', (note, said) => {
  expect(inWindowWords(note)).toBe(said)
})
