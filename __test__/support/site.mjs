// A web server on loopback. `origin` and `other` reach the same routes, and browsers treat them as two sites.
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import net from 'node:net'
import path from 'node:path'

const TYPES = { '.html': 'text/html; charset=utf-8', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' }

/** Serves `routes` (a path to HTML or to a request handler), then the files in `folders`. */
export async function serve(routes = {}, folders = []) {
  const server = http.createServer((request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost')
    const route = routes[pathname]
    if (typeof route === 'function') return route(request, response)
    const file = folders.map((folder) => path.join(folder, pathname)).find((place) => fs.statSync(place, { throwIfNoEntry: false })?.isFile())
    if (route === undefined && !file) return response.writeHead(pathname === '/favicon.ico' ? 204 : 404).end()
    response.writeHead(200, { 'content-type': TYPES[file ? path.extname(file) : '.html'] ?? 'application/octet-stream' })
    response.end(route ?? fs.readFileSync(file))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  let count = 0
  const site = {
    origin: `http://localhost:${port}`,
    other: `http://127.0.0.1:${port}`,
    routes,
    /** Publishes HTML, or a request handler, at a new path, and returns its address. */
    page(body, origin = site.origin) {
      routes[`/p${++count}`] = typeof body === 'string' ? `<!doctype html>${body}` : body
      return `${origin}/p${count}`
    },
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
  return site
}

/** A port for a program that cannot pick its own. */
export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}
