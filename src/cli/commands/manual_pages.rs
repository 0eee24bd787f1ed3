//! `bundle manual-pages`, which is hidden, since only `make docs` needs it.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use crate::base::error::{Error, Result};
use crate::cli::ExitStatus;
use crate::cli::help::{self, HelpLength, JOBS};
use crate::cli::output::rule_pages::{self, GENERATED};
use crate::disk::{self, WantedFile};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    directory: PathBuf,
}

pub(in crate::cli) fn run(arguments: &Arguments, definition: clap::Command) -> Result<ExitStatus> {
    let page = |name: &str, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
        let mut bytes = Vec::new();
        write(&mut bytes).map_err(|cause| Error::io(format_args!("make {name}"), &cause))?;
        let path = arguments.directory.join(name);
        Ok(WantedFile { path, bytes })
    };

    let mut pages = vec![
        page("commands.md", &|out| write_commands(&definition, out)),
        page("rules.md", &rule_pages::write_index),
    ];
    for (group, topic) in rule_pages::groups() {
        let name = format!("rules/{group}.md");
        pages.push(page(&name, &|out| {
            rule_pages::write_group(group, topic, out)
        }));
    }

    disk::write_together(&pages.into_iter().collect::<Result<Vec<_>>>()?)?;
    Ok(ExitStatus::Done)
}

fn write_commands(definition: &clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let mut program = help::arranged(definition.clone().term_width(100), HelpLength::Full);
    writeln!(out, "# Commands\n\n{GENERATED}\n")?;
    writeln!(
        out,
        "This is what `bundle --help` and `bundle COMMAND --help` print.\n"
    )?;
    write_help(&mut program, out)?;

    for (job, names) in JOBS {
        writeln!(out, "\n## {job}")?;
        for name in *names {
            if let Some(command) = program.find_subcommand_mut(name) {
                write_command(command, out)?;
            }
        }
    }
    Ok(())
}

fn write_command(command: &mut clap::Command, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "\n### `{}`\n",
        command.get_bin_name().unwrap_or_default()
    )?;
    write_help(command, out)?;

    for inner in command.get_subcommands_mut() {
        if inner.get_name() != "help" {
            write_command(inner, out)?;
        }
    }
    Ok(())
}

fn write_help(command: &mut clap::Command, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "```text")?;
    for line in command.render_help().to_string().lines() {
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out, "```")
}
