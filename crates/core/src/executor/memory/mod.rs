//! Memory as the program sees it: through pointers, with every access checked.

mod allocate;
mod barriers;
mod blocks;
mod bulk;
mod resolve;

use klee_basic::Width;

pub(crate) use self::allocate::Size;
pub(crate) use self::bulk::Length;
pub(crate) use self::resolve::{Access, Place};
use super::Executor;
use crate::stop::{Fault, Flow};
use crate::value::Value;

impl Executor<'_> {
    /// Reads `width` bits, rounded up to whole bytes.
    pub fn load(&mut self, pointer: &Value, width: Width) -> Flow<Value> {
        let place = self.resolve(
            pointer,
            &Value::Word(width.div_ceil(8).into()),
            Access::Read,
        )?;
        Ok(self.load_from(&place, width))
    }

    pub fn load_from(&self, place: &Place, width: Width) -> Value {
        let size = width.div_ceil(8);
        let contents = &self.state.memory.object(place.origin).contents;
        let bytes = if self.semantics().expand_tables {
            contents.read_as_choice(self.algebra(), &place.offset, size)
        } else {
            contents.read(self.algebra(), &place.offset, size)
        };
        self.algebra().resize(&bytes, 8 * size, width, false)
    }

    /// Writes `width` bits, zero-extended to whole bytes.
    pub fn store(&mut self, pointer: &Value, width: Width, value: &Value) -> Flow {
        let place = self.resolve(
            pointer,
            &Value::Word(width.div_ceil(8).into()),
            Access::Write,
        )?;
        self.store_to(&place, width, value);
        Ok(())
    }

    pub fn store_to(&mut self, place: &Place, width: Width, value: &Value) {
        let (algebra, size) = (self.algebra(), width.div_ceil(8));
        let bytes = algebra.resize(value, width, 8 * size, false);
        self.state.memory.object_mut(place.origin).contents.write(
            algebra,
            &place.offset,
            size,
            &bytes,
        );
    }

    /// Reads a name or a message for one of the engine's functions. Symbolic characters take the
    /// model's values.
    pub fn read_text(&mut self, pointer: &Value) -> Flow<Vec<u8>> {
        let pointer = self.settle(pointer)?;
        let Some(address) = self.unique(&pointer)?.and_then(|pointer| pointer.word()) else {
            return Err(Fault::user(
                "Symbolic string pointer passed to one of the klee_ functions",
            )
            .into());
        };
        let Some(object) = self
            .state
            .memory
            .at_address(address)
            .filter(|object| object.is_live())
        else {
            return Err(
                Fault::user("Invalid string pointer passed to one of the klee_ functions").into(),
            );
        };
        let mut text = Vec::new();
        for offset in address - object.address..self.example_word(&object.size()) {
            match self.example_word(&object.contents.load(self.algebra(), offset, 1)) {
                0 => return Ok(text),
                byte => text.push(byte as u8),
            }
        }
        let warning = "String not terminated by \\0 passed to one of the klee_ functions";
        self.engine.console.warning_once(warning, warning);
        Ok(text)
    }

    /// The same, as text for a message.
    pub fn read_string(&mut self, pointer: &Value) -> Flow<String> {
        Ok(String::from_utf8_lossy(&self.read_text(pointer)?).into_owned())
    }
}
