//! Numbers the passes of a frame that have one name, so that a profiler can tell them apart.

use std::fmt::Write;

use foldhash::HashMap;

use crate::draw::Name;

/// How often each name has been seen in the frame.
#[derive(Debug, Default)]
pub(super) struct DistinctNames(HashMap<Name, u32>);

impl DistinctNames {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Leaves the first of a name as it is, and makes the next "name (2)".
    pub fn make_distinct(&mut self, name: &mut Name) {
        let plain = *name;
        // It goes round again only if the host has itself used a name with that number.
        while self.0.contains_key(name) {
            let count = self.0.get_mut(&plain).expect("it was seen");
            *count += 1;
            let mut number = Name::new();
            write!(number, " ({count})").expect("a number is short");
            *name = plain;
            while name.remaining_capacity() < number.len() {
                name.pop();
            }
            name.push_str(&number);
        }
        self.0.insert(*name, 1);
    }
}

#[test]
fn no_two_names_stay_alike() {
    let (mut names, long) = (DistinctNames::default(), "é".repeat(24));
    let made = ["blur", "blur (3)", "blur", "blur", "blur (2)", &long, &long].map(|text| {
        let mut name = Name::from(text).unwrap();
        names.make_distinct(&mut name);
        name.to_string()
    });
    assert_eq!(
        made,
        ["blur", "blur (3)", "blur (2)", "blur (4)", "blur (2) (2)", &long, &("é".repeat(22) + " (2)")]
    );
}
