//! The operations that compute addresses, and that load and store aligned words.
//!
//! Invariant: an access goes through a window of its pointer's origin, which has checked the
//! bounds. An address that wraps at 32 bits is in no window, so accesses need not mask theirs.

use klee_basic::{Width, word};
use klee_memory::{Origin, Plain};

use super::sources::{Either, Literal, Source};
use super::threaded::{ASSIST, Cpu, GENERAL, Op, RegisterOffset, Step};

/// A load or a store, but for its pointer.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub width: Width,
    pub is_pointer_sized: bool,
    pub offset: i32,
    pub transfer: Transfer,
}

#[derive(Clone, Copy)]
pub(super) enum Transfer {
    Load(RegisterOffset),
    Store(Either<u64>),
}

/// Gives an access its pointer.
trait Pointer: Copy + Send + Sync + 'static {
    fn get(&self, cpu: &mut Cpu) -> Step<(Origin, u64)>;
}

impl<S: Source> Pointer for S {
    #[inline(always)]
    fn get(&self, cpu: &mut Cpu) -> Step<(Origin, u64)> {
        self.pointer(cpu).ok_or(GENERAL)
    }
}

/// `base + index * scale + offset`, for an index of `INDEX` bits and a pointer of `POINTER` bits.
#[derive(Clone, Copy)]
struct Element<B, const INDEX: Width, const POINTER: Width>(Indexing<B>);

#[derive(Clone, Copy)]
pub(super) struct Indexing<B> {
    pub dst: RegisterOffset,
    pub base: B,
    pub index: RegisterOffset,
    pub scale: i32,
    pub offset: i32,
}

impl<B: Source> Indexing<B> {
    /// Runs the instruction, and gives its result.
    #[inline(always)]
    fn run(&self, cpu: &mut Cpu, index_width: Width, pointer_width: Width) -> Step<(Origin, u64)> {
        let (origin, base) = self.base.pointer(cpu).ok_or(GENERAL)?;
        let index = word::sign_extend(self.index.bits(cpu).ok_or(GENERAL)?, index_width);
        let distance = (index.wrapping_mul(self.scale.into())).wrapping_add(self.offset.into());
        let address = base.wrapping_add_signed(distance) & word::mask(pointer_width);
        cpu.finish(self.dst, Plain::pointer(origin, address))?;
        Ok((origin, address))
    }

    /// Decodes the address. If `then` is the load or store that follows and uses it, the operation may
    /// run that too.
    pub fn op(self, index_width: Width, pointer_width: Width, then: Option<Access>) -> Op {
        match (index_width, pointer_width) {
            (32, 32) => Element::<B, 32, 32>(self).op(then),
            (32, 64) => Element::<B, 32, 64>(self).op(then),
            (64, 64) => Element::<B, 64, 64>(self).op(then),
            _ => Op::new(
                #[inline(always)]
                move |cpu| self.run(cpu, index_width, pointer_width).map(drop),
            ),
        }
    }
}

impl<B: Source, const INDEX: Width, const POINTER: Width> Element<B, INDEX, POINTER> {
    fn op(self, then: Option<Access>) -> Op {
        let alone = Op::new(
            #[inline(always)]
            move |cpu| self.get(cpu).map(drop),
        );
        then.and_then(|access| access.through(self))
            .unwrap_or(alone)
    }
}

impl<B: Source, const INDEX: Width, const POINTER: Width> Pointer for Element<B, INDEX, POINTER> {
    #[inline(always)]
    fn get(&self, cpu: &mut Cpu) -> Step<(Origin, u64)> {
        self.0.run(cpu, INDEX, POINTER)
    }
}

pub(super) fn displace(
    dst: RegisterOffset,
    base: RegisterOffset,
    offset: i64,
    pointer_width: Width,
) -> Op {
    let mask = word::mask(pointer_width);
    Op::new(
        #[inline(always)]
        move |cpu| {
            let base = base.plain(cpu).ok_or(GENERAL)?;
            let bits = base.bits.wrapping_add_signed(offset) & mask;
            cpu.finish(dst, Plain { bits, ..base })
        },
    )
}

impl Access {
    pub fn op(self, pointer: Either<Literal>) -> Op {
        specialised!(pointer => self.through(pointer)).unwrap_or(Op::assisted())
    }

    fn through(self, pointer: impl Pointer) -> Option<Op> {
        Some(match self.width {
            8 => self.sized::<1, false>(pointer),
            16 => self.sized::<2, false>(pointer),
            32 if self.is_pointer_sized => self.sized::<4, true>(pointer),
            32 => self.sized::<4, false>(pointer),
            64 => self.sized::<8, true>(pointer),
            _ => return None,
        })
    }

    /// Decodes an access of `SIZE` bytes. Without `POINTERS` the operation is shorter, but needs
    /// assistance whenever the value is a pointer.
    fn sized<const SIZE: usize, const POINTERS: bool>(self, pointer: impl Pointer) -> Op {
        let offset = self.offset;
        match self.transfer {
            Transfer::Load(dst) => Op::new(
                #[inline(always)]
                move |cpu| {
                    let (origin, base) = pointer.get(cpu)?;
                    let address = base.wrapping_add_signed(offset.into());
                    load::<SIZE, POINTERS>(cpu, origin, address, &dst)
                },
            ),
            Transfer::Store(value) => specialised!(value => Op::new(
                #[inline(always)]
                move |cpu| {
                    let (origin, base) = pointer.get(cpu)?;
                    let address = base.wrapping_add_signed(offset.into());
                    store::<SIZE, POINTERS>(cpu, origin, address, &value)
                }
            )),
        }
    }
}

#[inline(always)]
fn load<const SIZE: usize, const POINTERS: bool>(
    cpu: &mut Cpu,
    origin: Origin,
    address: u64,
    dst: &RegisterOffset,
) -> Step {
    let Some((page, start)) = cpu.memory().page(origin, address, SIZE) else {
        return Err(cpu.wants_window(origin, address, SIZE, false));
    };
    if let Some(bits) = page.load_word::<SIZE>(start) {
        return cpu.finish(*dst, bits);
    }
    if POINTERS && let Some((origin, address)) = page.load_pointer::<SIZE>(start) {
        return cpu.finish(*dst, Plain::pointer(origin, address));
    }
    Err(ASSIST)
}

#[inline(always)]
fn store<const SIZE: usize, const POINTERS: bool>(
    cpu: &mut Cpu,
    origin: Origin,
    address: u64,
    value: &impl Source,
) -> Step {
    let (word, pointer) = (value.word(cpu), value.pointer(cpu));
    let Some((page, start)) = cpu.memory().page_mut(origin, address, SIZE) else {
        return Err(cpu.wants_window(origin, address, SIZE, true));
    };
    let stored = match (word, pointer) {
        (Some(bits), _) => page.store_word::<SIZE>(start, bits),
        (_, Some((origin, bits))) if POINTERS => page.replace_pointer::<SIZE>(start, origin, bits),
        _ => None,
    };
    stored.ok_or(ASSIST)?;
    cpu.advance()
}
