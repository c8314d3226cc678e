//! Has a scene's kernels compiled, and points what goes wrong at the line of the scene that asked for it.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::{Compiler, Error as Failure, Mismatch, Program, Sources};

use crate::{
    lowering::{CompileJob, KernelUse},
    plan::wrong_count,
};

const COMMON_TYPES: [&str; 8] = ["float", "float2", "float3", "float4", "double", "int", "uint", "uchar4"];

/// `sources` are the scene's own.
pub(crate) fn compile(job: &CompileJob, sources: &Sources, compiler: &Compiler) -> Result<Program> {
    let needed = cugraft_assets::step_files().filter(|(name, _)| job.library_files.contains(name));
    // `after` prepends, so folding from the right keeps the files' order. `sort.cu` uses `prefix.cu`.
    let all =
        needed.rfold(sources.clone(), |all, (name, text)| all.after(&format!("cugraft/{name}.cu"), text));
    compiler.compile(&all, &job.request).map_err(|failure| match locate(&failure, job, sources, compiler) {
        Some(error) => error.with_source(failure),
        None => failure.into(),
    })
}

/// `None` if the mistake is not in the scene file.
fn locate(failure: &Failure, job: &CompileJob, sources: &Sources, compiler: &Compiler) -> Option<Error> {
    let error = Error::scene(failure.to_string());
    match failure {
        Failure::NoSuchKernel(name) => {
            let location = &job.kernels.iter().find(|it| it.name.value == *name)?.name.location;
            let known = sources.kernel_names();
            if !known.iter().any(|known| name.split('<').next() == Some(known)) {
                return Some(error.at(location).suggesting(name, known.iter().map(String::as_str)));
            }
            let error = Error::scene(format!("`{name}` is not the whole name of exactly one kernel"));
            Some(error.at(location).with_help(
                "give a template's arguments and a namespace, as in `sim::step<float>`. A size must go \
                 through [defines] to be one. Overloaded kernels cannot be told apart, and on a GPU it takes \
                 nvcc to tell one from a host function. `::name` passes over what `using namespace` brings",
            ))
        }
        Failure::NoSuchType(name) => {
            let error = error.at(&job.types.iter().find(|it| it.value == *name)?.location);
            Some(
                error
                    .suggesting(name, COMMON_TYPES)
                    .or_nearest(name, COMMON_TYPES.into_iter().chain(sources.words())),
            )
        }
        Failure::Mismatch(Mismatch { kernel, form, unknown, .. }) => {
            let KernelUse { name, args, locations, .. } = &job.kernels[*kernel];
            if let (None, Some(args)) = (form, args) {
                let mut plain = job.request.without_kernels();
                plain.kernel(&name.value, 1);
                let program = compiler.compile(sources, &plain);
                return Some(
                    program.map_or(error, |it| wrong_count(&it.kernels()[0], args.value)).at(&args.location),
                );
            }
            let error = error.at(form.and_then(|form| locations.get(form)).unwrap_or(&name.location));
            Some(unknown.iter().fold(error, |error, unknown| {
                error.or_nearest(unknown, sources.words().filter(|word| word != unknown))
            }))
        }
        _ => None,
    }
}
