import { parentPort } from 'node:worker_threads'
import type { JobReply, JobRequest } from './background.ts'
import { Cancelled, describeError } from './errors.ts'
import { type Task, throttled } from './task.ts'

type Job = (input: unknown, task: Task) => unknown

function reply(message: JobReply): void {
  parentPort?.postMessage(message)
}

const modules = new Map<string, Record<string, Job | undefined>>()

async function load(module: string): Promise<Record<string, Job | undefined>> {
  const jobs = await import(module)
  modules.set(module, jobs)
  // A thread that is ended never saves its compiled code. Each would then load the type stripper again, which takes
  // more memory than most jobs do.
  if (!process.versions.bun) process.getBuiltinModule('node:module').flushCompileCache()
  return jobs
}

async function runJob({ id, module, name, input, cancel }: JobRequest): Promise<void> {
  const report = throttled((progress) => reply({ id, progress }))
  const stopIfCancelled = (): void => {
    if (Atomics.load(cancel, 0)) throw new Cancelled()
  }
  const task: Task = {
    progress(label, done, total) {
      stopIfCancelled()
      report(label, done, total)
    },
    emit: (emitted) => reply({ id, emitted }),
  }

  try {
    const jobs = modules.get(module) ?? (await load(module))
    const job = jobs[name]
    if (!job) throw new Error(`${module} has no job named ${name}`)
    stopIfCancelled()
    reply({ id, result: await job(input, task) })
  } catch (error) {
    reply({ id, failure: { name: error instanceof Error ? error.name : 'Error', message: describeError(error) } })
  }
}

parentPort?.on('message', runJob)
