//! What both compilers tell of structs, and of the addresses that kernels may store. None of it needs a GPU.

use cugraft_kernels::{Cache, Compiler, Field, Program, Request, Sources};

use crate::{
    register,
    support::{Need, Suite},
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Nvrtc]):
        fields_are_where_the_abi_puts_them,
        a_pointee_tells_whether_it_holds_a_pointer,
        a_kernel_tells_whether_it_has_addresses_of_its_program,
    );
}

fn on_both(source: &str, types: &[&str], kernels: &[&str]) -> [Program; 2] {
    let mut request = Request::new();
    types.iter().for_each(|name| _ = request.type_named(name));
    kernels.iter().for_each(|name| _ = request.kernel(name, 1));
    [Compiler::for_gpu(90, u32::MAX), Compiler::for_cpu()].map(|compiler| {
        let compiler = compiler.unwrap().with_cache(Cache::disabled());
        compiler.compile(&Sources::from_text("k.cu", source), &request).unwrap_or_else(|it| panic!("{it}"))
    })
}

fn describe(field: &Field) -> String {
    let Field { path, offset, family, lane_bytes, lanes, .. } = field;
    let mut text = format!("{path} {offset} {family:?}{lane_bytes}x{lanes}");
    text.extend(field.axes.iter().map(|axis| format!(" [{}:{}]", axis.length, axis.stride)));
    text.extend(field.bits.iter().map(|bits| format!(" {bits:?}")));
    text.extend(field.is_pointer.then_some(" pointer"));
    text.extend(field.is_in_union.then_some(" union"));
    text
}

fn fields_are_where_the_abi_puts_them() {
    let source = "enum Mood : unsigned char { CALM };
        struct Empty {};
        struct Base { float q; virtual float f() const = 0; };
        namespace sim { typedef short Pair[3]; struct Inner { float3 p; const Pair a[2]; }; }
        class All : public Base, Empty {
            sim::Inner in[2]; bool b; Mood mood; union { int i; float f32; }; unsigned low : 3, : 6, high : 7;
            float* __restrict__ next; static int count; double2 d; void (*call)(int);
            float f() const override { return 1; }
        };
        template <class T> struct alignas(32) Boxed { T x; struct { uchar4 y; } named; Empty none; };
        __global__ void unused(int* p) { *p = 1; }";
    let expected: [&[&str]; 4] = [
        &[
            "__vptr 0 Other8x1 pointer",
            "q 8 Floating4x1",
            "in.p 12 Floating4x3 [2:24]",
            "in.a 24 Signed2x1 [2:24] [2:6] [3:2]",
            "b 60 Boolean1x1",
            "mood 61 Signed1x1",
            "i 64 Signed4x1 union",
            "f32 64 Floating4x1 union",
            "low 68 Unsigned4x1 0..3",
            "high 69 Unsigned4x1 1..8",
            "next 72 Other8x1 pointer",
            "d 80 Floating8x2",
            "call 96 Other8x1 pointer",
        ],
        &["x 0 Unsigned8x1", "named.y 8 Unsigned1x4"],
        &["__vptr 0 Other8x1 pointer", "q 8 Floating4x1"],
        &[],
    ];
    for program in on_both(source, &["All", "Boxed<size_t>", "Base", "Empty", "float3", "Mood"], &[]) {
        for (kind, expected) in program.types().iter().zip(expected) {
            assert_eq!(Vec::from_iter(kind.fields.as_ref().unwrap().iter().map(describe)), expected);
        }
        assert!(program.types()[4..].iter().all(|kind| kind.fields.is_none()));
    }
}

fn a_pointee_tells_whether_it_holds_a_pointer() {
    let source = "struct Plain { double x; }; struct Node { Node* next; };
        struct Shared : virtual Plain { int k; };
        __global__ void k(Plain*, Node*, Node**, Plain* const*, Shared*, unsigned long long*) {}";
    for program in [&[][..], &["Node"]].into_iter().flat_map(|named| on_both(source, named, &["k"])) {
        let plain = program.kernels()[0].parameters[0].element.fields.as_ref().unwrap();
        assert_eq!(Vec::from_iter(plain.iter().map(describe)), ["x 0 Floating8x1"]);
        let elements = || program.kernels()[0].parameters.iter().map(|it| &it.element);
        assert_eq!(
            Vec::from_iter(elements().map(|it| it.holds_pointer())),
            [false, true, true, true, true, false]
        );
        assert_eq!(
            Vec::from_iter(elements().map(|it| it.is_pointer)),
            [false, false, true, true, false, false]
        );
    }
}

fn a_kernel_tells_whether_it_has_addresses_of_its_program() {
    let source = "typedef unsigned long long Word;
        struct Shape { __device__ virtual int sides() { return 3; } };
        __device__ int total;
        static __device__ __noinline__ float twice(float x) { return 2 * sinf(x); }
        __global__ void plain(Word* p) { __shared__ int s[4]; s[*p] = twice(*p); printf(\"%d\", s[1]); }
        __global__ void waiting(Word* p) { __syncthreads(); *p = __shfl_xor_sync(~0u, *p, 1); assert(*p); }
        __global__ void object(Word* p) { Shape shape; memcpy(p, &shape, 8); }
        __global__ void heap(Word* p) { *p = (Word) new int; }
        __global__ void function(Word* p) { *p = (Word)&twice; }
        __global__ void variable(Word* p) { *p = (Word)&total; }";
    for program in on_both(source, &[], &["plain", "waiting", "object", "heap", "function", "variable"]) {
        for kernel in program.kernels() {
            let name = kernel.name.as_str();
            assert_eq!(
                kernel.may_store_own_addresses(),
                !["plain", "waiting", "variable"].contains(&name),
                "{name}"
            );
            assert!(name == "object" || kernel.uses_variables() == (name == "variable"), "{name}");
        }
    }
}
