import type { Failure, Settings as Table, Tools } from './generated'

export type { Failure, Tools }

export interface Settings extends Table {
  /** The config file to read in place of the user's. */
  config?: string
}

type Part<T extends keyof Tools, A, K extends string> =
  A extends keyof Tools[T] ? (Tools[T][A] extends Record<K, infer Value> ? Value : never) : never

/** The arguments of one action, beside `action`. */
export type Arguments<T extends keyof Tools, A extends keyof Tools[T]> = Part<T, A, 'arguments'>

export type Result<T extends keyof Tools, A extends keyof Tools[T] = keyof Tools[T]> = {
  action: A
  /** The reply as a model would get it. */
  text: string
  warnings?: string[]
  /** The result holds text from a page. */
  untrusted?: true
  /** A screenshot, in base64. */
  image?: { mimeType: string, data: string }
} & ({ ok: true, data: Part<T, A, 'result'>, error?: undefined } | { ok: false, error: Failure, data?: undefined })

/** `action` may be left out where a tool has only one. */
type Named<T extends keyof Tools, A> = { [B in keyof Tools[T]]: keyof Tools[T] extends B ? { action?: A } : { action: A } }[keyof Tools[T]]

export interface Session {
  /** A failed call resolves with `ok: false`. It rejects only when it is aborted, or the session is closed. */
  call<T extends keyof Tools, A extends keyof Tools[T] = keyof Tools[T]>(
    tool: T,
    args?: Named<T, A> & Arguments<T, A>,
    options?: { signal?: AbortSignal },
  ): Promise<Result<T, A>>
  /** Cancels the calls in flight, ends the session's servers and leaves the browser. */
  close(): Promise<void>
}

/** What any transport of the MCP SDK has. */
export interface Transport {
  start(): Promise<void>
  send(message: any): Promise<void>
  close(): Promise<void>
  onmessage?: (message: any) => void
  onclose?: () => void
  onerror?: (error: Error) => void
}

export interface Server {
  connect(transport: Transport): Promise<void>
  /** Closes every connected transport. */
  close(): Promise<void>
}

/** Throws an error with the code `INVALID_CONFIG` if a setting is bad. No browser is touched before the first call. */
export function createSession(settings?: Settings): Session

/** An MCP server, and the session behind it. `config` is settings, or the path of a config file. */
export function createServer(options?: { config?: Settings | string }): { server: Server, session: Session }

export const VERSION: string
