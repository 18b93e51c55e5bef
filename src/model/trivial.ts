// Whether a conversation came to nothing. Shortness is no sign of that: one question and its answer can be worth keeping.

import { fold } from '../support/text.ts'
import type { Message, Role } from './message.ts'

export const MOST_TRIVIAL_MESSAGES = 8
const LONGEST_GREETING_REPLY = 600
/** A longer request took work to write, and may be the only copy of it. */
const LONGEST_FAILED_REQUEST = 300

const SMALL_TALK = new RegExp(
  `^(?:(?:${[
    'hi|hey|hello|hiya|howdy|yo|sup|good (?:morning|afternoon|evening)|there|again|opencode',
    'hallo|hola|ola|oi|ciao|salut|bonjour|привет|你好|您好|こんにちは|안녕하세요|안녕',
    'test|testing|ping|are you there|how are you|thanks|thank you|bye|exit|quit',
  ]
    .map(fold)
    .join('|')})(?: |$))+$`,
)
const LONGEST_SMALL_TALK = 40

function isSmallTalk(prompt: string): boolean {
  return (
    prompt.length <= LONGEST_SMALL_TALK &&
    SMALL_TALK.test(
      fold(prompt)
        .replace(/[\s!?.,¡¿！？。]+/g, ' ')
        .trim(),
    )
  )
}

const PLAIN_ROLES: Role[] = ['user', 'assistant', 'note', 'switch', 'idle']
const PLAIN_PARTS = ['text', 'reasoning', 'marker']

const isOnlyTalk = ({ role, queued, parts, changedFiles }: Message): boolean =>
  PLAIN_ROLES.includes(role) &&
  !(queued && role === 'user') &&
  changedFiles.length === 0 &&
  parts.every(({ type }) => PLAIN_PARTS.includes(type))

const textOf = ({ parts }: Message, ...types: string[]): string =>
  parts.map((part) => ('text' in part && types.includes(part.type) ? part.text.trim() : '')).join('')

/** It has nothing, or only greetings with short replies, or only short requests that failed before any answer. */
export function cameToNothing(messages: readonly Message[]): boolean {
  if (!messages.every(isOnlyTalk)) return false
  const { user = [], assistant = [], note = [] } = Object.groupBy(messages, ({ role }) => role)
  const prompts = user.map((message) => textOf(message, 'text'))
  if (note.length > 0 && prompts.length === 0) return false
  if (prompts.every(isSmallTalk)) {
    const longest = prompts.length > 0 ? LONGEST_GREETING_REPLY : 0
    return assistant.every((reply) => textOf(reply, 'text').length <= longest)
  }
  return (
    messages.some(({ error }) => error !== null) &&
    assistant.every((reply) => textOf(reply, 'text', 'reasoning') === '') &&
    prompts.join('').length <= LONGEST_FAILED_REQUEST
  )
}
