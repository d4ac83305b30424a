//! Finding what a text would print more than once.

use std::hash::Hash;

use rustc_hash::FxHashSet;

pub(super) struct Sharing<Item> {
    /// Every item once, after its operands.
    pub order: Vec<Item>,
    pub repeated: FxHashSet<Item>,
}

impl<Item: Copy + Eq + Hash> Sharing<Item> {
    pub fn find<Operands>(
        roots: impl IntoIterator<Item = Item>,
        operands: impl Fn(Item) -> Operands,
    ) -> Self
    where
        Operands: IntoIterator<Item = Item, IntoIter: DoubleEndedIterator>,
    {
        let mut sharing = Self {
            order: Vec::new(),
            repeated: FxHashSet::default(),
        };
        let mut seen = FxHashSet::default();
        let mut stack: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
        stack.reverse();
        while let Some((item, is_expanded)) = stack.pop() {
            if is_expanded {
                sharing.order.push(item);
            } else if seen.insert(item) {
                stack.push((item, true));
                stack.extend(
                    operands(item)
                        .into_iter()
                        .rev()
                        .map(|operand| (operand, false)),
                );
            } else {
                sharing.repeated.insert(item);
            }
        }
        sharing
    }
}
