//! Cargo refuses a cycle among crates. This refuses one among the modules of each crate under `app/`.
//!
//! A module uses another if it names one of its items, by any path and through any re-export. Siblings are
//! compared whole, with all that is inside them. A module may not use an item of its parent's. Test code is
//! left out.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{Item, Token, UseTree, punctuated::Punctuated, visit::Visit};

/// The names that lead to a module from its crate's root, or those of a path as it is written.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    paths: Vec<Names>,
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, Names>,
    /// The types that it gives inherent methods.
    extended_types: Vec<Names>,
}

fn names(path: &syn::Path) -> Names {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn is_test_code(attributes: &[syn::Attribute]) -> bool {
    let is_test = |it: &syn::Attribute| it.parse_args::<syn::Ident>().is_ok_and(|word| word == "test");
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg") && is_test(attribute))
}

impl Module {
    fn import(&mut self, mut path: Names, tree: &UseTree) {
        let (item, name) = match tree {
            UseTree::Path(step) => {
                return self.import([path, vec![step.ident.to_string()]].concat(), &step.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|it| self.import(path.clone(), it)),
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(name) => (&name.ident, &name.ident),
            UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        path.extend((item != "self").then(|| item.to_string()));
        let name = if name == "self" { path[path.len() - 1].clone() } else { name.to_string() };
        self.paths.push(path.clone());
        self.imports.insert(name, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_test_code(&item.attrs) {
            self.import(Names::new(), &item.tree);
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(own)) = (&item.trait_, &*item.self_ty) {
            self.extended_types.push(names(&own.path));
        }
        syn::visit::visit_item_impl(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.extend((path.segments.len() > 1).then(|| names(path)));
        syn::visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }

    /// `pub(in path)` uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    /// Adds a module and those inside it, whose files are in `folder`.
    fn add(&mut self, name: Names, items: &[Item], folder: &Path) {
        let mut module = Module::default();
        for item in items {
            match item {
                Item::Mod(child) if is_test_code(&child.attrs) => {}
                Item::Mod(child) => {
                    let folder = folder.join(child.ident.to_string());
                    let file = [folder.join("mod.rs"), folder.with_extension("rs")]
                        .into_iter()
                        .find(|it| it.exists());
                    let items = child.content.clone().map_or_else(|| parse(&file.unwrap()), |it| it.1);
                    self.add([name.clone(), vec![child.ident.to_string()]].concat(), &items, &folder);
                }
                _ => module.visit_item(item),
            }
        }
        self.0.insert(name, module);
    }

    /// The module that defines what `path` names in the module `from`. `None` if another crate does.
    fn resolve(&self, from: &Names, path: &[String]) -> Option<Names> {
        let mut at = from.clone();
        for (index, name) in path.iter().enumerate() {
            let child = [at.clone(), vec![name.clone()]].concat();
            // A function may be imported under the name of its module.
            let import = self.0[&at].imports.get(name).filter(|import| import[0] != *name);
            match name.as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ if let Some(import) = import => {
                    return self.resolve(&at, &[import, &path[index + 1..]].concat());
                }
                _ if index == 0 || self.0[&at].imports.contains_key(name) => return None,
                _ => break,
            }
        }
        Some(at)
    }

    /// A sentence for each thing that breaks the rules.
    fn problems(&self) -> BTreeSet<String> {
        let shown = |name: &[String]| [&["crate".into()], name].concat().join("::");
        let mut problems = BTreeSet::new();
        // Each use of one sibling by another, and an example of it.
        let mut uses = BTreeMap::new();
        for (user, module) in &self.0 {
            for path in &module.paths {
                let Some(used) = self.resolve(user, path).filter(|used| !used.starts_with(user)) else {
                    continue;
                };
                let example = format!("{} uses {}", shown(user), path.join("::"));
                match user.iter().zip(&used).position(|(own, other)| own != other) {
                    Some(depth) => {
                        _ = uses.entry((user[..=depth].to_vec(), used[..=depth].to_vec())).or_insert(example)
                    }
                    None => _ = problems.insert(format!("{example}, which belongs to a module around it")),
                }
            }
            for path in &module.extended_types {
                if self.resolve(user, path).is_some_and(|home| home != *user) {
                    problems.insert(format!(
                        "{} has an `impl` of another module's {}",
                        shown(user),
                        path.join("::")
                    ));
                }
            }
        }
        for ((user, used), example) in &uses {
            let mut reached = vec![used];
            let mut next = 0;
            while let Some(&from) = reached.get(next) {
                let further = uses.keys().filter(|edge| edge.0 == *from && !reached.contains(&&edge.1));
                reached.extend(Vec::from_iter(further.map(|edge| &edge.1)));
                next += 1;
            }
            if reached.contains(&user) {
                problems.insert(format!("{example}, and {} leads back to {}", shown(used), shown(user)));
            }
        }
        problems
    }
}

fn parse(file: &Path) -> Vec<Item> {
    syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap().items
}

#[test]
fn no_crate_has_a_cycle_among_its_modules() {
    let app = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = fs::read_dir(app).unwrap().map(|entry| entry.unwrap().path()).chain([app.into()]);
    let mut report = String::new();
    for sources in folders.map(|folder| folder.join("src")).filter(|it| it.join("lib.rs").exists()) {
        let mut modules = Crate::default();
        modules.add(Names::new(), &parse(&sources.join("lib.rs")), &sources);
        let folder = sources.strip_prefix(app).unwrap().display();
        report.extend(modules.problems().iter().map(|problem| format!("\napp/{folder}: {problem}")));
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn each_kind_of_cycle_is_found() {
    for (source, count) in [
        ("mod a { use crate::b::B; } mod b { pub struct B; #[cfg(test)] mod t { use crate::a; } }", 0),
        ("mod a { use crate::b::B; } mod b { fn f() { println!(\"{}\", super::a::A) } }", 2),
        ("pub use a::A; mod a { use crate::b::*; } mod b { use crate::c; } mod c { use crate::A; }", 3),
        ("mod a { mod x { use crate::b::B; } pub mod y {} } mod b { use crate::a::y::Y; }", 2),
        ("use std::fs; struct Root; mod a { use super::{Root, fs}; }", 1),
        ("mod a { pub struct A; } mod b { use crate::a::A; impl A {} }", 1),
    ] {
        let mut modules = Crate::default();
        modules.add(Names::new(), &syn::parse_file(source).unwrap().items, Path::new("nowhere"));
        assert_eq!(modules.problems().len(), count, "{source}: {:?}", modules.problems());
    }
}
