//! The variables in which a module lists symbols for its linker and its loader.

use crate::llvm::{Module, Value};

const DEFAULT_PRIORITY: u64 = 65535;

/// The two ways in which a module lists constructors or destructors.
pub struct List {
    variable: &'static str,
    sections: &'static [&'static str],
}

pub const CONSTRUCTORS: List = List {
    variable: "llvm.global_ctors",
    sections: &[".preinit_array", ".init_array"],
};
pub const DESTRUCTORS: List = List {
    variable: "llvm.global_dtors",
    sections: &[".fini_array"],
};

/// Whether `variable` lists constructors or destructors.
pub fn lists_start_up_code(variable: Value) -> bool {
    [CONSTRUCTORS, DESTRUCTORS].iter().any(|list| {
        variable.name_bytes() == list.variable.as_bytes()
            || list.section_priority(variable).is_some()
    })
}

impl List {
    fn section_priority(&self, variable: Value) -> Option<u64> {
        let section = variable.section();
        let suffix = self
            .sections
            .iter()
            .find_map(|name| section.strip_prefix(name))?;
        let default = if section == ".preinit_array" {
            0
        } else {
            DEFAULT_PRIORITY
        };
        Some(suffix.trim_start_matches('.').parse().unwrap_or(default))
    }

    /// Removes the list from the module, and gives its functions by rising priority.
    pub fn take(&self, module: &Module) -> Vec<Value> {
        let mut functions = Vec::new();
        for variable in module.variables() {
            if let (Some(priority), Some(contents)) =
                (self.section_priority(variable), variable.definition())
            {
                let entries = elements(contents).chain(contents.is_global().then_some(contents));
                functions.extend(entries.map(|function| (priority, function)));
            }
        }
        if let Some(variable) = module.global(self.variable) {
            for entry in variable.definition().into_iter().flat_map(elements) {
                let priority = entry
                    .element(0)
                    .and_then(|priority| priority.literal()?.to_u64());
                functions.extend(priority.zip(entry.element(1)));
            }
            variable.delete();
        }
        functions.sort_by_key(|&(priority, _)| priority);
        let functions = functions
            .into_iter()
            .map(|(_, function)| function.without_aliases());
        functions
            .filter(|function| function.is_function())
            .collect()
    }
}

fn elements(array: Value) -> impl Iterator<Item = Value> {
    (0..).map_while(move |index| array.element(index))
}

/// Removes the lists that only tell a native linker what to keep.
pub fn drop_linker_lists(module: &Module) {
    let lists = ["llvm.used", "llvm.compiler.used", "llvm.global.annotations"];
    lists
        .iter()
        .filter_map(|name| module.global(name))
        .for_each(Value::delete);
}
