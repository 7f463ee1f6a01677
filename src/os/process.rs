//! Other processes: starting them so that they outlive us, and ending them.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Gives `command` no stdio and a process group of its own, so that nothing aimed at us reaches it.
pub fn detach(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null())
}

/// A command for `program` that, on Unix, does not stay our child. Some MCP clients kill a server's whole tree.
pub fn orphan(program: &Path) -> Command {
    if !cfg!(unix) {
        return Command::new(program);
    }
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#""$@" &"#, "sh"]).arg(program);
    shell
}

/// The arguments of a process, joined by spaces, or `None` if it does not run.
pub fn command_line(pid: u32) -> Option<String> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new();
    let details = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
    let process = system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie)?;
    Some(process.cmd().join(" ".as_ref()).to_string_lossy().into_owned())
}

#[cfg(unix)]
mod system {
    use rustix::process::{Pid, Signal};

    use super::io;

    fn checked(pid: u32) -> io::Result<Pid> {
        // Group 1 would mean every process.
        Ok(i32::try_from(pid).ok().filter(|&pid| pid > 1).and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?)
    }

    /// Asks a process to quit in its own time. It does not wait.
    pub fn quit(pid: u32) -> io::Result<()> {
        Ok(rustix::process::kill_process(checked(pid)?, Signal::TERM)?)
    }

    /// Like [`quit`], as by Ctrl+C.
    pub fn interrupt(pid: u32) -> io::Result<()> {
        Ok(rustix::process::kill_process(checked(pid)?, Signal::INT)?)
    }

    /// Lets a suspended process run again. One that runs is not affected.
    pub fn resume(pid: u32) -> io::Result<()> {
        Ok(rustix::process::kill_process(checked(pid)?, Signal::CONT)?)
    }

    pub fn kill(pid: u32) -> io::Result<()> {
        Ok(rustix::process::kill_process(checked(pid)?, Signal::KILL)?)
    }

    /// Kills a process that was started with [`super::detach`], and all that it started.
    pub fn kill_tree(pid: u32) -> io::Result<()> {
        Ok(rustix::process::kill_process_group(checked(pid)?, Signal::KILL)?)
    }

    pub fn is_root() -> bool {
        rustix::process::geteuid().is_root()
    }
}

#[cfg(windows)]
mod system {
    use super::{Command, detach, io};

    fn taskkill(pid: u32, flags: &[&str]) -> io::Result<()> {
        let status = detach(Command::new("taskkill").args(flags).args(["/PID", &pid.to_string()])).status()?;
        if status.success() { Ok(()) } else { Err(io::Error::other(format!("taskkill ended with {status}"))) }
    }

    /// Asks a process to quit in its own time. It does not wait.
    pub fn quit(pid: u32) -> io::Result<()> {
        taskkill(pid, &[])
    }

    pub use quit as interrupt;

    /// Windows has no signal that suspends a process.
    pub fn resume(_: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn kill(pid: u32) -> io::Result<()> {
        taskkill(pid, &["/F"])
    }

    /// Kills a process, and all that it started.
    pub fn kill_tree(pid: u32) -> io::Result<()> {
        taskkill(pid, &["/T", "/F"])
    }

    pub fn is_root() -> bool {
        false
    }
}

pub use system::{interrupt, is_root, kill, kill_tree, quit, resume};
