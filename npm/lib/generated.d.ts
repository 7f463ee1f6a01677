// Generated from the Rust definitions by `npm run generate`.

/**
 * A tab as an agent names it: `t3`.
 */
export type TabId = string
export type Problems = string[]
/**
 * A user context: a Firefox container or a Chromium browser context.
 */
export type UserContextId = string
export type Level = 'debug' | 'info' | 'warn' | 'error'
/**
 * Which protocol a browser speaks: Firefox's family BiDi, Chromium's CDP.
 */
export type Family = 'firefox' | 'chromium'
/**
 * How an endpoint was found.
 */
export type Found = 'given' | 'port-file' | 'process' | 'default-port'
/**
 * The script environment of a document or a worker.
 */
export type RealmId = string
export type Code =
  | 'INVALID_CONFIG'
  | 'INVALID_ARGUMENT'
  | 'INVALID_ACTION'
  | 'TOOL_NOT_FOUND'
  | 'DISCOVERY_FAILED'
  | 'SESSION_BUSY'
  | 'SESSION_FAILED'
  | 'CONNECTION_FAILED'
  | 'CONNECTION_CLOSED'
  | 'TIMEOUT'
  | 'CONTEXT_NOT_FOUND'
  | 'TAB_NOT_FOUND'
  | 'UID_NOT_FOUND'
  | 'NAVIGATION_FAILED'
  | 'SCRIPT_ERROR'
  | 'UNSUPPORTED'
  | 'MISSING_DEPENDENCY'
  | 'NETWORK_ERROR'
  | 'EXTENSION_ERROR'
  | 'INTERNAL_ERROR'
  | 'STALE_UID'
  | 'ELEMENT_NOT_FOUND'
  | 'AMBIGUOUS_TARGET'
  | 'NOT_INTERACTABLE'
  | 'VALUE_REJECTED'
  | 'DIALOG_OPEN'
  | 'SITE_NOT_ALLOWED'
  | 'NOT_PERMITTED'
  | 'TAB_BUSY'
  | 'TAB_CRASHED'
  | 'POOL_FULL'

export interface Catalog {
  tools: Tools
  error: Failure
}
export interface Tools {
  page: {
    navigate: {
      arguments: {
        url: string
        wait?: 'none' | 'domContentLoaded' | 'load'
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * Where a navigation ended.
       */
      result: {
        context: TabId
        /**
         * The HTTP status of the document.
         */
        status?: number | null
        dialog?: Dialog | null
        download?: Download | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    back: {
      arguments: {
        wait?: 'none' | 'domContentLoaded' | 'load'
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * Where a navigation ended.
       */
      result: {
        context: TabId
        /**
         * The HTTP status of the document.
         */
        status?: number | null
        dialog?: Dialog | null
        download?: Download | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    forward: {
      arguments: {
        wait?: 'none' | 'domContentLoaded' | 'load'
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * Where a navigation ended.
       */
      result: {
        context: TabId
        /**
         * The HTTP status of the document.
         */
        status?: number | null
        dialog?: Dialog | null
        download?: Download | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    reload: {
      arguments: {
        wait?: 'none' | 'domContentLoaded' | 'load'
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * Where a navigation ended.
       */
      result: {
        context: TabId
        /**
         * The HTTP status of the document.
         */
        status?: number | null
        dialog?: Dialog | null
        download?: Download | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    snapshot: {
      arguments: {
        mode?: 'interactive' | 'controls' | 'text'
        /**
         * Scope: an element, or a heading's section
         */
        uid?: string
        selector?: string
        /**
         * Page number
         */
        cursor?: number
        /**
         * For snapshot, content, find
         */
        maxChars?: number
        /**
         * No effect
         */
        refresh?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        url: string
        title: string
        text: string
        /**
         * The links and controls in `text`.
         */
        elements: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
      }
    }
    content: {
      arguments: {
        /**
         * Scope: an element, or a heading's section
         */
        uid?: string
        selector?: string
        /**
         * Page number
         */
        cursor?: number
        /**
         * For snapshot, content, find
         */
        maxChars?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        url: string
        title: string
        text: string
        /**
         * The links and controls in `text`.
         */
        elements: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
      }
    }
    find: {
      arguments: {
        text: string
        maxChars?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * How many lines match.
         */
        count: number
        /**
         * How many of them are in `text`.
         */
        shown: number
        /**
         * No line has the whole phrase, so these have all its words.
         */
        loosely: boolean
        /**
         * The page was too large to search to its end.
         */
        partial: boolean
        text: string
        elements: Element[]
      }
    }
    forms: {
      arguments: {
        /**
         * forms: show values
         */
        values?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        forms: Form[]
        /**
         * How many fields were past the limit.
         */
        omitted: number
        /**
         * How many frames were not read: their site is not allowed, or they did not answer.
         */
        skippedFrames: number
      }
    }
    screenshot: {
      arguments: {
        uid?: string
        fullPage?: boolean
        /**
         * Draw uids
         */
        labels?: boolean
        save?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        width: number
        height: number
        /**
         * The image's pixels to a CSS pixel.
         */
        scale: number
        /**
         * The page is larger than can be drawn, so this is its start.
         */
        cut: boolean
        /**
         * How many secrets and frames of other sites were left blank.
         */
        hidden: number
        /**
         * The saved image, at its full size.
         */
        file?: string | null
        /**
         * The elements whose uids are drawn.
         */
        elements?: Element[]
      }
    }
    pdf: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        file: string
        /**
         * How many secrets and frames of other sites were left blank.
         */
        hidden: number
      }
    }
    resize: {
      arguments: {
        width: number
        height: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        width: number
        height: number
        url: string
        title: string
        text: string
        /**
         * The links and controls in `text`.
         */
        elements: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
      }
    }
    wait: {
      arguments: {
        text?: string
        selector?: string
        url?: string
        /**
         * Wait until it is absent
         */
        gone?: boolean
        /**
         * ms
         */
        timeout?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    dialog: {
      arguments: {
        accept: boolean
        /**
         * Text for a prompt dialog
         */
        value?: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
  }
  interact: {
    click: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        button?: 'left' | 'middle' | 'right'
        count?: number
        modifiers?: string[]
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    hover: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    fill: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        value: string
        /**
         * Then press Enter
         */
        submit?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    type: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        value: string
        /**
         * Then press Enter
         */
        submit?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    clear: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    press: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        value: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    select: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        value: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    check: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        /**
         * Default true
         */
        checked?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    upload: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        files: string[]
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    scroll: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        direction?: 'up' | 'down' | 'left' | 'right' | 'top' | 'bottom'
        /**
         * Pixels; default a screen
         */
        amount?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    drag: {
      arguments: {
        uid?: string
        /**
         * CSS
         */
        selector?: string
        /**
         * Target's name or visible text
         */
        text?: string
        x?: number
        y?: number
        /**
         * uid to drop on
         */
        to?: string
        position?: 'before' | 'after'
        dx?: number
        dy?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    batch: {
      arguments: {
        /**
         * [{action, ...}]: any of these actions, or page's wait
         */
        steps: {}[]
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * What the steps did.
         */
        outcome: string
        /**
         * The page was watched, and nothing came of the action.
         */
        noChange: boolean
        /**
         * What else is worth knowing, such as that a request is still running.
         */
        remarks?: string[]
        dialog?: Dialog | null
        opened?: Popup[]
        download?: Download | null
        /**
         * The new address of the same document.
         */
        movedTo?: string | null
        changes?: Changes | null
        /**
         * The tab, if it has a new document.
         */
        context?: TabId | null
        /**
         * The HTTP status of the new document.
         */
        status?: number | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
  }
  tabs: {
    list: {
      arguments: {
        /**
         * Only this site's tabs; asks the user for it if needed
         */
        site?: string
      }
      result: {
        tabs: TabInfo[]
      }
    }
    new: {
      arguments: {
        url?: string
        userContext?: string
        background?: boolean
      }
      /**
       * Where a navigation ended.
       */
      result: {
        tab: TabInfo
        context: TabId
        /**
         * The HTTP status of the document.
         */
        status?: number | null
        dialog?: Dialog | null
        download?: Download | null
        url?: string
        title?: string
        text?: string
        /**
         * The links and controls in `text`.
         */
        elements?: Element[]
        /**
         * The cursor of the next page, if there is one.
         */
        cursor?: number | null
        problems?: Problems
      }
    }
    select: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        tab: TabInfo
      }
    }
    activate: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        tab: TabInfo
      }
    }
    info: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        tab: TabInfo
      }
    }
    close: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        closed: TabId
        /**
         * It was the current tab, so now there is none.
         */
        current: boolean
      }
    }
  }
  script: {
    evaluate: {
      arguments: {
        /**
         * Code, or a function of uid's element
         */
        expression: string
        uid?: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * Absent for `undefined`.
         */
        value?: {
          [k: string]: unknown
        }
      }
    }
  }
  console: {
    list: {
      arguments: {
        /**
         * And above
         */
        level?: 'debug' | 'info' | 'warn' | 'error'
        limit?: number
        text?: string
        /**
         * Earlier pages too
         */
        all?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        entries: Message[]
        /**
         * How many older ones match too.
         */
        earlier: number
        /**
         * How many of the oldest the log had no room for.
         */
        dropped: number
      }
    }
    clear: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        cleared: number
      }
    }
  }
  observe: {
    status: {
      arguments: {}
      result: {
        connected: boolean
        buffered: number
        dropped: number
      }
    }
    events: {
      arguments: {
        methods?: string[]
        limit?: number
        drain?: boolean
      }
      result: {
        events: Event[]
        /**
         * How many older ones match too.
         */
        earlier: number
      }
    }
    downloads: {
      arguments: {}
      result: {
        downloads: Download[]
      }
    }
  }
  context: {
    list: {
      arguments: {}
      result: {
        containers: ContainerInfo[]
      }
    }
    new: {
      arguments: {}
      result: {
        userContext: UserContextId
      }
    }
    remove: {
      arguments: {
        /**
         * Id or name
         */
        userContext: string
        confirm?: boolean
      }
      result: {
        removed: UserContextId
        closedTabs: number
      }
    }
    'tabs-in': {
      arguments: {
        /**
         * Id or name
         */
        userContext: string
      }
      result: {
        tabs: TabInfo[]
      }
    }
  }
  spaces: {
    list: {
      arguments: {}
      result: {
        spaces: SpaceInfo[]
        /**
         * How long ago Zen saved this.
         */
        ageSeconds: number
      }
    }
    tabs: {
      arguments: {
        /**
         * Name or uuid; default: the active one
         */
        space?: string
      }
      result: {
        space: SpaceInfo
        tabs: SpaceTab[]
        /**
         * How many more are on sites that are not allowed.
         */
        hidden: number
        ageSeconds: number
      }
    }
  }
  browser: {
    status: {
      arguments: {}
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
    profiles: {
      arguments: {}
      result: {
        candidates: Candidate[]
      }
    }
    version: {
      arguments: {}
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
    connect: {
      arguments: {
        /**
         * Endpoint, port or browser name
         */
        target?: string
      }
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
    disconnect: {
      arguments: {}
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
    launch: {
      arguments: {
        browser?: string
        profile?: string
        headless?: boolean
      }
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
    pool: {
      arguments: {}
      result: {
        broker: Status | null
      }
    }
    close: {
      arguments: {}
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
  }
  cleanup: {
    reset: {
      arguments: {}
      result: {
        closed: TabId[]
        /**
         * Tabs that are still open: one with unsaved changes, or the browser's last.
         */
        kept: TabId[]
      }
    }
    disconnect: {
      arguments: {}
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
  }
  ping: {
    status: {
      arguments: {}
      result: {
        serverVersion: string
        connected: boolean
        browser?: Browser | null
      }
    }
  }
  network: {
    list: {
      arguments: {
        /**
         * Part of the address, or a glob with *
         */
        urlPattern?: string
        method?: string
        /**
         * 404; for list also 4xx, failed or pending
         */
        status?: string
        type?: 'document' | 'fetch' | 'xhr' | 'script' | 'style' | 'image' | 'font' | 'media' | 'other'
        limit?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        requests: Summary[]
        /**
         * How many older ones match too.
         */
        earlier: number
        /**
         * How many of the oldest the log had no room for.
         */
        dropped: number
      }
    }
    detail: {
      arguments: {
        /**
         * Such as r7
         */
        id: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * Such as `r7`.
         */
        id: string
        method: string
        url: string
        type: string
        /**
         * Absent until the response begins.
         */
        status?: number | null
        error?: string | null
        ms?: number | null
        /**
         * Of the response's body.
         */
        bytes?: number | null
        timing: Timing
        request: Message2
        response?: Message2 | null
      }
    }
    wait: {
      arguments: {
        /**
         * Part of the address, or a glob with *
         */
        urlPattern?: string
        method?: string
        until?: 'request' | 'response'
        /**
         * ms
         */
        timeout?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * Such as `r7`.
         */
        id: string
        method: string
        url: string
        type: string
        /**
         * Absent until the response begins.
         */
        status?: number | null
        error?: string | null
        ms?: number | null
        /**
         * Of the response's body.
         */
        bytes?: number | null
      }
    }
    mock: {
      arguments: {
        urlPattern: string
        status?: string
        body?: string
        headers?: {}
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * How many mocks, blocks and logins are in force.
         */
        rules: number
      }
    }
    block: {
      arguments: {
        urlPattern: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * How many mocks, blocks and logins are in force.
         */
        rules: number
      }
    }
    unmock: {
      arguments: {
        urlPattern?: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * How many mocks, blocks and logins are in force.
         */
        rules: number
      }
    }
    auth: {
      arguments: {
        username: string
        password?: string
        urlPattern?: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * How many mocks, blocks and logins are in force.
         */
        rules: number
      }
    }
    cache: {
      arguments: {
        /**
         * For cache; default false
         */
        enabled?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * For cache; default false
         */
        enabled: boolean
      }
    }
    har: {
      arguments: {
        /**
         * Part of the address, or a glob with *
         */
        urlPattern?: string
        method?: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        path: string
        entries: number
        /**
         * How many of the oldest requests the log had no room for.
         */
        dropped: number
      }
    }
  }
  storage: {
    list: {
      arguments: {
        area?: 'cookies' | 'local' | 'session'
        name?: string
        /**
         * Show values
         */
        values?: boolean
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        items: Item[]
      }
    }
    set: {
      arguments: {
        area?: 'cookies' | 'local' | 'session'
        name: string
        value: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        count: number
      }
    }
    delete: {
      arguments: {
        area?: 'cookies' | 'local' | 'session'
        name: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        count: number
      }
    }
    clear: {
      arguments: {
        area: 'cookies' | 'local' | 'session'
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        count: number
      }
    }
    save: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        path: string
        cookies: number
        /**
         * Of local storage.
         */
        items: number
      }
    }
    load: {
      arguments: {
        /**
         * For load
         */
        path: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        path: string
        cookies: number
        /**
         * Of local storage.
         */
        items: number
      }
    }
  }
  emulate: {
    set: {
      arguments: {
        /**
         * de-DE
         */
        locale?: string
        /**
         * Asia/Tokyo
         */
        timezone?: string
        /**
         * latitude,longitude
         */
        geolocation?: string
        userAgent?: string
        offline?: boolean
        /**
         * iPhone, iPad or Pixel
         */
        device?: string
        colorScheme?: 'light' | 'dark'
        /**
         * For this page's origin: notifications, or notifications=denied
         */
        permission?: string
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        context: TabId
        /**
         * The arguments that took effect. Empty after `reset`.
         */
        set: string[]
      }
    }
    reset: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        context: TabId
        /**
         * The arguments that took effect. Empty after `reset`.
         */
        set: string[]
      }
    }
  }
  extensions: {
    list: {
      arguments: {}
      result: {
        extensions: Extension[]
      }
    }
    install: {
      arguments: {
        /**
         * A folder, or on Firefox an .xpi or .zip
         */
        path: string
      }
      result: {
        id: string
        /**
         * With its version.
         */
        name: string
        /**
         * `temporary`, `installed`, `disabled`, or after `uninstall`, `removed`.
         */
        state: string
      }
    }
    uninstall: {
      arguments: {
        id: string
      }
      result: {
        id: string
        /**
         * With its version.
         */
        name: string
        /**
         * `temporary`, `installed`, `disabled`, or after `uninstall`, `removed`.
         */
        state: string
      }
    }
  }
  devtools: {
    scripts: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        scripts: string[]
      }
    }
    source: {
      arguments: {
        /**
         * A script's address, or part of it
         */
        url: string
        /**
         * From 1; for source, the first shown
         */
        line?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        /**
         * The number of the first line in `text`.
         */
        line: number
        /**
         * How many the script has.
         */
        lines: number
        text: string
      }
    }
    breakpoint: {
      arguments: {
        url: string
        line: number
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * The result of an action that only has to say that it was done.
       */
      result: {
        /**
         * Of what was made, such as `b1`.
         */
        id?: string | null
        message: string
      }
    }
    logpoint: {
      arguments: {
        url: string
        line: number
        expression: string
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * The result of an action that only has to say that it was done.
       */
      result: {
        /**
         * Of what was made, such as `b1`.
         */
        id?: string | null
        message: string
      }
    }
    unbreak: {
      arguments: {
        /**
         * Such as b1 or p1; default all
         */
        id?: string
      }
      /**
       * The result of an action that only has to say that it was done.
       */
      result: {
        /**
         * Of what was made, such as `b1`.
         */
        id?: string | null
        message: string
      }
    }
    paused: {
      arguments: {
        /**
         * For paused: ms to wait for a pause
         */
        timeout?: number
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        paused: boolean
        /**
         * Innermost first.
         */
        frames: Frame[]
      }
    }
    step: {
      arguments: {
        direction?: 'over' | 'into' | 'out'
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        paused: boolean
        /**
         * Innermost first.
         */
        frames: Frame[]
      }
    }
    resume: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        paused: boolean
        /**
         * Innermost first.
         */
        frames: Frame[]
      }
    }
    profileStart: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * The result of an action that only has to say that it was done.
       */
      result: {
        /**
         * Of what was made, such as `b1`.
         */
        id?: string | null
        message: string
      }
    }
    profileStop: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        path: string
        hottest: Hot[]
      }
    }
    screencastStart: {
      arguments: {
        /**
         * A screencast ends after this; default 60
         */
        seconds?: number
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * The result of an action that only has to say that it was done.
       */
      result: {
        /**
         * Of what was made, such as `b1`.
         */
        id?: string | null
        message: string
      }
    }
    screencastStop: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        path: string
      }
    }
    vitals: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * In milliseconds, but for `cls`. Null where the browser does not measure it, or it has not happened.
       */
      result: {
        ttfb: number | null
        fcp: number | null
        lcp: number | null
        load: number | null
        /**
         * The slowest interaction that the browser kept: the first, and any over 104 ms.
         */
        inp: number | null
        cls: number | null
      }
    }
    preloadAdd: {
      arguments: {
        expression: string
        /**
         * Tab id
         */
        context?: string
      }
      /**
       * The result of an action that only has to say that it was done.
       */
      result: {
        /**
         * Of what was made, such as `b1`.
         */
        id?: string | null
        message: string
      }
    }
    preloadRemove: {
      arguments: {
        /**
         * Such as b1 or p1; default all
         */
        id?: string
      }
      /**
       * The result of an action that only has to say that it was done.
       */
      result: {
        /**
         * Of what was made, such as `b1`.
         */
        id?: string | null
        message: string
      }
    }
    realms: {
      arguments: {
        /**
         * Tab id
         */
        context?: string
      }
      result: {
        realms: Realm[]
      }
    }
  }
}
export interface Dialog {
  /**
   * `alert`, `confirm`, `prompt` or `beforeunload`.
   */
  type: string
  message: string
  /**
   * The text with which a prompt's field starts.
   */
  defaultValue?: string | null
}
export interface Download {
  url: string
  name: string
  /**
   * `started`, `complete` or `canceled`; or `withheld`, with all else empty, if its site is not allowed.
   */
  status: string
  path?: string | null
}
export interface Element {
  uid: string
  role: string
  name: string
  states: string[]
  /**
   * The name is a guess from the markup.
   */
  guessed?: boolean
}
export interface Form {
  /**
   * Null for the fields that are in no form.
   */
  name: string | null
  fields: Field[]
}
export interface Field {
  uid: string
  role: string
  name: string
  states: string[]
  /**
   * The name is a guess from the markup.
   */
  guessed?: boolean
  type: string
  /**
   * The name under which it is submitted.
   */
  key?: string | null
  constraints: {
    [k: string]: string
  }
  /**
   * The page's own help or error text.
   */
  hint?: string | null
  /**
   * The browser's validation message.
   */
  problem?: string | null
  value?: string | null
  options?: string[]
}
export interface Popup {
  context: TabId
  /**
   * Absent if its site is not allowed.
   */
  url?: string | null
}
export interface Changes {
  /**
   * Each starts with `+` (new), `-` (gone) or `~` (altered).
   */
  lines: string[]
  /**
   * The links and controls in them.
   */
  elements: Element[]
}
/**
 * A tab. Of one whose site is not allowed, only the id is told.
 */
export interface TabInfo {
  context: TabId
  selected: boolean
  url?: string | null
  title?: string | null
  userContext?: UserContextId | null
}
export interface Message {
  level: Level
  text: string
  context: TabId
  count: number
  stack: string[]
}
export interface Event {
  method: string
  params: unknown
}
export interface ContainerInfo {
  userContext: UserContextId
  /**
   * Null where it has none, or where it cannot be told for certain.
   */
  name: string | null
  tabCount: number
}
export interface SpaceInfo {
  uuid: string
  name: string
  active: boolean
  tabCount: number
}
export interface SpaceTab {
  /**
   * The open tab, where its address leaves no doubt which that is.
   */
  context?: TabId | null
  url: string
  title: string
  pinned: boolean
  essential: boolean
}
/**
 * The browser that an agent was given.
 */
export interface Browser {
  name: string
  version: string
  family: Family
  /**
   * It holds a person's logins, so the stricter level of trust applies.
   */
  personal: boolean
  /**
   * It runs elsewhere and cannot see this machine's files.
   */
  remote: boolean
  profile: string | null
  pid: number | null
  /**
   * The container that stands in for the default one, where agents share a throwaway browser.
   */
  userContext: UserContextId | null
}
/**
 * A browser's debugging endpoint.
 */
export interface Candidate {
  endpoint: string
  source: Found
  family: Family
  /**
   * The browser's name, or its family's.
   */
  browser: string
  profile: string | null
  profileDir: string | null
}
/**
 * The broker, its browsers and their agents.
 */
export interface Status {
  pid: number
  version: string
  browsers: BrowserStatus[]
}
export interface BrowserStatus {
  /**
   * An attached browser's address, a throwaway's executable, or a WebDriver server's origin. No credentials.
   */
  source: string
  /**
   * Absent while it starts, or waits for the person's approval.
   */
  browser: Browser | null
  agents: AgentStatus[]
}
export interface AgentStatus {
  name: string
  pid: number
  /**
   * Absent during a call.
   */
  idleSeconds: number | null
  leasedTabs: number
  /**
   * Console and network events that it was too slow to take.
   */
  droppedEvents: number
}
export interface Summary {
  /**
   * Such as `r7`.
   */
  id: string
  method: string
  url: string
  type: string
  /**
   * Absent until the response begins.
   */
  status?: number | null
  error?: string | null
  ms?: number | null
  /**
   * Of the response's body.
   */
  bytes?: number | null
}
/**
 * How many milliseconds each step took.
 */
export interface Timing {
  dns: number
  connect: number
  wait: number
  receive: number
}
/**
 * One direction of an exchange.
 */
export interface Message2 {
  headers: Header[]
  body?: string | null
  /**
   * Why a body that there was is not here.
   */
  omitted?: string | null
}
export interface Header {
  name: string
  value: string
}
export interface Item {
  name: string
  value?: string | null
  /**
   * Of the value, in characters.
   */
  length: number
  /**
   * A cookie's, as in `Set-Cookie`.
   */
  attributes?: string
}
export interface Extension {
  id: string
  /**
   * With its version.
   */
  name: string
  /**
   * `temporary`, `installed`, `disabled`, or after `uninstall`, `removed`.
   */
  state: string
}
export interface Frame {
  function: string
  url: string | null
  line: number
  variables: {
    [k: string]: unknown
  }
}
export interface Hot {
  function: string
  url: string
  line: number
  /**
   * In the function itself, without those that it called.
   */
  ms: number
}
export interface Realm {
  realm: RealmId
  type: string
  origin: string
  /**
   * It belongs to a frame, not to the tab's own document.
   */
  frame: boolean
}
export interface Failure {
  code: Code
  message: string
  /**
   * The next step.
   */
  fix?: string | null
  /**
   * Text that came from a page or a browser.
   */
  details?: string | null
}
export interface Settings {
  /** `attach` never launches a browser; `launch` never looks for a running one; `auto` attaches if it can. */
  mode?: 'auto' | 'attach' | 'launch'
  /** `firefox`, `zen`, `librewolf`, `waterfox`, `floorp`, `chromium`, `chrome`, `brave`, `edge`, `vivaldi`, or the path of an executable. Unset: the Firefox family first. */
  browser?: string
  /** A profile to launch, by its name in the browser. `bidi` is made on demand. Unset: a throwaway profile. */
  profile?: string
  /** Launch without a window. Unset: when there is no display. */
  headless?: boolean
  /** The WebSocket address to attach to: Firefox's `/session` or Chromium's `/devtools/browser/…`. */
  wsUrl?: string
  /** The host to attach to. Unset: `127.0.0.1`. */
  host?: string
  /** The debugging port to attach to. Unset: 9222 is tried last. */
  port?: number
  /** The profile folder of the running browser to attach to. */
  profileDir?: string
  /** Stands in for the system's roaming application data folder during discovery. */
  appDataRoot?: string
  /** Stands in for the system's local application data folder during discovery. */
  localAppDataRoot?: string
  /** Folders of profiles in which discovery looks. */
  discoveryRoots?: string | string[]
  /** A Chromium user data folder in which discovery looks. */
  chromiumDataDir?: string
  /** Get a browser from this Selenium Grid or WebDriver server. */
  webdriverUrl?: string
  /** Allow endpoints that are not on loopback. */
  allowRemote?: boolean
  /** How agents in throwaway browsers are kept apart: a `container` each, or a `process` each. */
  isolation?: 'container' | 'process'
  /** The most throwaway browsers at a time. */
  maxBrowsers?: number
  /** Milliseconds without a call after which a throwaway browser is closed and a personal one is released. */
  browserIdle?: number
  /** Milliseconds after the last agent has gone until the broker releases everything and exits. */
  sessionIdle?: number
  /** Milliseconds that one call may take. */
  timeout?: number
  /** What goes to stderr and the broker's log: a level, or `target=level` pairs. */
  log?: string
  /** `core`, `network` or `devtools`. Each includes the one before. */
  toolset?: 'core' | 'network' | 'devtools'
  /** `inline` fits a result to the limit and says how to get the rest; `full` allows 1 MiB; `file` saves a long result and shows its start. */
  outputMode?: 'inline' | 'full' | 'file'
  /** The limit of a result, in characters. */
  maxInlineLen?: number
  /** `text` for models, or `json` for programs. */
  outputFormat?: 'text' | 'json'
  /** Where screenshots, PDFs, HARs, profiles and downloads are saved. Unset: a private folder in the user's cache. */
  tempDir?: string
  /** The sites that an agent may use in a personal browser, with their subdomains. The lists of the environment and the file add up. */
  allowlist?: string | string[]
  /** Apply the allowlist to throwaway browsers too. */
  allowlistEverywhere?: boolean
  /** Let an agent use every site in a personal browser. */
  dangerouslyAllowAllSites?: boolean
  /** Refuse all that changes a page or the browser. */
  readOnly?: boolean
  /** Ask the person for consent. Off: refuse, naming the command that allows it. */
  prompts?: boolean
  /** Folders from which files may be uploaded. Unset: the client's roots, else the working directory; and `temp_dir`. */
  uploadDirs?: string | string[]
  /** The audit log. Unset: `audit.jsonl` in the state folder. */
  auditLog?: string
  /** Allow `script`, preload scripts and the debugger. Unset: in throwaway browsers only. */
  allowScriptEval?: boolean
  /** Allow `storage`. Unset: in throwaway browsers only. */
  allowStorage?: boolean
  /** Allow mocking and blocking requests. Unset: in throwaway browsers only. */
  allowIntercept?: boolean
  /** Allow installing extensions from `extension_root`. */
  allowExtensionInstall?: boolean
  /** The folder under which an extension must lie to be installed. */
  extensionRoot?: string
  /** Allow `browser.close` on a personal browser. */
  allowBrowserClose?: boolean
}
