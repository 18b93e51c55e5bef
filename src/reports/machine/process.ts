import { parseSize, SystemFiles } from './system-files.ts'

export interface HostProcess {
  pid: number
  program?: string
  directory?: string
  memoryBytes?: number
}

/** Without its arguments, which can hold a prompt or a password. */
export function readProcess(pid: number): HostProcess {
  const files = new SystemFiles()
  return {
    pid,
    program: files.text(`/proc/${pid}/comm`),
    directory: files.target(`/proc/${pid}/cwd`),
    memoryBytes: parseSize(files.field(`/proc/${pid}/status`, 'VmRSS')),
  }
}
