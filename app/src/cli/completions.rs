//! `completions`: a script for the user's shell.

use clap::{Command, CommandFactory, builder::PossibleValuesParser};
use clap_complete::Shell;
use cugraft_error::Result;
use cugraft_scene::Scene;

use super::arguments::CommandLine;
use crate::console;

pub(super) fn print(shell: Shell) -> Result<()> {
    // Only bash goes on to files where no name matches.
    let with_scenes = |command: Command| {
        command.mut_args(|it| {
            if it.get_id() == "scene" && shell == Shell::Bash {
                it.value_parser(PossibleValuesParser::new(Scene::built_in()))
            } else {
                it
            }
        })
    };
    let full = CommandLine::command();
    // The generators would offer hidden commands too.
    let shown = full.get_subcommands().filter(|command| !command.is_hide_set()).cloned().map(with_scenes);
    let mut command =
        with_scenes(Command::new("cugraft").version(env!("CARGO_PKG_VERSION")).args(full.get_arguments()))
            .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "cugraft", &mut script);
    console::print(String::from_utf8_lossy(&script).trim_end())
}
