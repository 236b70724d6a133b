// The race of race.c.
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{thread, time::Duration};

static IS_READY: AtomicI32 = AtomicI32::new(0);
static VALUE: AtomicI32 = AtomicI32::new(0);

#[inline(never)]
fn fill() {
    VALUE.store(42, SeqCst); // the window
}

#[test]
fn the_value_is_there() {
    thread::spawn(|| {
        IS_READY.store(1, SeqCst);
        fill();
    });
    while IS_READY.load(SeqCst) == 0 {
        thread::yield_now();
    }
    let is_there = (0..20).any(|_| {
        thread::sleep(Duration::from_micros(100));
        VALUE.load(SeqCst) != 0
    });
    assert!(is_there, "FAIL: the value is missing");
}
