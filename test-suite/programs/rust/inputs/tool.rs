use std::io::Read;

unsafe extern "C" {
    fn weight(letter: u8) -> i32;
}

fn main() {
    let mut letter = [0];
    std::io::stdin().read_exact(&mut letter).unwrap();
    println!("{} arguments", std::env::args().count());
    if unsafe { weight(letter[0]) } == 7 {
        std::panic::panic_any("seven");
    }
}
