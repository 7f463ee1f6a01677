// Replies as the tests of reading compare them.

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('')

/** All that is inside the fence. */
export const fenced = (reply) => /<untrusted_web_content>\n([^]*?)\n?<\/untrusted/.exec(reply)?.[1] ?? ''

/** A snapshot's lines, without its title and the console's errors. */
export const body = (reply) => fenced(reply).split('\n').filter((line) => !/^(! |earlier: )/.test(line)).slice(1).join('\n')

/** The same, with each uid cut down to `e`. */
export const bare = (reply) => body(reply).replace(/\be\d+\b/g, 'e')
