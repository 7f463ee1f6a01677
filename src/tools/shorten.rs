//! Cutting JSON to a size so that it stays JSON of the same shape.

use serde_json::Value;

/// The least room that a field gets. An object with too many fields for that loses its last ones.
const LEAST_SHARE: usize = 60;

/// The length of `value` as JSON, in characters.
pub fn size(value: &Value) -> usize {
    value.to_string().chars().count()
}

/// Cuts strings and arrays at their ends until `value` fits `room`. Small fields stay whole, and the others share
/// what those leave.
pub fn shorten(value: &mut Value, room: usize) {
    if size(value) <= room {
        return;
    }
    // Three characters go to the quotes and the ellipsis, or to the brackets.
    let mut used = 3;
    let mut fits = |more: usize| {
        used += more;
        used <= room
    };
    match value {
        Value::String(text) => {
            let escaped = |c: char| if c < ' ' || c == '"' || c == '\\' { size(&c.to_string().into()) - 2 } else { 1 };
            *text = text.chars().take_while(|&c| fits(escaped(c))).chain(['…']).collect();
        }
        Value::Array(items) => {
            items.iter_mut().take(1).for_each(|first| shorten(first, room.saturating_sub(4)));
            items.truncate(items.iter().take_while(|item| fits(size(item) + 1)).count());
        }
        Value::Object(fields) => {
            let label = |key: &str| size(&key.into()) + 2;
            let sizes = fields.iter().map(|(key, field)| label(key) + size(field)).collect();
            let share = share(sizes, room.saturating_sub(3)).max(LEAST_SHARE);
            fields.retain(|key, field| {
                shorten(field, share.saturating_sub(label(key)));
                fits(label(key) + size(field))
            });
        }
        _ => {}
    }
}

/// The most that each of `sizes` may keep, for all to fit `room`.
fn share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort_unstable();
    for (size, left) in sizes.iter().zip((1..=sizes.len()).rev()) {
        if *size > room / left {
            return room / left;
        }
        room -= size;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof!["[a\"\\\\\n\0é]{0,90}".prop_map(Value::from), any::<i64>().prop_map(Value::from)];
        leaf.prop_recursive(4, 100, 12, |inner| {
            let fields = prop::collection::vec(("[a-z\"]{0,70}", inner.clone()), 0..12).prop_map(Value::from_iter);
            prop_oneof![fields, prop::collection::vec(inner, 0..12).prop_map(Value::from)]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_value_comes_to_fit(mut value in any_json(), room in 20..600usize) {
            super::shorten(&mut value, room);
            prop_assert!(super::size(&value) <= room);
        }
    }
}
