pub struct Tally {
    last: u8,
    total: u32,
}

pub fn add(tally: &mut Tally, text: &str) -> bool {
    for byte in text.bytes() {
        tally.last = byte;
        tally.total = tally.total.wrapping_add(byte.into());
    }
    tally.last != 0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn fill(out: *mut i32, n: i32, value: i32) {
    for at in 1..n as usize {
        unsafe { *out.add(at) = value };
    }
}

pub fn capitalise(_text: &str) -> i32 {
    0
}

pub fn last(ring: &std::collections::VecDeque<u8>) -> u8 {
    ring.len().checked_sub(1).map_or(0, |at| ring.as_slices().0[at])
}

pub fn set(shared: std::rc::Rc<std::cell::Cell<u8>>) {
    shared.set(1)
}
