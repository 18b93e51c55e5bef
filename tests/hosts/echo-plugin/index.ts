// The smallest plugin that both generations load, so that the harness can be tested apart from the product.
const description = 'Repeats its text'
const properties = { text: { type: 'string' } }

export default {
  id: 'echo',
  async setup(ctx) {
    if (!ctx.tool) return
    await ctx.tool.transform((editor) => {
      editor.namespace({ name: 'echo', description })
      editor.add({
        name: 'say',
        description,
        input: { type: 'object', properties },
        options: { namespace: 'echo' },
        execute: async ({ text }) => ({ content: `${ctx.options.prefix}${text}` }),
      })
    })
    await ctx.command.transform((editor) =>
      editor.add({
        name: 'echo',
        description,
        execute: ({ sessionID, prompt }) => ctx.session.synthetic({ sessionID, text: prompt.text, resume: false }),
      }),
    )
  },
  server: async (_input, options) => ({
    tool: { echo_say: { description, args: properties, execute: async ({ text }) => `${options.prefix}${text}` } },
    async config(config) {
      config.command = { ...config.command, echo: { description, template: '$ARGUMENTS' } }
    },
  }),
}
