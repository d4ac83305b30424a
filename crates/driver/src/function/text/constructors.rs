//! Has the library make its own objects: by a function of C, or by a constructor of C++.

use klee_module::interface::{Function, Parameter, Signature, Type, TypeId};

use super::code::quoted;
use super::library_types::library_type;
use super::roles::{extents, has_word, is_char, is_data, words};
use super::values::Level;
use super::{Made, Place, Writer};

const MAKERS: &str = "new create alloc make open init";
/// The words in the name of a function that gives an object what it is to work on.
const FEEDERS: &str = "input source feed load parse";
/// A maker that needs a file cannot be given one.
const FILE_OPENERS: [&str; 6] = ["open", "open64", "fopen", "fopen64", "fdopen", "opendir"];
pub(super) const INITIALISERS: &str = "init initialize initialise";
/// An input chooses among so many, those with the fewest parameters.
const MOST_MAKERS: usize = 4;

fn is_callable(function: &Function) -> bool {
    let is_plain = !function.is_method && !function.signature.is_variadic;
    function.is_defined && function.is_public && is_plain
}

/// A word may be run together with the next, as in `newstate`.
fn is_maker(name: &str) -> bool {
    let is_compound = |word: &String| word.starts_with("new") || word.starts_with("create");
    has_word(name, MAKERS) || words(name).iter().any(is_compound)
}

impl<'a> Writer<'a> {
    /// Whether the two, of any files, are the same structure.
    fn is_same_record(&self, one: TypeId, other: TypeId) -> bool {
        let name = |ty| self.api.record(ty).and(self.api.names(ty).last());
        name(one).is_some() && name(one) == name(other)
    }

    /// Whether each parameter is a number or points to numbers. In this file, whose types are known,
    /// it may also be a callback or its context.
    fn are_simple(&self, function: &Function, parameters: &[Parameter]) -> bool {
        let is_simple = |parameter: &Parameter| match self
            .api
            .pointee(parameter.ty)
            .map(|to| self.api.bare(to))
        {
            Some(Type::Scalar(_)) => true,
            Some(Type::Function(_) | Type::Void) => {
                function.unit == self.unit && !self.body.is_stand_in
            }
            Some(_) => false,
            None => self.api.scalar(parameter.ty).is_some(),
        };
        let mut all = parameters.iter().zip(extents(self.api, parameters));
        // The object may keep a buffer that has no length, and go on to use any amount of it.
        let is_unsized = |it: &Parameter| {
            self.api
                .pointee(it.ty)
                .is_some_and(|to| is_char(self.api, to) && !self.api.is_const(to))
        };
        all.all(|(it, extent)| is_simple(it) && (extent.is_some() || !is_unsized(it)))
            && !FILE_OPENERS
                .iter()
                .any(|it| function.references.contains(*it))
    }

    /// Whether the library has a function that makes objects of the type, usable here or not.
    pub(super) fn is_made_by_library(&self, ty: TypeId) -> bool {
        let points_to_it = |pointer| {
            self.api
                .pointee(pointer)
                .is_some_and(|to| self.is_same_record(to, ty))
        };
        let mut public = self
            .api
            .functions
            .iter()
            .filter(|it| it.is_defined && it.is_public);
        public.any(
            |Function {
                 name, signature, ..
             }| {
                let mut types = signature.parameters.iter().map(|it| it.ty);
                let hands_one_out =
                    points_to_it(signature.result) && !types.clone().any(points_to_it);
                hands_one_out
                    || has_word(name, INITIALISERS) && types.clone().take(1).any(points_to_it)
                    || is_maker(name)
                        && (points_to_it(signature.result)
                            || types.any(|it| self.api.pointee(it).is_some_and(points_to_it)))
            },
        )
    }

    /// The public functions that return a new object of the type, or else that set one up.
    fn makers(&self, ty: TypeId) -> Vec<(&'a Function, bool)> {
        let points_to_it = |pointer| {
            self.api
                .pointee(pointer)
                .is_some_and(|to| self.is_same_record(to, ty))
        };
        let is_complete = self.api.record(ty).is_some_and(|it| it.is_complete);
        let usable = self.api.functions.iter().filter(|it| is_callable(it));
        let mut found = Vec::from_iter(usable.filter_map(|function| {
            let Signature {
                result, parameters, ..
            } = &function.signature;
            if points_to_it(*result)
                && is_maker(&function.name)
                && self.are_simple(function, parameters)
            {
                return Some((function, false));
            }
            // What a result means is not known, so one is accepted only where no argument can be wrong.
            let (first, rest) = parameters.split_first()?;
            let cannot_fail = matches!(self.api.bare(*result), Type::Void)
                || rest.is_empty() && self.api.scalar(*result).is_some();
            let sets_up = has_word(&function.name, INITIALISERS) && points_to_it(first.ty);
            (sets_up && is_complete && cannot_fail && self.are_simple(function, rest))
                .then_some((function, true))
        }));
        // Beside a function that makes the object, one that sets it up may be meant for such an object.
        if found.iter().any(|(_, sets_up)| !sets_up) {
            found.retain(|(_, sets_up)| !sets_up);
        }
        found.sort_by_key(|(function, _)| function.signature.parameters.len());
        found.truncate(MOST_MAKERS);
        found
    }

    /// Whether the library has a way to make the object, which `place` then points to.
    pub(super) fn construct_by_library(
        &mut self,
        place: &Place,
        ty: TypeId,
        level: Level,
    ) -> Made<bool> {
        let makers = self.makers(ty);
        if makers.is_empty() {
            return Ok(false);
        }
        let pointer = self.fresh("made");
        self.line(format!("void *{pointer} = 0;"));
        let last = makers.len() as u32 - 1;
        let choice = (last > 0)
            .then(|| self.new_length(format!("the maker of {}", place.name), last, Level::Inner));
        // A fault while the object is made belongs to the function that makes it.
        self.line("klee_begin_excusing();");
        for (number, (maker, sets_up)) in makers.iter().enumerate() {
            self.line(
                choice
                    .as_ref()
                    .map_or("{".into(), |choice| format!("if ({choice} == {number}) {{")),
            );
            if *sets_up {
                self.line(format!(
                    "{pointer} = klee_block(sizeof({}));",
                    self.spell_pointee(place, ty)
                ));
            }
            let call = self.library_call(maker, place, sets_up.then_some(pointer.as_str()))?;
            self.line(match sets_up {
                true => format!("{call};"),
                false => format!("{pointer} = {call};"),
            });
            self.line("}");
        }
        self.line("klee_end_excusing();");
        self.line(format!("if (!{pointer}) klee_silent_exit(0);"));
        self.line(format!("klee_keep_result(&{pointer}, sizeof {pointer});"));
        self.assign(place, &pointer, level);
        self.body.freedoms.new_objects += 1;
        let names = Vec::from_iter(makers.iter().map(|(maker, _)| maker.name.as_str()));
        self.state_input(format!("{} is new from {}", place.name, names.join(" or ")));
        if self.feeds_objects && level == Level::Argument {
            self.feed(place, ty, &pointer)?;
        }
        Ok(true)
    }

    /// Lets an input choose whether one of the library's functions gives the new object text or bytes.
    fn feed(&mut self, place: &Place, ty: TypeId, pointer: &str) -> Made {
        let is_callback = |it: &Parameter| {
            (self.api.pointee(it.ty))
                .is_some_and(|to| matches!(self.api.bare(to), Type::Function(_)))
        };
        let is_feeder = |function: &&Function| {
            let Some((first, rest)) = function.signature.parameters.split_first() else {
                return false;
            };
            is_callable(function)
                && has_word(&function.name, FEEDERS)
                && (self.api.pointee(first.ty)).is_some_and(|to| self.is_same_record(to, ty))
                && self.spell_plainly(function.signature.result).is_some()
                && self.are_simple(function, rest)
                && rest.iter().any(|it| is_data(self.api, it))
                && !rest.iter().any(is_callback)
        };
        let feeders = self.api.functions.iter().filter(is_feeder);
        let Some(feeder) = feeders.min_by_key(|it| it.signature.parameters.len()) else {
            return Ok(());
        };
        let name = format!("the calls of {} on {}", feeder.name, place.name);
        let count = self.new_length(name, 1, Level::Inner);
        self.line(format!("if ({count}) {{"));
        self.line("klee_begin_excusing();");
        let call = self.library_call(feeder, place, Some(pointer))?;
        self.line(match self.api.pointee(feeder.signature.result) {
            Some(_) => format!("klee_keep({call}, 0);"),
            None => format!("{call};"),
        });
        self.line("klee_end_excusing();");
        self.line("}");
        self.state_input(format!("{} may have had {}", place.name, feeder.name));
        Ok(())
    }

    /// Declares the arguments for a call on behalf of `place`, but for the `first`, and gives the call.
    fn library_call(
        &mut self,
        function: &Function,
        place: &Place,
        first: Option<&str>,
    ) -> Made<String> {
        let (all, is_foreign) = (&function.signature.parameters, function.unit != self.unit);
        let prefix = format!("{}: {}: ", place.name, function.name);
        let mut arguments = Vec::from_iter(first.map(String::from));
        let rest = &all[arguments.len()..];
        arguments.extend(self.declare_arguments(rest, Some(&prefix), None, is_foreign)?);
        let callee = self.declare_plainly(function);
        self.body.constructors.insert(function.symbol.clone());
        let cast = all.iter().zip(&arguments).map(|(it, argument)| {
            let ty = self.spell_plainly(it.ty).unwrap_or_default();
            format!("({ty}){argument}")
        });
        Ok(format!("{callee}({})", Vec::from_iter(cast).join(", ")))
    }

    /// Declares a function of any file under another name, and gives that.
    fn declare_plainly(&mut self, function: &Function) -> String {
        let (
            name,
            Signature {
                result, parameters, ..
            },
        ) = (self.fresh("maker"), &function.signature);
        let plain = |ty| {
            self.spell_plainly(ty)
                .expect("a maker takes only numbers and pointers")
        };
        let types = Vec::from_iter(parameters.iter().map(|it| plain(it.ty)));
        let types = if types.is_empty() {
            "void".into()
        } else {
            types.join(", ")
        };
        self.add(format!(
            "{} {name}({types}) __asm__({});\n",
            plain(*result),
            quoted(&function.symbol)
        ));
        name
    }

    /// Whether `T()` makes one.
    pub(super) fn has_default(&self, ty: TypeId) -> bool {
        match self.api.bare(ty) {
            Type::Record(record) if library_type(record).is_some() => true,
            Type::Record(record) if record.has_constructor => record
                .constructors
                .iter()
                .any(|it| it.parameters.is_empty()),
            Type::Record(record) => {
                record.is_complete && record.members.iter().all(|it| self.has_default(it.ty))
            }
            Type::Array(element, _) => self.has_default(*element),
            other => !matches!(other, Type::Reference { .. } | Type::Other),
        }
    }

    /// The public constructor that takes the most inputs, of those whose arguments can be made.
    fn best_constructor(&self, ty: TypeId) -> Option<&'a Signature> {
        let record = self
            .api
            .record(ty)
            .filter(|it| library_type(it).is_none())?;
        let is_usable = |parameter: &Parameter| {
            let value = match self.api.bare(parameter.ty) {
                Type::Reference { to, .. } | Type::Pointer(to) => *to,
                _ => parameter.ty,
            };
            let is_of_library = self.api.record(value).is_some_and(|it| {
                library_type(it)
                    .is_some_and(|(kind, _)| kind != super::library_types::LibraryType::Other)
            });
            self.api.scalar(value).is_some() || is_of_library || self.is_plain(value)
        };
        let usable = record
            .constructors
            .iter()
            .filter(|it| it.parameters.iter().all(is_usable));
        usable.max_by_key(|it| it.parameters.len())
    }

    pub(super) fn can_construct(&self, ty: TypeId) -> bool {
        self.has_default(ty) || self.best_constructor(ty).is_some()
    }

    /// Declares the arguments for a constructor of C++, and gives their list.
    pub(super) fn constructor_arguments(&mut self, name: &str, ty: TypeId) -> Made<String> {
        match self.best_constructor(ty) {
            Some(constructor) => {
                let prefix = format!("{name}: constructor's ");
                Ok(self
                    .declare_arguments(&constructor.parameters, Some(&prefix), None, false)?
                    .join(", "))
            }
            None if self.has_default(ty) => Ok(String::new()),
            None => Err(format!(
                "{name} has no public constructor whose arguments can be made"
            )),
        }
    }
}
