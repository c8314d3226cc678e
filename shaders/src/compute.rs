//! A compute shader, in its forms for Vulkan and for CUDA.

use std::fmt::Write;

/// One source, as SPIR-V and as CUDA C++.
#[derive(Clone, Copy)]
pub struct ComputeShader {
    /// Its file's name, less the extension. That is also the name of its CUDA kernel.
    pub name: &'static str,
    /// For Vulkan.
    pub spirv: &'static [u32],
    pub(crate) lowered: &'static str,
    /// A width of 0 stands for the specialisation constant [`WIDTH_CONSTANT`].
    pub(crate) workgroup: [u32; 3],
}

/// The number of [`SpecializationConstants::lanes`](crate::SpecializationConstants::lanes).
pub const WIDTH_CONSTANT: usize = 5;

impl ComputeShader {
    /// The threads in a workgroup, with these specialisation constants.
    pub fn workgroup(&self, constants: &[u32]) -> [u32; 3] {
        let [width, height, depth] = self.workgroup;
        [if width == 0 { constants[WIDTH_CONSTANT] } else { width }, height, depth]
    }

    /// The symbol of its kernel.
    pub fn entry(&self) -> String {
        format!("cugraft_{}", self.name)
    }

    /// A translation unit with one kernel, whose arguments are the push constants. The compiler leaves a GPU's
    /// multiprocessor the registers for `resident_threads`.
    pub fn cuda(&self, constants: &[u32], resident_threads: u32) -> String {
        let [width, height, _] = self.workgroup(constants);
        let mut text = format!("#define ENTRY {}\n", self.entry());
        let sizes = [
            ("WORKGROUP_X", width),
            ("WORKGROUP_Y", height),
            ("MIN_WORKGROUPS", (resident_threads / (width * height)).max(1)),
        ];
        for (name, value) in sizes {
            let _ = writeln!(text, "#define {name} {value}u");
        }
        for (number, value) in constants.iter().enumerate() {
            let _ = writeln!(text, "#define CONSTANT_{number} {value}u");
        }
        text + include_str!("../cuda/prelude.h") + self.lowered + include_str!("../cuda/entry.h")
    }
}
