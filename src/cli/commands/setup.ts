import { buildAddon, findWindowNode, hasAddon } from '../../setup/addon.mjs'
import { cliCommand, displayCheck, formatChecks, installChecks, missingForWindow } from '../../setup/checks.ts'
import { type NodeFacts, rememberNode } from '../../setup/node.mjs'
import { type Offer, offers } from '../../setup/offers.ts'
import { installLibraries, isPackageWritable, missingLibraries } from '../../setup/package.mjs'
import { installPackages, missingPackages, TO_BUILD_ADDON } from '../../setup/system-packages.mjs'
import { UsageError, UserError } from '../../support/errors.ts'
import { absolutePath } from '../../support/paths.ts'
import { ask, canAsk } from '../asking.ts'
import { defineCommand } from '../command.ts'
import { warn } from '../terminal.ts'

/** Does what it can. Whatever is left undone shows in the checks that follow. */
async function prepareWindow(node: NodeFacts, rebuild: boolean): Promise<void> {
  rememberNode(node.path)
  const missing = missingForWindow(node, rebuild)
  if (missing?.names.length && canAsk()) {
    warn(`System packages are missing. This installs them:\n    ${missing.line}`)
    if (await ask('Run it?')) installPackages(missing)
  }
  if (!isPackageWritable()) return

  if (missingLibraries().length > 0) {
    warn(`Installing ${missingLibraries().join(', ')} from npm.`)
    installLibraries()
  }
  if ((rebuild || !hasAddon(node)) && !missingPackages(TO_BUILD_ADDON)?.names.length) {
    warn(`Compiling the GTK addon for Node ${node.version}, which takes up to a minute.`)
    buildAddon(node)
  }
}

function describe({ what, text }: Offer): string {
  return [`Add ${what}`, ...(text?.split('\n') ?? [])].join('\n    ')
}

export default defineCommand({
  usage: ['setup [--link] [--launcher] [--hyprland-rule] [--backup-timer [--to DIR]]'],
  summary: 'Get the window working: find Node, name missing system packages and build the GTK addon.',
  options: {
    link: { help: 'Link both programs into ~/.local/bin' },
    launcher: { help: 'Add the window to the application launcher' },
    'hyprland-rule': { help: 'Append a rule that floats the window to your Hyprland config' },
    'backup-timer': { help: 'Add a systemd user timer that backs sessions up every day' },
    to: { value: 'DIR', help: 'The folder for that backup, in the place of ~/opencode-backup' },
    rebuild: { help: 'Compile the addon even if it is there' },
  },
  async run(invocation) {
    const { options, output } = invocation
    const extras = offers(options.to && absolutePath(options.to), 'db' in options ? invocation.store : undefined)
    if (options.to && !options['backup-timer']) throw new UsageError('--to goes with --backup-timer.')
    if (options['backup-timer'] && !extras.some(({ option }) => option === 'backup-timer'))
      throw new UserError('This machine has no systemd; run opencode-session backup --to DIR from cron instead.')
    if (options['hyprland-rule'] && !extras.some(({ option }) => option === 'hyprland-rule')) {
      throw new UserError('There is no hyprland.lua or hyprland.conf in ~/.config/hypr to add the rule to.')
    }
    const node = findWindowNode()
    if (node) await prepareWindow(node, options.rebuild === true)
    const checks = installChecks()
    const ready = checks.every(({ ok }) => ok)

    const chosen = extras.filter(({ option }) => options[option])
    const open = extras.filter((offer) => !offer.present && !chosen.includes(offer))
    if (ready && chosen.length === 0 && canAsk()) {
      for (const offer of open.splice(0)) {
        warn(describe(offer))
        if (await ask('Add it?')) chosen.push(offer)
      }
    }
    for (const offer of chosen) offer.add()

    checks.push(displayCheck())
    output({ ready, checks, added: chosen.map(({ option }) => option), offers: open }, () =>
      [
        formatChecks(checks),
        ready ? 'The window is ready.' : 'The window is not ready yet: run the commands above, in that order.',
        ...chosen.map(({ what }) => `Added ${what}.`),
        ...open.map((offer) => `Optional: ${describe(offer)}\n  with: ${cliCommand('setup', `--${offer.option}`)}`),
      ].join('\n\n'),
    )
    if (!ready) process.exitCode = 1
  },
})
