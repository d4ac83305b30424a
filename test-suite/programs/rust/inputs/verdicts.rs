#[derive(kani::Arbitrary)]
struct Packet<T> {
    index: T,
    urgent: Option<bool>,
    body: Body,
}

#[derive(kani::Arbitrary)]
enum Body {
    Empty,
    Letter(char),
    Pair { both: [i16; 2] },
}

#[kani::proof]
#[kani::unwind(3)]
fn good_sum() {
    let number: u8 = kani::any_where(|number| *number < 10);
    kani::cover!(number == 3);
    kani::cover!(number == 30, "too large");
    assert!(number + 1 <= 10);
}

#[kani::proof]
#[kani::should_panic]
fn good_overflow() {
    let _ = kani::any::<i32>() + 1;
}

#[kani::proof]
fn bad_index() {
    let packet: Packet<u8> = kani::any();
    kani::assume(packet.index < 4 && packet.urgent == Some(true));
    if let Body::Pair { both: [-2, 7] } = packet.body {
        let _ = vec![1, 2, 3][packet.index as usize];
    }
}

#[kani::proof]
fn bad_pointer() {
    let bytes = kani::vec::any_vec::<u8, 2>();
    if bytes == [5, 6] {
        let past = unsafe { *bytes.as_ptr().add(2) };
        std::hint::black_box(past);
    }
}

#[kani::proof]
#[kani::should_panic]
fn calm() {}

#[kani::proof]
#[kani::stub(calm, good_sum)]
fn stubbed() {}
