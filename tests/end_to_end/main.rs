//! End-to-end tests. A test says what it needs, and is shown as ignored where that is missing.
//! One that takes a back end runs on each.

mod arrays;
mod bad_scenes;
mod batches;
mod command_line;
mod compiling;
mod data_files;
mod desktops;
mod examples;
mod faults;
mod geometry;
mod graphs;
mod growth;
mod interruptions;
mod isosurface;
mod language;
mod layouts;
mod leaks;
mod library;
mod limits;
mod machines;
mod naming;
mod outputs;
mod overflows;
mod overlay;
mod physics;
mod pictures;
mod plans;
mod porting;
mod post;
mod raster;
mod saving;
mod scenes;
mod seeing;
mod setting;
mod stamps;
mod steps;
mod support;
mod threads;
mod wild;
mod window;
mod workbench;

fn main() -> std::process::ExitCode {
    if std::env::var_os(support::process::AS_COMMAND).is_some() {
        return cugraft::run_command_line();
    }
    let mut suite = support::Suite::new();
    arrays::add(&mut suite);
    bad_scenes::add(&mut suite);
    batches::add(&mut suite);
    command_line::add(&mut suite);
    compiling::add(&mut suite);
    data_files::add(&mut suite);
    desktops::add(&mut suite);
    examples::add(&mut suite);
    faults::add(&mut suite);
    geometry::add(&mut suite);
    graphs::add(&mut suite);
    growth::add(&mut suite);
    interruptions::add(&mut suite);
    isosurface::add(&mut suite);
    language::add(&mut suite);
    layouts::add(&mut suite);
    leaks::add(&mut suite);
    library::add(&mut suite);
    limits::add(&mut suite);
    machines::add(&mut suite);
    naming::add(&mut suite);
    outputs::add(&mut suite);
    overflows::add(&mut suite);
    overlay::add(&mut suite);
    physics::add(&mut suite);
    pictures::add(&mut suite);
    plans::add(&mut suite);
    porting::add(&mut suite);
    post::add(&mut suite);
    raster::add(&mut suite);
    saving::add(&mut suite);
    scenes::add(&mut suite);
    seeing::add(&mut suite);
    setting::add(&mut suite);
    stamps::add(&mut suite);
    steps::add(&mut suite);
    threads::add(&mut suite);
    wild::add(&mut suite);
    window::add(&mut suite);
    workbench::add(&mut suite);
    suite.run()
}
