// A new text size or width makes GTK wrap every label again in one frame, which takes as long as the text is.
// So blocks that are out of sight stand aside, leaving a gap of their height, and come back over the next frames.
import { after, type Box, Gtk, laidOut, type Widget } from './gtk.ts'
import { column } from './widgets.ts'

/** How long the size must have been still before they come back. */
const SETTLING_TIME = 100

/** What wrapping each block costs, as a share of what one frame may take. */
const shares = new Map<Widget, number>()
let settling: NodeJS.Timeout | undefined

/** Holds a block of a long page. It is remembered until it is given to `discard`. */
export function pageBlock(content: Widget, shareOfFrame: number): Box {
  const holder = column('', content)
  shares.set(holder, shareOfFrame)
  return holder
}

export function forgetBlock(widget: Widget): void {
  shares.delete(widget)
}

/** Where a block lies, measured from the top of its window. Undefined while it is not laid out. */
function placeOf(block: Widget): { top: number; bottom: number; windowHeight: number } | undefined {
  const window = block.getRoot()
  if (!window || !block.getMapped() || block.getHeight() === 0) return undefined
  const [, , top] = block.translateCoordinates(window, 0, 0)
  return { top, bottom: top + block.getHeight(), windowHeight: window.getHeight() }
}

const isAboveSight = (block: Widget): boolean => (placeOf(block)?.bottom ?? 0) < 0

function isOutOfSight(block: Widget): boolean {
  const place = placeOf(block)
  return place !== undefined && (place.top > place.windowHeight || place.bottom < 0)
}

function scrollOf(block: Widget): InstanceType<typeof Gtk.Adjustment> | undefined {
  let holder = block.getParent()
  while (holder && !(holder instanceof Gtk.ScrolledWindow)) holder = holder.getParent()
  return holder?.getVadjustment()
}

/** Gives a function that, once the blocks are laid out again, scrolls by as much as those above the view have grown. */
function keepPlace(blocks: Widget[]): () => void {
  const above = blocks.filter(isAboveSight).map((block) => ({ block, height: block.getHeight() }))
  return () => {
    for (const { block, height } of above) {
      const scroll = scrollOf(block)
      scroll?.setValue(scroll.getValue() + block.getHeight() - height)
    }
  }
}

/** As many of the blocks that stand aside as one frame can wrap. */
function nextBlocks(): Widget[] {
  const blocks: Widget[] = []
  let spent = 0
  for (const [block, share] of shares) {
    if (block.getFirstChild()?.getVisible() !== false) continue
    blocks.push(block)
    spent += share
    if (spent >= 1) break
  }
  return blocks
}

async function bringBack(): Promise<void> {
  const round = settling
  for (let blocks = nextBlocks(); blocks[0] && settling === round; blocks = nextBlocks()) {
    const restorePlace = keepPlace(blocks)
    for (const block of blocks) {
      block.getFirstChild()?.setVisible(true)
      block.setSizeRequest(-1, -1)
    }
    // A window that is hidden or closed meanwhile draws no more frames.
    const patience = new Promise<void>((resolve) => after(SETTLING_TIME, resolve))
    await Promise.race([Promise.all(blocks.map(laidOut)), patience])
    restorePlace()
  }
}

/** Call it when the text size or a width has changed, before GTK lays out. */
export function rewrapGradually(): void {
  for (const block of [...shares.keys()].filter(isOutOfSight)) {
    block.setSizeRequest(-1, block.getHeight())
    block.getFirstChild()?.setVisible(false)
  }
  clearTimeout(settling)
  settling = after(SETTLING_TIME, bringBack)
}
