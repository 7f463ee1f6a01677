//! A buffer that keeps its newest items and counts the rest.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

pub struct Ring<T, const CAPACITY: usize> {
    items: VecDeque<T>,
    pub dropped: usize,
}

impl<T, const CAPACITY: usize> Ring<T, CAPACITY> {
    pub fn push(&mut self, item: T) {
        if self.items.len() == CAPACITY {
            self.items.pop_front();
            self.dropped += 1;
        }
        self.items.push_back(item);
    }
}

impl<T, const CAPACITY: usize> Default for Ring<T, CAPACITY> {
    fn default() -> Self {
        Self { items: VecDeque::new(), dropped: 0 }
    }
}

impl<T, const CAPACITY: usize> Deref for Ring<T, CAPACITY> {
    type Target = VecDeque<T>;

    fn deref(&self) -> &Self::Target {
        &self.items
    }
}

impl<T, const CAPACITY: usize> DerefMut for Ring<T, CAPACITY> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.items
    }
}
