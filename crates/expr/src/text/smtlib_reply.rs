//! Reading what an SMT-LIB solver replies to `get-value`.

/// The value in each reply of the form `((TERM VALUE))`.
pub fn byte_values(replies: &str) -> impl Iterator<Item = u8> {
    let mut depth = 0;
    let ends_reply = move |character| {
        depth += i64::from(character == '(') - i64::from(character == ')');
        character == ')' && depth == 0
    };
    replies.split(ends_reply).map_while(|reply| {
        let is_gap = |character: char| character.is_whitespace() || "()".contains(character);
        let mut words = reply.rsplit(is_gap).filter(|word| !word.is_empty());
        match words.next()?.split_at_checked(2) {
            Some(("#x", digits)) => u8::from_str_radix(digits, 16).ok(),
            Some(("#b", digits)) => u8::from_str_radix(digits, 2).ok(),
            _ => words.next()?.strip_prefix("bv")?.parse().ok(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_values_in_every_notation() {
        let replies = "(((select x #x00000001) #xfe))\n(((select x (_ bv2 32))\n #b00000101))\n\
            ( ( (select x (_ bv3 32)) (_ bv200 8) ) )\n(error \"no model\")";
        assert_eq!(byte_values(replies).collect::<Vec<_>>(), [0xfe, 5, 200]);
    }
}
