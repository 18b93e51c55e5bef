import type { Message, Part, Role } from '../model/message.ts'
import { partText } from '../model/part-text.ts'
import { readOutline } from '../opencode/messages/conversation.ts'
import { withStore } from '../opencode/store.ts'
import { maskData, maskSecrets } from '../support/secrets.ts'
import { toolSummary } from './tool-summary.ts'

export interface ListedMessage {
  id: string
  role: Role
  created: number
  reverted: boolean
  queued: boolean
  /** What was said, in full, and a line for each tool call, attachment and error. */
  text: string
}

/** The last `limit` messages of a session, oldest first. */
export function listMessages(request: {
  store: string
  id: string
  limit: number
  raw?: boolean
}): Promise<ListedMessage[]> {
  return withStore(request.store, (store) => {
    const { ids, revertedFrom } = readOutline(store, request.id)
    const listed: ListedMessage[] = []
    for (let index = ids.length - 1; index >= 0 && listed.length < request.limit; index--) {
      const message = store.reader.message(ids[index] ?? '')
      if (!message || message.role === 'idle') continue
      const { id, role, created, queued } = message
      listed.push({
        id,
        role,
        created,
        reverted: !queued && index >= revertedFrom,
        queued,
        text: textOf(message, request.raw),
      })
    }
    return listed.reverse()
  })
}

function textOf({ parts, error }: Message, raw = false): string {
  const lines = [...parts.map((part) => partLine(part, raw)), error && `[error] ${error}`]
  return lines.flatMap((line) => (line ? [raw ? line : maskSecrets(line)] : [])).join('\n')
}

function partLine(part: Part, raw: boolean): string | null {
  if (part.type === 'text') return part.text.trim()
  if (part.type === 'tool')
    return `[tool${part.status === 'completed' ? '' : `, ${part.status}`}] ${toolSummary(raw ? part : { ...part, input: maskData(part.input) })}`
  if (part.type === 'file') return `[file] ${part.name ?? part.mime}`
  if (part.type === 'unreadable') return `[error] ${partText(part)}`
  return part.type === 'other' ? `[${part.kind}]` : null
}
