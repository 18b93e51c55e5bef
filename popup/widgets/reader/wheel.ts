import { Gdk, Gtk, guarded, type Widget } from '../toolkit/gtk.ts'

/** As in GTK's own scrolled window. */
const TOUCHPAD_GAIN = 2.5
const FRICTION = 4
const SLOWEST = 30

/**
 * Scrolls by the wheel and the touchpad, in steps from wherever the view is. GTK's own glide steers by a fixed position,
 * which goes wrong as rows come and go above it.
 */
export function addWheel(widget: Widget, scrollBy: (pixels: number) => void): void {
  const flags = Gtk.EventControllerScrollFlags.VERTICAL | Gtk.EventControllerScrollFlags.KINETIC
  const wheel = new Gtk.EventControllerScroll({ flags })
  let glides = 0
  wheel.on('scroll', (_across: number, down: number) => {
    glides++
    scrollBy(down * (wheel.getUnit() === Gdk.ScrollUnit.WHEEL ? widget.getHeight() ** (2 / 3) : TOUCHPAD_GAIN))
    return true
  })
  wheel.on('decelerate', (_across: number, down: number) => {
    const glide = ++glides
    let [speed, last] = [down * TOUCHPAD_GAIN, performance.now()]
    const step = guarded(() => {
      const seconds = (performance.now() - last) / 1000
      last = performance.now()
      if (glide === glides) scrollBy(speed * seconds)
      speed *= Math.exp(-FRICTION * seconds)
      return glide === glides && Math.abs(speed) > SLOWEST
    })
    widget.addTickCallback(() => step() ?? false)
  })
  widget.addController(wheel)
}
