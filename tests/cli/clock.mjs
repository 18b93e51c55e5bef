// Loaded with --import: the process's clock starts at TEST_CLOCK (in ms), and runs on from there.
const realNow = Date.now
const shift = Number(process.env.TEST_CLOCK) - realNow()
Date.now = () => realNow() + shift
globalThis.Date = new Proxy(Date, {
  construct: (RealDate, args) => new RealDate(...(args.length > 0 ? args : [RealDate.now()])),
})
