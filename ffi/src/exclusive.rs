//! A lock that is never waited for.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

/// Lends a value to one caller at a time, and refuses any other. Every recording call takes it, and a `Mutex` would cost
/// several times as much, for waiters and poison that are not wanted here.
pub(crate) struct Exclusive<T> {
    is_lent: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only one thread at a time can reach the value, so it need only be able to move between them.
unsafe impl<T: Send> Sync for Exclusive<T> {}

/// Gives the value back when it is dropped, even by a panic.
pub(crate) struct Loan<'a, T> {
    is_lent: &'a AtomicBool,
    value: std::ptr::NonNull<T>,
}

impl<T> Exclusive<T> {
    pub fn new(value: T) -> Self {
        Self { is_lent: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    #[inline(always)]
    pub fn borrow(&self) -> Option<Loan<'_, T>> {
        let value = std::ptr::NonNull::new(self.value.get())?;
        (!self.is_lent.swap(true, Ordering::Acquire)).then(|| Loan { is_lent: &self.is_lent, value })
    }
}

impl<T> Deref for Loan<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: there is no other loan while this one lasts, and the value outlives it.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for Loan<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: likewise.
        unsafe { self.value.as_mut() }
    }
}

impl<T> Drop for Loan<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.is_lent.store(false, Ordering::Release);
    }
}

#[test]
fn a_second_loan_is_refused_until_the_first_ends() {
    let number = Exclusive::new(1);
    let mut first = number.borrow().unwrap();
    *first = 2;
    assert!(number.borrow().is_none() && number.borrow().is_none());
    drop(first);
    assert_eq!(number.borrow().map(|loan| *loan), Some(2));
}
