// Generated from the Rust definitions by `npm run generate`.

/**
 * A tab as an agent names it: `t3`.
 */
export type TabId = string
/**
 * A user context: a Firefox container or a Chromium browser context.
 */
export type UserContextId = string
/**
 * Which protocol a browser speaks: Firefox's family BiDi, Chromium's CDP.
 */
export type Family = 'firefox' | 'chromium'
/**
 * How an endpoint was found.
 */
export type Found = 'given' | 'port-file' | 'process' | 'default-port'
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
        accepted: boolean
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
}
export interface Dialog {
  /**
   * `alert`, `confirm`, `prompt` or `beforeunload`.
   */
  type: string
  message: string
}
export interface Download {
  url: string
  name: string
  /**
   * `started`, `complete` or `canceled`.
   */
  status: string
  path?: string | null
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
export interface Event {
  method: string
  params: unknown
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
