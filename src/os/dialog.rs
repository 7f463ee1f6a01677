//! A native dialog, through the system's own program for it. Its text travels as data, never inside a script.

use std::io::Read;
use std::process::{Child, Command, Stdio};

const TITLE: &str = "bidi-browser-mcp";

const APPLESCRIPT: &str = "on run argv
activate
set picked to choose from list (items 4 thru -1 of argv) with title (item 1 of argv) with prompt (item 2 of argv) default items {item 3 of argv}
if picked is not false then return item 1 of picked
end run";

const POWERSHELL: &str = "Add-Type -AssemblyName System.Windows.Forms
$form = New-Object Windows.Forms.Form -Property @{Text=$env:DIALOG_TITLE; AutoSize=$true; AutoSizeMode='GrowAndShrink'; TopMost=$true; StartPosition='CenterScreen'}
$panel = New-Object Windows.Forms.FlowLayoutPanel -Property @{FlowDirection='TopDown'; AutoSize=$true; Padding=12}
$panel.Controls.Add((New-Object Windows.Forms.Label -Property @{Text=$env:DIALOG_TEXT; AutoSize=$true; UseMnemonic=$false; MaximumSize='420,0'}))
foreach ($option in $env:DIALOG_OPTIONS.Split([char]10)) {
  $button = New-Object Windows.Forms.Button -Property @{Text=$option; AutoSize=$true; UseMnemonic=$false}
  $button.Add_Click({ $form.Tag = $this.Text; $form.Close() })
  $panel.Controls.Add($button)
}
$form.Controls.Add($panel); [void]$form.ShowDialog()
[Console]::OutputEncoding = New-Object Text.UTF8Encoding; [Console]::Write($form.Tag)";

/// A command that prints the chosen option, or nothing if the person dismisses it.
fn command(text: &str, options: &[String], default: &str) -> Option<Command> {
    let program = |name| which::which(name).ok().map(Command::new);
    let mut command;
    if cfg!(target_os = "macos") {
        command = program("osascript")?;
        command.args(["-e", APPLESCRIPT, TITLE, text, default]).args(options);
    } else if cfg!(windows) {
        command = program("powershell")?;
        command.args(["-NoProfile", "-Command", POWERSHELL]);
        command.envs([("DIALOG_TITLE", TITLE), ("DIALOG_TEXT", text), ("DIALOG_OPTIONS", &options.join("\n"))]);
    } else if let Some(zenity) = program("zenity") {
        command = zenity;
        command.args(["--question", "--switch", "--no-markup", "--width=420", "--title", TITLE]);
        command.arg(format!("--text={text}")).args(options.iter().map(|option| format!("--extra-button={option}")));
    } else {
        command = program("kdialog")?;
        // Qt reads a label as HTML if it looks like it.
        command
            .args(["--title", TITLE, "--default", default, "--combobox", &text.replace('<', "‹"), "--"])
            .args(options);
    }
    Some(command)
}

/// Takes the dialog off the screen when nobody waits for it any more.
struct Shown(Child);

impl Drop for Shown {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The index of the option that the person chose, `default` if they dismissed it, and `None` where no dialog can be
/// shown.
pub async fn dialog(text: &str, options: &[String], default: usize) -> Option<usize> {
    let mut command = command(text, options, options.get(default)?)?;
    let mut shown = Shown(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().ok()?);
    let read = |mut pipe: Box<dyn Read + Send>| {
        tokio::task::spawn_blocking(move || std::io::read_to_string(&mut pipe).unwrap_or_default())
    };
    let complaints = read(Box::new(shown.0.stderr.take()?));
    let printed = read(Box::new(shown.0.stdout.take()?)).await.ok()?;
    match options.iter().position(|option| option == printed.trim_end_matches(['\r', '\n'])) {
        // The exit code is the same for a dismissal and for a display that cannot be opened.
        None if complaints.await.ok()?.contains("display") => None,
        choice => Some(choice.unwrap_or(default)),
    }
}
