import { resumeCommand } from '../../setup/resume.ts'
import { defineCommand } from '../command.ts'
import { openHere } from '../resuming.ts'

export default defineCommand({
  usage: ['resume ID'],
  summary: 'Open a session in OpenCode, in its own folder. With --json, only print the command.',
  arity: [1, 1],
  options: {},
  async run({ store, args: [id = ''], json, output }) {
    const launch = await resumeCommand({ store, id })
    if (json) output(launch, () => '')
    else openHere(launch)
  },
})
