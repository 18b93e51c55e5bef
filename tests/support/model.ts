// A scripted, OpenAI-compatible model on loopback, for real OpenCode to talk to.
import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

export interface ToolCall {
  name: string
  input: unknown
}

export interface Reply {
  text?: string
  reasoning?: string
  toolCalls?: ToolCall[]
  /** Streams the text a word at a time, this many milliseconds apart. */
  wordDelay?: number
  /** Keeps the turn open, after the text, until this settles. */
  until?: Promise<unknown>
  /** Fails the request instead. OpenCode retries 429 and 5xx, so 400 fails fastest. */
  error?: { status: number; message: string }
}

export interface ModelRequest {
  model: string
  temperature?: number
  /** Every message sent, with its content flattened to text. */
  messages: { role: string; text: string }[]
  /** The text of all messages together. */
  text: string
  /** The text of the last message: the prompt, or the result of the last tool call. */
  last: string
  tools: { name: string; description: string; parameters: unknown }[]
  body: RequestBody
}

export type Script = string | Reply | ((request: ModelRequest) => string | Reply | Promise<string | Reply>)

export interface Model {
  url: string
  /** Every request so far, oldest first. */
  requests: ModelRequest[]
  /** Answers the next requests, one script each. */
  queue(...scripts: Script[]): void
  /** Answers the very next request, ahead of what is queued. */
  queueFirst(script: Script): void
  /** Answers whatever finds the queue empty; "ok" until this is called. */
  otherwise(script: Script): void
  /** Queues a reply that stays open: `reached` settles when OpenCode asks for it, `release` ends it. */
  hold(text?: string): { reached: Promise<unknown>; release(): void }
  stop(): Promise<void>
}

interface RequestBody {
  model: string
  temperature?: number
  messages: { role: string; content?: string | { text?: string }[] | null }[]
  tools?: { function: ModelRequest['tools'][number] }[]
}

export async function startModel(): Promise<Model> {
  const requests: ModelRequest[] = []
  const queued: Script[] = []
  let fallback: Script = 'ok'

  const server = createServer(async (incoming, response) => {
    // Also stands in for the npm registry, where a 404 keeps OpenCode 1.x from installing anything.
    if (!incoming.url?.endsWith('/chat/completions')) return void response.writeHead(404).end()
    try {
      const request = readRequest((await json(incoming)) as RequestBody)
      const number = requests.push(request)
      const script = queued.shift() ?? fallback
      const reply = typeof script === 'function' ? await script(request) : script
      await send(response, typeof reply === 'string' ? { text: reply } : reply, number)
    } catch (error) {
      fail(response, 400, `The model's script threw: ${error}`)
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    queue: (...scripts) => void queued.push(...scripts),
    queueFirst: (script) => void queued.unshift(script),
    otherwise(script) {
      fallback = script
    },
    hold(text = 'Working on it') {
      const reached = Promise.withResolvers<void>()
      const released = Promise.withResolvers<void>()
      queued.push(() => {
        reached.resolve()
        return { text, until: released.promise }
      })
      return { reached: reached.promise, release: released.resolve }
    },
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve))
      server.closeAllConnections()
      await closed
    },
  }
}

function readRequest(body: RequestBody): ModelRequest {
  const messages = body.messages.map(({ role, content }) => ({
    role,
    text: Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : (content ?? ''),
  }))
  return {
    model: body.model,
    temperature: body.temperature,
    messages,
    text: messages.map((message) => message.text).join('\n'),
    last: messages.at(-1)?.text ?? '',
    tools: (body.tools ?? []).map((tool) => tool.function),
    body,
  }
}

function fail(response: ServerResponse, status: number, message: string) {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify({ error: { message } }))
}

async function send(response: ServerResponse, reply: Reply, requestNumber: number) {
  if (reply.error) return fail(response, reply.error.status, reply.error.message)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  const emit = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`)
  const emitDelta = (delta: object) => emit({ choices: [{ index: 0, delta }] })

  if (reply.reasoning) emitDelta({ reasoning_content: reply.reasoning })
  if (reply.wordDelay) {
    for (const word of reply.text?.split(/(?<= )/) ?? []) {
      if (response.destroyed) return
      emitDelta({ content: word })
      await sleep(reply.wordDelay)
    }
  } else if (reply.text) emitDelta({ content: reply.text })

  for (const [index, { name, input }] of (reply.toolCalls ?? []).entries()) {
    const call = { name, arguments: JSON.stringify(input) }
    emitDelta({ tool_calls: [{ index, id: `call_${requestNumber}_${index}`, type: 'function', function: call }] })
  }
  await reply.until
  emit({
    choices: [{ index: 0, delta: {}, finish_reason: reply.toolCalls ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: 1000, completion_tokens: 80 },
  })
  response.end('data: [DONE]\n\n')
}
