//! Checks what the compiled kernels use besides their arguments: shared memory, constants and textures.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::Program;

use crate::{
    file::SceneFile,
    lowering::{KernelUse, MAX_SHARED_BYTES},
};

const MAX_STATIC_SHARED_BYTES: u64 = 48 * 1024;

/// `uses` has an entry for each of the program's kernels.
pub(crate) fn check_shared_memory(program: &Program, uses: &[KernelUse]) -> Result<()> {
    for (kernel, uses) in program.kernels().iter().zip(uses) {
        let name = &kernel.name;
        let own = kernel.static_shared_bytes();
        if own > MAX_STATIC_SHARED_BYTES {
            let message = format!(
                "`{name}` has {own} bytes of `__shared__` variables, and a GPU allows \
                 {MAX_STATIC_SHARED_BYTES}"
            );
            return Err(Error::scene(message)
                .at(&uses.name.location)
                .with_help("an `extern __shared__` array can be larger; `shared_bytes` gives its size"));
        }
        if let Some(location) = uses.without_shared_bytes.as_ref().filter(|_| kernel.has_dynamic_shared()) {
            let message =
                format!("`{name}` uses an `extern __shared__` array, and its step has no `shared_bytes`");
            return Err(Error::scene(message)
                .at(location)
                .with_help("give the array's size, or `shared_bytes = 0` if this launch never touches it"));
        }
        if let Some(dynamic) = &uses.max_shared_bytes
            && own + u64::from(dynamic.value) > MAX_SHARED_BYTES.into()
        {
            let message = format!(
                "`{name}` asks for {} bytes of shared memory besides its own {own}, and no GPU has over \
                 {MAX_SHARED_BYTES}",
                dynamic.value
            );
            return Err(Error::scene(message).at(&dynamic.location));
        }
    }
    Ok(())
}

pub(crate) fn notes_on_usage(program: &Program, file: &SceneFile) -> Vec<String> {
    let unset = program.unset_constants().iter().map(|name| {
        format!(
            "nothing sets the `__constant__` `{name}`, so kernels read zeros; \
             [constants] can give it a value"
        )
    });
    let clamped = file.textures.iter().filter(|(_, it)| !it.is_normalised).filter_map(|(name, texture)| {
        let address =
            &texture.address.as_ref().filter(|it| it.value == "wrap" || it.value == "mirror")?.value;
        Some(format!(
            "texture `{}` clamps, because as in CUDA `{address}` works only with `normalised = true`",
            name.value
        ))
    });
    unset.chain(clamped).collect()
}
