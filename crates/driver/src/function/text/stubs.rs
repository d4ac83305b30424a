//! Stand-ins for callbacks, and for the functions and variables that nothing defines.

use klee_module::interface::{Function, Parameter, Signature, Type, TypeId, Variable};

use super::code::quoted;
use super::observing::root;
use super::roles::{Extent, extents, has_word, is_byte, is_char, is_integer};
use super::spelling::declaration;
use super::values::Level;
use super::{Call, Made, Place, Writer};

impl Writer<'_> {
    /// A function that cannot have one stays undefined, and ends the paths that call it.
    pub(crate) fn define_stub(&mut self, function: &Function) {
        let (name, is_own) = (self.fresh("stub"), function.unit == self.unit);
        let is_release = has_word(&function.name, "free");
        _ = self.define_stand_in(
            &name,
            Some(function),
            &function.name,
            &function.signature,
            is_own,
            is_release,
        );
    }

    /// Defines the variable, and adds the statements that fill and observe it to `call`.
    pub(crate) fn define_variable(&mut self, variable: &Variable, bytes: u64, call: &mut Call) {
        let (name, symbol, shown) = (
            self.fresh("variable"),
            quoted(&variable.symbol),
            quoted(&variable.name),
        );
        self.add(format!("unsigned char {name}[{bytes}] __asm__({symbol}) __attribute__((aligned(16))) = {{0}};\n"));
        let bound = quoted(&format!(
            "{}, which nothing defines, has any value",
            variable.name
        ));
        call.prologue.extend([
            format!("KLEE_FILL({name}, {bytes}, {shown});"),
            format!("klee_state_input({bound});"),
        ]);
        if self.compares {
            let byte = root(&format!("{}'s byte ", variable.name));
            call.prologue
                .push(format!("klee_keep_global({shown}, {name}, {bytes}, 0);"));
            call.epilogue.push(format!(
                "klee_observe_array({byte}, {name}, {bytes}, 1, KLEE_BYTES);"
            ));
        }
    }

    /// `is_own` says that this file knows the types of the signature.
    pub(super) fn define_stand_in(
        &mut self,
        name: &str,
        replaced: Option<&Function>,
        shown: &str,
        signature: &Signature,
        is_own: bool,
        is_release: bool,
    ) -> Made {
        let spell = |ty| {
            let own = self
                .spell_unqualified(ty)
                .filter(|_| is_own && !matches!(self.api.bare(ty), Type::Reference { .. }));
            own.or_else(|| self.spell_plainly(ty))
                .ok_or_else(|| format!("{shown} has a type that cannot be written"))
        };
        let places =
            Vec::from_iter((1..=signature.parameters.len()).map(|at| {
                Place::new(format!("argument{at}"), format!("argument {at} of {shown}"))
            }));
        let declared = signature
            .parameters
            .iter()
            .zip(&places)
            .map(|(it, place)| Ok(declaration(&spell(it.ty)?, &place.code)));
        let mut declared = declared.collect::<Made<Vec<_>>>()?;
        declared.extend((signature.is_variadic && !declared.is_empty()).then(|| "...".into()));
        let list = if declared.is_empty() {
            "void".into()
        } else {
            declared.join(", ")
        };
        let result = spell(signature.result)?;
        let head = format!("{}({list})", declaration(&result, name));
        let head = match replaced {
            Some(function) => format!("{head} __asm__({});\n{head}", quoted(&function.symbol)),
            None => format!("static {head}"),
        };
        let write = |this: &mut Self| {
            this.body.is_stand_in = true;
            let extents = this.extents_by_type(&signature.parameters);
            if this.compares {
                this.observe_call(shown, signature, &places, &extents, is_own)?;
            }
            if replaced.is_some_and(|it| it.never_returns) {
                this.state_fixed(format!("{shown}, which nothing defines, ends the program"));
                this.line("klee_leave();");
                return Ok(());
            }
            this.state_input(format!(
                "{shown} returns any value, and writes only to its arguments"
            ));
            for ((parameter, place), extent) in
                signature.parameters.iter().zip(&places).zip(&extents)
            {
                let length = extent.map(|at| places[at].code.as_str());
                this.write_to_argument(parameter.ty, place, length, is_own, is_release)?;
            }
            this.return_any(
                signature,
                &Place::new("result", format!("{shown}()")),
                &result,
                is_own,
            )
        };
        self.define(&head, self.sizes.depth.min(1), write).map(drop)
    }

    /// A declaration has no names, so the integer after a pointer to bytes counts as its length.
    fn extents_by_type(&self, parameters: &[Parameter]) -> Vec<Option<usize>> {
        let by_size = extents(self.api, parameters).into_iter().enumerate();
        let all = by_size.map(|(at, extent)| {
            let to = self.api.pointee(parameters[at].ty)?;
            let is_bytes =
                is_byte(self.api, to) && !(is_char(self.api, to) && self.api.is_const(to));
            let is_sized = extent == Some(Extent::Length(at + 1))
                && (self.api.scalar(to).is_some() || matches!(self.api.bare(to), Type::Void));
            let is_followed = parameters
                .get(at + 1)
                .is_some_and(|it| is_integer(self.api, it.ty));
            (is_followed && (is_bytes || is_sized)).then_some(at + 1)
        });
        all.collect()
    }

    fn write_to_argument(
        &mut self,
        ty: TypeId,
        place: &Place,
        length: Option<&str>,
        is_own: bool,
        is_release: bool,
    ) -> Made {
        let Some(to) = self.api.pointee(ty) else {
            return Ok(());
        };
        let Place { code, name } = place;
        if is_release {
            self.line(format!("klee_keep_result(&{code}, sizeof {code});"));
            return Ok(());
        } else if self.api.is_const(to) {
            return Ok(());
        }
        if let Some(length) = length {
            let (bytes, size) = (
                self.fresh("bytes"),
                format!("{length} * {}", self.size_of(to).max(1)),
            );
            self.line(format!("if ({code} && {length} > 0) {{"));
            // A length that the buffer does not have is the caller's fault, and is found here.
            self.line(format!("__builtin_memset((void *){code}, 0, {size});"));
            self.line(format!("unsigned char *{bytes} = (unsigned char *){code};"));
            self.line(format!("KLEE_FILL({bytes}, {size}, {});", quoted(name)));
        } else if self.api.scalar(to).is_some() && !is_char(self.api, to) {
            self.line(format!("if ({code}) {{"));
            self.fill(&Place::new(format!("{code}[0]"), name), to)?;
        } else if is_own
            && !self.needs_construction(to)
            && (self.api.pointee(to).is_some()
                || self.api.record(to).is_some_and(|it| it.is_complete))
        {
            // An object that has its contents is the caller's state, and no result.
            self.line(format!("if ({code} && klee_is_unset({code})) {{"));
            self.line(format!(
                "__builtin_memset((void *){code}, 0, sizeof *{code});"
            ));
            self.fill(&Place::new(code, name).pointee(), to)?;
        } else {
            return Ok(());
        }
        self.line("}");
        Ok(())
    }

    fn return_any(
        &mut self,
        signature: &Signature,
        place: &Place,
        spelt: &str,
        knows_types: bool,
    ) -> Made {
        let ty = signature.result;
        let to = match self.api.bare(ty) {
            Type::Void => return Ok(()),
            Type::Reference { .. } => return Err(format!("{} is a reference", place.name)),
            _ => self.api.pointee(ty),
        };
        self.line(format!(
            "{} = {{{}}};",
            declaration(spelt, "result"),
            if self.is_cxx { "" } else { "0" }
        ));
        let sizes = Vec::from_iter(
            (1..)
                .zip(&signature.parameters)
                .filter(|(_, it)| is_integer(self.api, it.ty)),
        );
        let is_size = |ty| {
            self.api
                .scalar(ty)
                .is_some_and(|it| !it.is_signed && it.bytes >= 4)
        };
        match to.map(|to| (to, self.api.bare(to))) {
            Some((_, Type::Void))
                if matches!(sizes.len(), 1 | 2) && sizes.iter().all(|(_, it)| is_size(it.ty)) =>
            {
                let size = Vec::from_iter(
                    sizes
                        .iter()
                        .map(|(at, _)| format!("(klee_size)argument{at}")),
                )
                .join(" * ");
                self.state_input(format!(
                    "{} is null or a new block of the size that it is given",
                    place.name
                ));
                // Beside a pointer, two numbers may be an old size and a new one.
                let allocator = match sizes.len() == 2 && signature.parameters.len() > 2 {
                    true => "klee_guessed_block",
                    false => "klee_block",
                };
                self.line(format!("void *block = {allocator}({size});"));
                self.assign(place, "block", Level::Inner);
            }
            Some((to, _)) if knows_types || self.api.scalar(to).is_some() => {
                self.point(place, to, Level::Inner, None)?
            }
            Some(_) => self.point_to_stand_in(place, Level::Inner),
            None => self.fill(place, ty)?,
        }
        self.line("return result;");
        Ok(())
    }
}
