// Every thread's module imports this. The window ends its threads, so Node would never save their compiled code, and
// each would load the type stripper again, which takes more memory than most jobs do.
process.getBuiltinModule('node:module').flushCompileCache()
