//! Compiles `glsl/` to SPIR-V, and lowers the compute shaders from there to CUDA C++.

mod lower;
mod operations;
mod symbols;
mod types;

use std::{
    env,
    error::Error,
    fs, io,
    path::{Path, PathBuf},
};

use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target, VulkanVersion,
    include::{IncludeHandler, IncludeResult, IncludeType},
};

macro_rules! shared_constants {
    ($($(#[$doc:meta])* $name:ident = $value:literal;)*) => {
        pub const CONSTANTS: &str = concat!($("const uint ", stringify!($name), " = ", $value, ";\n",)*);
    };
}

macro_rules! shared_structs {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ident,)* })*) => {
        pub const STRUCTS: &str = concat!($(
            "struct ", stringify!($name), " {\n",
            $(stringify!($kind), " ", stringify!($field), ";\n",)*
            "};\n",
        )*);
    };
}

mod layout {
    include!("../src/layout.rs");
}

mod media_layout {
    include!("../src/media_layout.rs");
}

mod annotation_layout {
    include!("../src/annotation_layout.rs");
}

/// The rasterisers that have a second form, which reads colours. With that code behind a specialisation constant,
/// every pipeline of theirs would take longer to make.
const COLOURED: [&str; 5] = ["small_triangles", "large_triangles", "spheres", "solid_points", "rods"];

struct Includes;

impl IncludeHandler for Includes {
    fn include(&mut self, _: IncludeType, name: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let data = match name {
            "layout" => {
                let parts = [
                    media_layout::CONSTANTS,
                    media_layout::STRUCTS,
                    layout::CONSTANTS,
                    layout::STRUCTS,
                    annotation_layout::CONSTANTS,
                    annotation_layout::STRUCTS,
                ];
                format!("#ifndef address\n#define address uvec2\n{}#endif\n", parts.concat())
            }
            file => fs::read_to_string(format!("glsl/{file}")).ok()?,
        };
        Some(IncludeResult { name: name.into(), data })
    }
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=glsl");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let compiler = Compiler::acquire().ok_or("glslang did not start")?;
    let target = Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let options = CompilerOptions { target, ..Default::default() };
    for path in files_under(Path::new("glsl"))? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stage = match name.rsplit('.').next() {
            Some("vert") => ShaderStage::Vertex,
            Some("frag") => ShaderStage::Fragment,
            Some("comp") => ShaderStage::Compute,
            _ => continue,
        };
        let text = fs::read_to_string(&path)?;
        let mut forms = vec![(name.to_string(), None)];
        if let Some(stem) = name.strip_suffix(".comp").filter(|stem| COLOURED.contains(stem)) {
            forms.push((format!("{stem}_coloured.comp"), Some(&[("READS_COLOURS", Some("1"))][..])));
        }
        for (name, defines) in forms {
            let source = ShaderSource::from(text.clone());
            let mut includes = Includes;
            let words = ShaderInput::new(&source, stage, &options, defines, Some(&mut includes))
                .and_then(|input| compiler.create_shader(input)?.compile())
                .map_err(|error| format!("{name}: {error}"))?;
            fs::write(out.join(format!("{name}.rs")), format!("{words:?}"))?;
            // The hardware rasteriser's shaders run on Vulkan alone.
            if !path.starts_with("glsl/hardware") {
                let lower::Lowered { source, workgroup } = lower::lower(&rspirv::dr::load_words(words)?);
                fs::write(out.join(format!("{name}.cu")), source)?;
                fs::write(out.join(format!("{name}.size")), format!("{workgroup:?}"))?;
            }
        }
    }
    Ok(())
}
