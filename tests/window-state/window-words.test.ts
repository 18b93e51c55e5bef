import { expect, test } from 'vitest'
import { inWindowWords } from '../../popup/widgets/toolkit/window-words.ts'

test.each([
  ['until backup --to DIR --keep 0d prunes it', 'until “Back up”, keeping 0 days, prunes it'],
  ['until you run backup --to or sync', 'until you run “Back up” or sync'],
  ['deleted from this store; recover one by its id.', 'deleted from this store; select one and choose “Recover”.'],
  ['opencode-session undelete ses_1 brings it back', '“Restore”, in the trash, brings it back'],
  ['run opencode-session recover --all --from ~/my bk --as-of 2027', 'run “Browse a backup” on ~/my bk, as of 2027'],
  ['which reclaim --drop-backup drops', 'which “Reclaim disk space” drops'],
])('a note that says %j names what the window has', (note, said) => {
  expect(inWindowWords(note)).toBe(said)
})
