//! Statements that make structures, unions and classes.

use klee_module::interface::{Member, Record, Type, TypeId};

use super::roles::{has_word, is_char, is_integer, member_lengths};
use super::values::Level;
use super::{Made, Place, Writer};

impl Writer<'_> {
    /// Whether a block of zeros is not yet an object of this type.
    pub(super) fn needs_construction(&self, ty: TypeId) -> bool {
        match self.api.bare(ty) {
            Type::Array(element, _) => self.needs_construction(*element),
            Type::Record(record) => {
                record.has_constructor
                    || record.has_virtual_functions
                    || record
                        .members
                        .iter()
                        .any(|it| self.needs_construction(it.ty))
            }
            _ => false,
        }
    }

    fn holds_array(&self, ty: TypeId) -> bool {
        match self.api.bare(ty) {
            Type::Record(record) => record.members.iter().any(|it| self.holds_array(it.ty)),
            other => matches!(other, Type::Array(..)),
        }
    }

    /// The one array of a record that has a count of the elements in use, with that count.
    fn used_length<'r>(&self, record: &'r Record) -> Option<(u64, &'r Member)> {
        let mut arrays = record
            .members
            .iter()
            .filter_map(|it| match self.api.bare(it.ty) {
                Type::Array(_, count) => *count,
                _ => None,
            });
        let is_count = |it: &&Member| {
            is_integer(self.api, it.ty) && has_word(&it.name, "len length count used size n")
        };
        let has_pointer = record
            .members
            .iter()
            .any(|it| self.api.pointee(it.ty).is_some());
        let count = arrays
            .next()
            .filter(|_| arrays.next().is_none() && !has_pointer && !record.is_union)?;
        Some((count, record.members.iter().find(is_count)?))
    }

    pub(super) fn has_used_length(&self, record: &Record) -> bool {
        self.used_length(record).is_some()
    }

    pub(super) fn point_to_record(
        &mut self,
        place: &Place,
        ty: TypeId,
        record: &Record,
        level: Level,
        owner: Option<(TypeId, &str)>,
    ) -> Made {
        let is_opaque = !record.is_complete || self.api.names(ty).any(|name| name == "FILE");
        let has_pointers = !self.is_plain(ty);
        if (is_opaque || self.prefers_constructors && has_pointers)
            && self.construct_by_library(place, ty, level)?
        {
            return Ok(());
        }
        if is_opaque || level == Level::Inner && self.is_cxx && !self.can_construct(ty) {
            self.point_to_stand_in(place, level);
            return Ok(());
        }
        self.state_volatile(ty);
        let (object, spelt) = (
            Place::new(self.fresh("object"), &place.name),
            self.spell_pointee(place, ty),
        );
        let pointer = &object.code;
        let flexible = record
            .members
            .last()
            .and_then(|last| match self.api.bare(last.ty) {
                Type::Array(element, None) => Some((last, *element)),
                _ => None,
            });
        let is_for_free = self.reached.contains("free") && !self.reaches("_Zdl");
        if let Some((member, element)) = flexible {
            return self.point_to_flexible(place, &object, ty, (member, element), level);
        } else if self.is_cxx && (self.needs_construction(ty) || !is_for_free) {
            let arguments = self.constructor_arguments(&place.name, ty)?;
            self.line(format!("auto *{pointer} = new {spelt}({arguments});"));
            self.line(format!("klee_keep({pointer}, sizeof *{pointer});"));
        } else {
            // To go beyond an object that holds no array is to take it for an element or a member of
            // a larger one, which its caller may well give.
            let allocator = if self.holds_array(ty) {
                "klee_block"
            } else {
                "klee_guessed_block"
            };
            self.line(format!(
                "{spelt} *{pointer} = ({spelt} *){allocator}(sizeof *{pointer});"
            ));
        }
        self.assign(place, pointer, level);
        self.body.freedoms.forges |= !has_pointers && self.is_made_by_library(ty);
        match has_pointers {
            true => self.fill_record(&object.pointee(), ty, record, owner),
            false => self.fill(&object.pointee(), ty),
        }
    }

    /// A structure that ends with an array of any length.
    fn point_to_flexible(
        &mut self,
        place: &Place,
        object: &Place,
        ty: TypeId,
        (array, element): (&Member, TypeId),
        level: Level,
    ) -> Made {
        let record = self.api.record(ty).expect("the caller has a record");
        let (pointer, spelt) = (&object.code, self.spell_pointee(place, ty));
        let (most, array) = (self.longest(element), object.pointee().member(&array.name));
        let lengths = member_lengths(self.api, &record.members, record.members.len() - 1);
        let count = match lengths.is_empty() {
            true => self.guessed_count(element).to_string(),
            false => self.new_length(format!("the length of {}", array.name), most, level),
        };
        let allocator = if lengths.is_empty() {
            "klee_guessed_block"
        } else {
            "klee_block"
        };
        self.line(format!("{spelt} *{pointer} = ({spelt} *){allocator}(sizeof *{pointer} + {count} * sizeof *{});", array.code));
        self.assign(place, pointer, level);
        self.fill_record(&object.pointee(), ty, record, None)?;
        for (rank, at) in lengths.into_iter().enumerate() {
            let Place { code: length, name } = object.pointee().member(&record.members[at].name);
            self.body.freedoms.forget(&name);
            self.line(format!(
                "klee_assume((unsigned long long){length} {} {count});",
                if rank == 0 { "==" } else { "<=" }
            ));
        }
        self.repeat(&count, |this, index| {
            this.fill(&array.element(index), element)
        })
    }

    /// The object exists already, as zeros or as its constructor has left it.
    pub(super) fn fill_record(
        &mut self,
        place: &Place,
        ty: TypeId,
        record: &Record,
        owner: Option<(TypeId, &str)>,
    ) -> Made {
        if self.fill_library_type(place, record)? {
            return Ok(());
        }
        let name = record.name.as_deref().unwrap_or("an unnamed type");
        if record.has_constructor {
            self.state_input(format!("each {name} is as a constructor leaves it"));
            return Ok(());
        } else if record.is_union {
            let pointer = record
                .members
                .iter()
                .find(|it| self.api.pointee(it.ty).is_some());
            match pointer.filter(|_| !record.is_system) {
                Some(member) => self.point_to_stand_in(&place.member(&member.name), Level::Inner),
                None => self.body.doubts += u32::from(!record.is_system),
            }
            self.state_fixed(format!("the other members of the union {name}"));
            return Ok(());
        }
        self.body.freedoms.forges |= self.is_made_by_library(ty);
        let members = &record.members;
        let lengths =
            Vec::from_iter(
                (0..members.len()).map(|at| match self.api.pointee(members[at].ty) {
                    Some(_) if self.body.objects <= super::values::MOST_OBJECTS => {
                        member_lengths(self.api, members, at)
                    }
                    _ => Vec::new(),
                }),
            );
        let is_linked = members.iter().any(|it| self.api.pointee(it.ty).is_some());
        self.body.doubts += u32::from(is_linked);
        let was_in_linked = self.body.is_in_linked_structure;
        self.body.is_in_linked_structure |= is_linked;
        for member in members {
            let part = place.member(&member.name);
            match self.api.bare(member.ty) {
                Type::Scalar(_) if member.name.is_empty() => {}
                Type::Scalar(scalar) => self.fill_scalar(&part, scalar, member.is_bit_field),
                Type::Record(inner) if member.name.is_empty() => {
                    self.fill_unnamed(place, member.ty, inner)?
                }
                Type::Pointer(_) => {}
                _ => self.fill(&part, member.ty)?,
            }
        }
        if let Some((count, length)) = self.used_length(record) {
            let length = place.member(&length.name);
            self.body.freedoms.forget(&length.name);
            self.line(format!(
                "klee_assume((unsigned long long){} <= {count});",
                length.code
            ));
            self.state_input(format!("{} <= {count}", length.name));
        }
        for (member, lengths) in members.iter().zip(&lengths) {
            if let Some(to) = self.api.pointee(member.ty) {
                let counts =
                    Vec::from_iter(lengths.iter().map(|at| place.member(&members[*at].name)));
                (counts.iter()).for_each(|it| self.body.freedoms.forget(&it.name));
                self.fill_pointer_member(place, ty, member, to, &counts, owner)?;
            }
        }
        self.body.is_in_linked_structure = was_in_linked;
        Ok(())
    }

    /// A base class or an anonymous member, whose members are named as the whole's.
    fn fill_unnamed(&mut self, whole: &Place, ty: TypeId, record: &Record) -> Made {
        let widest = record.members.iter().max_by_key(|it| self.size_of(it.ty));
        match widest.filter(|_| record.is_union && self.is_plain(ty)) {
            Some(member) if !member.name.is_empty() => {
                self.fill(&whole.member(&member.name), member.ty)
            }
            _ => self.fill_record(whole, ty, record, None),
        }
    }

    fn fill_pointer_member(
        &mut self,
        whole: &Place,
        ty: TypeId,
        member: &Member,
        to: TypeId,
        counts: &[Place],
        owner: Option<(TypeId, &str)>,
    ) -> Made {
        let (place, target) = (whole.member(&member.name), self.api.bare_id(to));
        if has_word(&member.name, "prev previous parent up") && target == self.api.bare_id(ty) {
            self.state_input(format!(
                "each {} points back, and the first is null",
                member.name
            ));
            if let Some((_, address)) = owner.filter(|(owner, _)| *owner == target) {
                self.line(format!("{} = {address};", place.code));
            }
            return Ok(());
        }
        let is_nested = matches!(self.api.bare(to), Type::Record(_) | Type::Pointer(_));
        let Some((size, others)) = counts.split_first() else {
            let address = whole
                .code
                .strip_suffix("[0]")
                .map_or_else(|| format!("&{}", whole.code), String::from);
            return self.fill_pointer(&place, to, Some((self.api.bare_id(ty), &address)));
        };
        let most = if is_nested && self.body.depth == 0 {
            0
        } else {
            self.longest(to)
        };
        self.line(format!(
            "klee_assume((unsigned long long){} <= {most});",
            size.code
        ));
        for other in others {
            self.line(format!(
                "klee_assume((unsigned long long){} <= (unsigned long long){});",
                other.code, size.code
            ));
        }
        let shown = |count: &Place| {
            count
                .name
                .rsplit(['>', '.'])
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        let within = String::from_iter(
            others
                .iter()
                .map(|it| format!(", and {} is no more", shown(it))),
        );
        self.state_input(format!(
            "each {} has {} elements{within}",
            member.name,
            shown(size)
        ));
        if most == 0 {
            return Ok(());
        }
        self.body.objects += most as usize / 4 + 1;
        let depth = self.body.depth;
        self.body.depth = depth.saturating_sub(1);
        // Text is often followed by a zero that its length does not count.
        let has_zero =
            is_char(self.api, to) && others.is_empty() && has_word(&shown(size), "len length");
        let allocator = if has_zero {
            "klee_text_block"
        } else {
            "klee_block"
        };
        let outcome = self.point_to_array(&place, to, &size.code, allocator, Level::Argument);
        self.body.depth = depth;
        outcome
    }
}
