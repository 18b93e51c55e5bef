// Brings real OpenCode to wait for the user, and answers it.
import { type Host, waitFor } from './host.ts'

/** For `startHost`: every shell command asks for permission. */
export const ASKS_FOR_SHELL = {
  v2: { permissions: [{ action: 'shell', resource: '*', effect: 'ask' }] },
  v1: { permission: { bash: 'ask' } },
}

export const shellCall = ({ generation }: Pick<Host, 'generation'>, command: string) => ({
  toolCalls: [{ name: generation === 'v2' ? 'shell' : 'bash', input: { command, description: 'Run it' } }],
})

export const questionCall = (question: string) => {
  const options = ['Yes', 'No'].map((label) => ({ label, description: label }))
  return { toolCalls: [{ name: 'question', input: { questions: [{ question, header: 'Choice', options }] } }] }
}

/** Starts a turn without waiting for it. The promise settles when the turn ends, or the host does. */
export function startTurn(host: Host, id: string, directory = host.directory): Promise<unknown> {
  const turn =
    host.generation === 'v2'
      ? host.prompt(id, 'Go on.')
      : host.request('POST', `/session/${id}/message`, { parts: [{ type: 'text', text: 'Go on.' }] }, directory)
  return turn.catch(() => {})
}

const ROUTES = {
  v2: { permission: '/api/permission/request', answer: '/api/form' },
  v1: { permission: '/permission', answer: '/question' },
}

/** Settles once the host waits, with a function that lets it go on. */
export async function untilAsked(host: Host, kind: 'permission' | 'answer', directory = host.directory) {
  const pending = async () => {
    const reply = await (await host.request('GET', ROUTES[host.generation][kind], undefined, directory)).json()
    return reply.data ?? reply
  }
  await waitFor(`OpenCode to ask for ${kind}`, async () => (await pending()).length > 0)
  const [{ id, sessionID }] = await pending()
  const [path, body] = {
    v2: {
      permission: [`/api/session/${sessionID}/permission/${id}/reply`, { decision: 'once' }],
      answer: [`/api/session/${sessionID}/form/${id}/reply`, { answer: { q0: 'Yes' } }],
    },
    v1: {
      permission: [`/permission/${id}/reply`, { reply: 'once' }],
      answer: [`/question/${id}/reply`, { answers: [['Yes']] }],
    },
  }[host.generation][kind]
  return () => host.request('POST', path, body, directory)
}
