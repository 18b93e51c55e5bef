// The benchmark's baseline: a node-gtk window with one button, started as cheaply as it can be.
import { writeSync } from 'node:fs'
import * as gi from 'node-gtk'

Object.assign(process.env, { GSK_RENDERER: 'cairo', GDK_DEBUG: 'gl-disable', GDK_DISABLE: 'gl,vulkan' })
const GLib = gi.require('GLib', '2.0')
const Gtk = gi.require('Gtk', '4.0')
Gtk.init()

const window = new Gtk.Window({ defaultWidth: 400, defaultHeight: 240, child: new Gtk.Button({ label: 'Empty' }) })
window.present()
window.getFrameClock().once('after-paint', () => writeSync(3, 'ready\n'))
process.nextTick(() => GLib.MainLoop.new(null, false).run())
