//! Random modules on which the tiers are compared: a loop whose every value goes into a checksum.

use std::fmt::Write;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const STATEMENTS: usize = 40;
const WIDTHS: [u32; 8] = [1, 8, 13, 16, 32, 47, 64, 128];
const EDGE_VALUES: [i64; 8] = [0, 1, -1, 2, 127, -128, i32::MIN as i64, i64::MAX];
/// The bytes of each of the two buffers that a program reads and writes.
const BUFFER: u64 = 64;

/// Writes the body of a loop, in which every value goes into a checksum in memory.
struct Generator {
    random: SmallRng,
    text: String,
    /// The registers that dominate the next statement, with their widths.
    values: Vec<(String, u32)>,
    names: usize,
}

impl Generator {
    fn emit(&mut self, instruction: String) -> String {
        self.names += 1;
        writeln!(self.text, "  %v{} = {instruction}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn resize(&mut self, value: String, from: u32, to: u32) -> String {
        let operation = match from.cmp(&to) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Less => self.pick(&["zext", "sext"]),
            std::cmp::Ordering::Greater => "trunc",
        };
        self.emit(format!("{operation} i{from} {value} to i{to}"))
    }

    fn operand(&mut self, width: u32) -> String {
        if self.random.random_ratio(1, 4) {
            let unused = 64 - width.min(64);
            return (self.pick(&EDGE_VALUES) << unused >> unused).to_string();
        }
        let (value, from) = self.values.choose(&mut self.random).unwrap().clone();
        self.resize(value, from, width)
    }

    /// Gives an address in a buffer that has room for 16 bytes, or now and then one that may not.
    fn address(&mut self) -> String {
        let (base, index) = (self.pick(&["@global", "%local"]), self.operand(64));
        let mask = if self.random.random_ratio(1, 60) {
            BUFFER - 1
        } else {
            31
        };
        // Only aligned words are accessed without assistance.
        let mask = mask & self.pick(&[!0, !7]);
        let index = self.emit(format!("and i64 {index}, {mask}"));
        self.emit(format!("getelementptr i8, ptr {base}, i64 {index}"))
    }

    /// Gives a register of this width.
    fn expression(&mut self, width: u32) -> String {
        let (a, b, ty) = (
            self.operand(width),
            self.operand(width),
            format!("i{width}"),
        );
        let instruction = match self.random.random_range(0..15) {
            0..3 => {
                let operation = self.pick(&[
                    "add", "sub", "mul", "and", "or", "xor", "add nsw", "sub nsw", "mul nsw",
                ]);
                format!("{operation} {ty} {a}, {b}")
            }
            3 => {
                // A few keep their chance of a fault.
                let is_tamed = width > 1 && !self.random.random_ratio(1, 30);
                let operation = self.pick(&["udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"]);
                let small = self.emit(format!("and {ty} {b}, {}", if is_tamed { 6 } else { 1 }));
                let b = self.emit(format!("or {ty} {small}, {}", u8::from(is_tamed)));
                format!(
                    "{} {ty} {a}, {b}",
                    if width == 1 { "or" } else { operation }
                )
            }
            4 | 5 => {
                let comparison = self.comparison(width);
                format!("select i1 {comparison}, {ty} {a}, {ty} {b}")
            }
            6 => format!("load {ty}, ptr {}, align 1", self.address()),
            7 => {
                let (callee, a) = (self.pick(&["@mix", "%callee"]), self.operand(64));
                let result = self.emit(format!("call i64 {callee}(i64 {a}, ptr %local)"));
                return self.resize(result, 64, width);
            }
            8 => {
                let float = self.pick(&["float", "double"]);
                let [a, b] = [a, b].map(|it| self.emit(format!("sitofp {ty} {it} to {float}")));
                let operation = self.pick(&["fadd", "fsub", "fmul", "fdiv"]);
                let result = self.emit(format!("{operation} {float} {a}, {b}"));
                if self.random.random() {
                    let predicate = self.pick(&["oeq", "one", "olt", "ule", "ogt", "uge", "uno"]);
                    let holds = self.emit(format!("fcmp {predicate} {float} {result}, {a}"));
                    return self.resize(holds, 1, width);
                }
                let bits = if float == "float" { 32 } else { 64 };
                let result = self.emit(format!("bitcast {float} {result} to i{bits}"));
                return self.resize(result, bits, width);
            }
            9 => format!(
                "call {ty} @llvm.{}.{ty}({ty} {a})",
                self.pick(&["ctpop", "bitreverse"])
            ),
            10 => return self.through_pointer(width),
            11 => return self.inner_loop(width),
            12 => return self.through_floats(width),
            _ => return self.choice(width, [a, b]),
        };
        self.emit(instruction)
    }

    /// Chooses a pointer, passes it through memory, and gives what it points to or its distance from itself.
    fn through_pointer(&mut self, width: u32) -> String {
        let (comparison, one, other) = (self.comparison(width), self.address(), self.address());
        let chosen = self.emit(format!("select i1 {comparison}, ptr {one}, ptr {other}"));
        writeln!(self.text, "  store ptr {chosen}, ptr @link").unwrap();
        let pointer = self.emit("load ptr, ptr @link".into());
        if self.random.random() {
            return self.emit(format!("load i{width}, ptr {pointer}, align 1"));
        }
        let [end, start] =
            [pointer, chosen].map(|it| self.emit(format!("ptrtoint ptr {it} to i64")));
        let distance = self.emit(format!("sub i64 {end}, {start}"));
        self.resize(distance, 64, width)
    }

    /// Walks a pointer over a buffer in a loop without calls, which compiled code guards as a whole.
    fn inner_loop(&mut self, width: u32) -> String {
        let (base, first) = (self.pick(&["@global", "%local"]), self.operand(32));
        let (ty, n) = (self.pick(&["i8", "i16", "i32"]), self.names);
        self.names += 1;
        writeln!(
            self.text,
            "  %base{n} = call ptr @same(ptr {base})
              br label %before{n}
            before{n}: br label %walk{n}
            walk{n}:
              %at{n} = phi ptr [%base{n}, %before{n}], [%next{n}, %walk{n}]
              %sum{n} = phi i32 [{first}, %before{n}], [%more{n}, %walk{n}]
              %count{n} = phi i32 [0, %before{n}], [%counted{n}, %walk{n}]
              %old{n} = load {ty}, ptr %at{n}
              %new{n} = add {ty} %old{n}, 3
              store {ty} %new{n}, ptr %at{n}
              %word{n} = load i32, ptr {base}
              %more{n} = xor i32 %sum{n}, %word{n}
              %next{n} = getelementptr {ty}, ptr %at{n}, i64 1
              %counted{n} = add i32 %count{n}, 1
              %again{n} = icmp ult i32 %counted{n}, 5
              br i1 %again{n}, label %walk{n}, label %after{n}
            after{n}:"
        )
        .unwrap();
        self.resize(format!("%more{n}"), 32, width)
    }

    /// Converts a number to one kind of float, to the other, and back.
    fn through_floats(&mut self, width: u32) -> String {
        let (from, conversion) = (self.pick(&[8, 13, 16]), self.pick(&["sitofp", "uitofp"]));
        let (one, resizing, other) =
            self.pick(&[("float", "fpext", "double"), ("double", "fptrunc", "float")]);
        let (value, to) = (self.operand(from), self.pick(&[32, 64]));
        let value = self.emit(format!("{conversion} i{from} {value} to {one}"));
        let value = self.emit(format!("fdiv {one} {value}, -3.0"));
        let value = self.emit(format!("{resizing} {one} {value} to {other}"));
        let value = self.emit(format!("fptosi {other} {value} to i{to}"));
        self.resize(value, to, width)
    }

    fn comparison(&mut self, width: u32) -> String {
        let (a, b) = (self.operand(width), self.operand(width));
        let predicate = self.pick(&[
            "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge",
        ]);
        self.emit(format!("icmp {predicate} i{width} {a}, {b}"))
    }

    /// Chooses between two values by a branch or a switch, and a phi.
    fn choice(&mut self, width: u32, [a, b]: [String; 2]) -> String {
        let (comparison, selector) = (self.comparison(width), self.operand(8));
        self.names += 1;
        let [one, other, join] =
            ["one", "other", "join"].map(|name| format!("{name}{}", self.names));
        let jump = match self.random.random() {
            true => format!("br i1 {comparison}, label %{one}, label %{other}"),
            false => format!(
                "switch i8 {selector}, label %{other} [i8 0, label %{one} i8 -1, label %{one}]"
            ),
        };
        writeln!(
            self.text,
            "  {jump}\n{one}: br label %{join}\n{other}: br label %{join}\n{join}:"
        )
        .unwrap();
        self.emit(format!("phi i{width} [{a}, %{one}], [{b}, %{other}]"))
    }

    fn statement(&mut self) {
        let width = self.pick(&WIDTHS);
        let value = self.expression(width);
        self.values.push((value.clone(), width));
        let effect = match self.random.random_range(0..12) {
            0..3 => format!("store i{width} {value}, ptr {}, align 1", self.address()),
            3 => format!(
                "call void @llvm.memmove.p0.p0.i64(ptr {}, ptr {}, i64 11, i1 0)",
                self.address(),
                self.address()
            ),
            4 => format!(
                "call void @llvm.memset.p0.i64(ptr {}, i8 {}, i64 5, i1 0)",
                self.address(),
                self.operand(8)
            ),
            _ => String::new(),
        };
        let word = self.resize(value, width, 64);
        writeln!(self.text, "  {effect}\n  call void @note(i64 {word})").unwrap();
    }
}

pub fn generate(seed: u64) -> String {
    let mut generator = Generator {
        random: SmallRng::seed_from_u64(seed),
        text: String::new(),
        values: vec![("%round".into(), 32), ("%salt".into(), 64)],
        names: 0,
    };
    (0..STATEMENTS).for_each(|_| generator.statement());
    let (body, salt) = (generator.text, generator.random.random::<i64>());
    format!(
        "@global = global [{BUFFER} x i8] zeroinitializer
        @sum = global i64 {salt}
        @link = global ptr null
        @pointer = global ptr @mix
        define void @note(i64 %value) {{
          %old = load i64, ptr @sum
          %spread = mul i64 %old, 1099511628211
          %new = xor i64 %spread, %value
          store i64 %new, ptr @sum
          ret void
        }}
        define i64 @mix(i64 %value, ptr %buffer) {{
          %word = load i64, ptr %buffer
          %result = sub i64 %word, %value
          ret i64 %result
        }}
        define ptr @same(ptr %pointer) {{
          ret ptr %pointer
        }}
        declare i32 @klee_int(ptr)
        define i32 @main() {{
        start:
          %unused = call i32 @klee_int(ptr null)
          %local = alloca [{BUFFER} x i8], align 8
          call void @llvm.memset.p0.i64(ptr %local, i8 77, i64 {BUFFER}, i1 0)
          br label %head
        head:
          %round = phi i32 [0, %start], [%next, %tail]
          %salt = load i64, ptr @sum
          %callee = load ptr, ptr @pointer
        {body}
          br label %tail
        tail:
          %next = add i32 %round, 1
          %again = icmp ult i32 %next, 12
          br i1 %again, label %head, label %end
        end:
          call void @llvm.memcpy.p0.p0.i64(ptr @global, ptr %local, i64 32, i1 0)
          ret i32 0
        }}"
    )
}
