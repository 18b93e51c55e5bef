// Clears what has been redacted from a store's own part of a backup folder.

import { isOutputLine, redactOutputLine } from '../../opencode/long-outputs.ts'
import type { Redactions } from '../../opencode/redaction/redactor.ts'
import { parseRowLine, rowLine } from '../../opencode/rows/lines.ts'
import { ROW_LIMIT } from '../../secrets/holding-rows.ts'
import type { Catalogue, Version } from '../../state/backup/catalogue.ts'
import { redactMarks } from '../../state/redactions.ts'
import type { Task } from '../../support/task.ts'
import { rewrite } from './rewrite.ts'

function redactLine(line: Buffer, redactions: Redactions): Buffer {
  if (isOutputLine(line)) return redactOutputLine(line, redactions)
  if (line.length > ROW_LIMIT || !redactions.for().mayChange(line)) return line
  const row = parseRowLine(line)
  const redacted = redactions.row(row)
  return redacted === row ? line : rowLine(redacted)
}

/** Every version stays, without the text. */
export function clearRedacted(own: Catalogue, redactions: Redactions, task: Task): Promise<void> {
  const withoutText = (version: Version): Version =>
    version.content
      ? {
          ...version,
          content: { ...version.content, marks: redactMarks(redactions, version.id, version.content.marks) },
        }
      : version
  return rewrite(own, own.all().map(withoutText), task, (line) => redactLine(line, redactions))
}
