mod shapes {
    pub enum Shape {
        Dot,
        Line(u8),
        Box { width: u8, height: u8 },
    }

    fn area(shape: &Shape) -> u8 {
        match shape {
            Shape::Dot | Shape::Line(_) => 0,
            Shape::Box { width, height } => width * height,
        }
    }
}

struct Node {
    key: u8,
    next: Option<Box<Node>>,
}

impl Node {
    fn depth(&self) -> usize {
        1 + self.next.as_ref().map_or(0, |it| it.depth())
    }

    fn is_short(&self, name: &str, flags: (bool, char)) {
        assert!(self.depth() < 3 || name != "é" || flags != (true, 'x'));
    }
}

pub struct Ring {
    slots: Vec<u8>,
}

impl Ring {
    pub fn new() -> Self {
        Ring { slots: vec![0; 4] }
    }

    pub fn first(&self) -> u8 {
        self.slots[0]
    }

    pub fn get(&self, index: usize) -> u8 {
        self.slots[index % 5]
    }

    /// # Panics
    /// If there is no such slot.
    pub fn set(&mut self, index: usize) {
        self.slots[index] = 1;
    }
}

pub struct Even(u8);

pub fn half(number: Even) -> u8 {
    [0][usize::from(number.0 % 2)] + number.0 / 2
}

pub fn count<T: Ord>(items: &[T], is_wanted: impl Fn(&T) -> bool) -> usize {
    items.iter().filter(|it| is_wanted(it)).count()
}

pub fn size(file: &std::fs::File) -> usize {
    size_of_val(file)
}

pub fn is_null(pointer: *const u8) -> bool {
    pointer.is_null()
}

pub fn spin<T: std::ops::Index<char>>(_: T) {}

#[cfg(windows)]
pub fn absent() {}

fn area() {}
