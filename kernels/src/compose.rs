//! Writes the device functions that stand between an entry point's words and the user's structs and variables.
//!
//! The compiler finds each field and its type, so no C++ is parsed. A line that can fail has a file name of
//! its own, by which a failure is traced to the part of the request that caused it.

use crate::{Error, Form, Mismatch, request::spelling};

/// The threads that copy a variable.
pub(crate) const VARIABLE_THREADS: u32 = 128;

/// Generated code, and what it means if each of its marked lines fails.
#[derive(Default)]
pub(crate) struct Unit {
    pub(crate) text: String,
    failures: Vec<Option<Error>>,
}

impl Unit {
    pub(crate) fn line(&mut self, code: &str) {
        self.text += &format!("#line 1 \"<cugraft>\"\n{code}\n");
    }

    pub(crate) fn checked(&mut self, code: &str, failure: Error) {
        self.text += &format!("#line 1 \"<cugraft {}>\"\n{code}\n", self.failures.len());
        self.failures.push(Some(failure));
    }

    /// What a compiler's complaint means, if it is about a marked line.
    pub(crate) fn failure(&mut self, complaint: &str) -> Option<Error> {
        let index: usize = complaint.strip_prefix("<cugraft ")?.split_once('>')?.0.parse().ok()?;
        self.failures.get_mut(index)?.take()
    }
}

/// Builds the function `cugraft_adapter_N` for request N.
pub(crate) struct Adapter<'a> {
    unit: &'a mut Unit,
    kernel: usize,
    forms: usize,
    parameters: Vec<String>,
    body: String,
    /// Whether what it builds must last after it returns.
    is_lasting: bool,
}

impl<'a> Adapter<'a> {
    pub(crate) fn new(unit: &'a mut Unit, kernel: usize) -> Self {
        Self { unit, kernel, forms: 0, parameters: Vec::new(), body: String::new(), is_lasting: false }
    }

    /// Calls the kernel `name`, whose parameters are the type list `declared`. Each of these returns the function's name.
    pub(crate) fn call(mut self, name: &str, declared: &str, forms: &[Form]) -> Result<String, Error> {
        let count = forms.len();
        self.require(
            &format!("cugraft::length({declared}()) == {count}"),
            None,
            format!("kernel `{name}` does not take {count} arguments"),
        );
        let mut values = Vec::new();
        for (index, form) in forms.iter().enumerate() {
            let (kind, value) = (
                format!("cugraft::Nth<{index}, {declared}>::Type"),
                format!("cugraft_{index}.cugraft_value"),
            );
            self.body += &format!("cugraft::Blank<{kind}> cugraft_{index};\n");
            self.set(form, (&kind, &value), &format!("parameter {} of kernel `{name}`", index + 1))?;
            values.push(value);
        }
        self.body += &format!("{name}({});", values.join(", "));
        Ok(self.finish())
    }

    /// Makes a copy of the variable `name` with `form` set in it. On the CPU that becomes the variable, and on a GPU the
    /// host must copy it there, because a kernel may not write constant memory.
    pub(crate) fn variable(mut self, name: &str, form: &Form) -> Result<String, Error> {
        let kind = format!("cugraft_variable_{}", self.kernel);
        self.lookup(
            &format!("using {kind} = decltype({name}); using {kind}_at = decltype(&{name});"),
            None,
            name,
            format!("the source has no variable `{name}`"),
        );
        self.require(
            &format!("!cugraft::is_const<{kind}>"),
            None,
            format!("`{name}` is `const`, so it cannot be set"),
        );
        self.parameters.push(format!("cugraft::Boxed<{kind}>* cugraft_copy"));
        self.body += &format!("if (!cugraft::start_from(cugraft_copy, {name})) return;\n");
        self.is_lasting = true;
        self.set(form, (&kind, "cugraft_copy->cugraft_value"), &format!("`{name}`"))?;
        self.body +=
            &format!("\n#ifdef CUGRAFT_CPU\nmemcpy(&{name}, cugraft_copy, sizeof({kind}));\n#endif\n");
        Ok(self.finish())
    }

    /// Converts the member `path` of each value of type `from` to `lanes` values of type `to`.
    pub(crate) fn member(
        mut self,
        from: &str,
        path: &[String],
        (to, lanes): (&str, u32),
    ) -> Result<String, Error> {
        let to = spelling(to)?;
        let (value, label, access) = self.follow(from, path, None)?;
        let wanted = if lanes == 1 { "a number" } else { "a vector of floats or doubles" };
        self.require(
            &format!("cugraft::gives_lanes<cugraft::Plain<decltype({value})>>({lanes})"),
            None,
            format!("{label} is not {wanted}"),
        );
        self.parameters
            .push(format!("{to}* cugraft_to, const {}* cugraft_from, size_t cugraft_count", spelling(from)?));
        self.body += &format!(
            "size_t cugraft_i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
             if (cugraft_i < cugraft_count) cugraft::convert<{lanes}>(cugraft_to + {lanes} * cugraft_i, cugraft_from[cugraft_i]{access});"
        );
        Ok(self.finish())
    }

    /// Checks that the type `from` has the member `path`. It returns such a member for `decltype`, its name
    /// for messages, and the code that selects it.
    fn follow(
        &mut self,
        from: &str,
        path: &[String],
        form: Option<usize>,
    ) -> Result<(String, String, String), Error> {
        let mut value = format!("cugraft::some<{}>()", spelling(from)?);
        let (mut label, mut access) = (from.to_owned(), String::new());
        for field in path {
            access += &format!(".{}", identifier(field)?);
            value += &format!(".{field}");
            self.lookup(
                &format!("static_assert(sizeof({value}) > 0, \"\");"),
                form,
                field,
                format!("{label} has no field `{field}`"),
            );
            label = format!("`{from}{access}`");
        }
        Ok((value, label, access))
    }

    fn finish(self) -> String {
        let name = format!("cugraft_adapter_{}", self.kernel);
        self.unit.line(&format!(
            "__device__ __forceinline__ void {name}({}) {{\n{}\n}}",
            self.parameters.join(", "),
            self.body
        ));
        name
    }

    /// Gives `value`, of type `kind`, its `form`. `label` names it in messages.
    fn set(&mut self, form: &Form, (kind, value): (&str, &str), label: &str) -> Result<(), Error> {
        let (at, own) = (Some(self.forms), format!("cugraft_{}_{}", self.kernel, self.forms));
        let word = format!("{own}_word");
        self.forms += 1;
        self.unit.line(&format!("using {own} = cugraft::Plain<{kind}>;"));
        let (value, length) =
            (format!("cugraft::writable({value})"), format!("cugraft::Array<{own}>::length"));
        match form {
            Form::Word => {
                self.require(
                    &format!("{length} == 0"),
                    at,
                    format!("{label} is an array, so it takes a list or a whole buffer"),
                );
                self.parameters.push(format!("{own} {word}"));
                self.body += &format!("memcpy(&{value}, &{word}, sizeof {word});\n");
            }
            Form::Buffer(element, count) => {
                let bytes = format!("{count}ull * sizeof({})", spelling(element)?);
                self.require(
                    &format!("{length} == 0 || {bytes} <= sizeof({own})"),
                    at,
                    format!("{label} is an array too short for the buffer's {count} values"),
                );
                self.parameters.push(format!("cugraft::Array<{own}>::Word {word}"));
                self.body += &format!("cugraft::take_buffer({value}, {word}, {bytes});\n");
            }
            Form::Element(element, path) => {
                let (source, name, access) = self.follow(element, path, at)?;
                let kind = format!("cugraft::Plain<decltype({source})>");
                self.require(
                    &format!("!cugraft::is_pointer<{own}> || cugraft::is_pointer<{kind}>"),
                    at,
                    format!("{label} is a pointer, and the step gives a value; `&values[i]` is an address"),
                );
                self.require(
                    &format!("cugraft::takes_element<{own}, {kind}>()"),
                    at,
                    format!("{label} cannot hold every {name}; give the two one type"),
                );
                self.parameters.push(format!("{} const* {word}", spelling(element)?));
                self.body += &format!("cugraft::take_element({value}, (*{word}){access});\n");
            }
            Form::Null => {
                self.require(
                    &format!("cugraft::is_pointer<{own}>"),
                    at,
                    format!("{label} is not a pointer, so it cannot be null"),
                );
                self.body += &format!("{value} = nullptr;\n");
            }
            Form::Texture(element, sampler) => {
                self.require(
                    &format!("cugraft::same<{own}, cudaTextureObject_t>"),
                    at,
                    format!("{label} is not a cudaTextureObject_t"),
                );
                self.parameters.push(format!("const {}* {word}", spelling(element)?));
                match self.is_lasting {
                    true => self.unit.line(&format!("__device__ cugraft::Texture {own}_texture;")),
                    false => self.body += &format!("cugraft::Texture {own}_texture;\n"),
                }
                let ([x, y, z], edge) = (sampler.size, format!("{:?}", sampler.edge).to_uppercase());
                self.body += &format!(
                    "{own}_texture = cugraft::texture_of({word}, {x}, {y}, {z}, cugraft::{edge}, {}, {});
                     {value} = (cudaTextureObject_t)&{own}_texture;\n",
                    sampler.is_linear, sampler.is_normalised
                );
            }
            Form::Fields(fields) => {
                self.require(
                    &format!("__is_class({own}) || __is_union({own})"),
                    at,
                    format!("{label} is not a struct"),
                );
                for (field, form) in fields {
                    let kind = format!("decltype(cugraft::some<{own}>().{})", identifier(field)?);
                    self.lookup(
                        &format!("static_assert(sizeof({kind}) > 0, \"\");"),
                        Some(self.forms),
                        field,
                        format!("{label} has no field `{field}` that can be set"),
                    );
                    self.set(
                        form,
                        (&kind, &format!("{value}.{field}")),
                        &format!("field `{field}` of {label}"),
                    )?;
                }
            }
            Form::Items(items) => {
                let count = items.len();
                self.require(
                    &format!("cugraft::takes_list<{own}>({count})"),
                    at,
                    format!("{label} is neither a vector of {count} nor an array with room for {count}"),
                );
                for (index, form) in items.iter().enumerate() {
                    let kind = format!("decltype(cugraft::part<{index}>(cugraft::some<{own}>()))");
                    self.set(
                        form,
                        (&kind, &format!("cugraft::part<{index}>({value})")),
                        &format!("item {} of {label}", index + 1),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn require(&mut self, condition: &str, form: Option<usize>, problem: String) {
        let mismatch = Mismatch { kernel: self.kernel, form, unknown: None, problem };
        self.unit.checked(&format!("static_assert({condition}, \"\");"), Error::Mismatch(mismatch));
    }

    fn lookup(&mut self, code: &str, form: Option<usize>, name: &str, problem: String) {
        self.unit.checked(
            code,
            Error::Mismatch(Mismatch { kernel: self.kernel, form, unknown: Some(name.into()), problem }),
        );
    }
}

pub(crate) fn identifier(name: &str) -> Result<&str, Error> {
    match name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    {
        true => Ok(name),
        false => Err(Error::Request(format!("`{name}` cannot be a name in C++"))),
    }
}
