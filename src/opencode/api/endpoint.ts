import type { IncomingMessage } from 'node:http'
import { join } from 'node:path'
import { fs } from '../../support/builtins.ts'
import { fields, number, optionalText, parseJson, text } from '../../support/narrow.ts'
import { stateHome } from '../../support/paths.ts'
import { hostProcesses, inspect, loopbackPorts, writesTo } from '../../support/processes.ts'

export interface Endpoint {
  url: string
  pid: number
  user: string
  password: string | null
}

const LOOPBACK_URL = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\/?$/

/** Loopback addresses of processes that provably write to this very store: the registered service first. */
export function* endpointsServing(storePath: string): Generator<Endpoint> {
  const services = registeredServices().filter(({ url, pid }) => LOOPBACK_URL.test(url) && writesTo(pid, storePath))
  yield* services

  const { OPENCODE_PASSWORD, OPENCODE_SERVER_PASSWORD, OPENCODE_SERVER_USERNAME } = process.env
  const login = {
    user: OPENCODE_SERVER_USERNAME || 'opencode',
    password: OPENCODE_PASSWORD || OPENCODE_SERVER_PASSWORD || null,
  }
  for (const pid of hostProcesses(storePath) ?? []) {
    if (services.some((service) => service.pid === pid)) continue
    for (const port of loopbackPorts(pid)) yield { url: `http://127.0.0.1:${port}`, pid, ...login }
  }
}

function registeredServices(): Endpoint[] {
  const folder = join(stateHome(), 'opencode')
  return (inspect(() => fs.readdirSync(folder)) ?? [])
    .filter((name) => /^service(-.+)?\.json$/.test(name))
    .map((name) => fields(parseJson(inspect(() => fs.readFileSync(join(folder, name), 'utf8')))))
    .map(({ url, pid, password }) => ({
      url: text(url),
      pid: number(pid),
      user: 'opencode',
      password: optionalText(password),
    }))
}

export interface Call {
  method?: string
  body?: unknown
  timeout?: number
}

const TIMEOUT_MS = 3000

/** Undefined if the host refuses or cannot be reached. */
function send(
  { url, user, password }: Endpoint,
  path: string,
  { method = 'GET', body }: Call,
  signal: AbortSignal,
): Promise<IncomingMessage | undefined> {
  // node:http loads in a fraction of the time that fetch takes.
  const http = process.getBuiltinModule('node:http')
  const auth = password === null ? null : `${user}:${password}`
  const options = { method, auth, headers: { 'content-type': 'application/json' }, signal }
  return new Promise((resolve) => {
    const request = http.request(new URL(path, url), options, (response) => {
      const succeeded = (response.statusCode ?? 500) < 300
      if (!succeeded) response.destroy()
      resolve(succeeded ? response : undefined)
    })
    request.on('error', () => resolve(undefined))
    request.end(body === undefined ? undefined : JSON.stringify(body))
  })
}

/** The reply's JSON; null if it has none. Undefined if the host refuses, fails or does not answer in time. */
async function callHost(endpoint: Endpoint, path: string, call: Call): Promise<unknown> {
  const response = await send(endpoint, path, call, AbortSignal.timeout(call.timeout ?? TIMEOUT_MS))
  if (!response) return undefined
  return process
    .getBuiltinModule('node:stream/consumers')
    .text(response)
    .then(
      (body) => parseJson(body) ?? null,
      () => undefined,
    )
}

/** Passes on the JSON of each server-sent event. Settles when the stream ends, for whatever reason. */
export async function followEvents(
  endpoint: Endpoint,
  path: string,
  signal: AbortSignal,
  onEvent: (event: unknown) => void,
): Promise<void> {
  const response = await send(endpoint, path, {}, signal)
  if (!response) return
  await new Promise((resolve) => {
    response.on('close', resolve)
    process
      .getBuiltinModule('node:readline')
      .createInterface(response)
      .on('line', (line) => line.startsWith('data:') && onEvent(parseJson(line.slice('data:'.length))))
      .on('error', resolve)
  })
}

/** `optional` marks a question that a sound host may refuse. */
export type Ask = (path: string, call?: Call & { optional?: true }) => Promise<unknown>

/** A hung host costs a batch one time-out, not one for each session. */
export function askUntilItFails(endpoint: Endpoint, timeout?: number): Ask {
  let failed = false
  return async (path, call) => {
    const reply = failed ? undefined : await callHost(endpoint, path, { timeout, ...call })
    failed ||= reply === undefined && !call?.optional
    return reply
  }
}
