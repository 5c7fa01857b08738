//! Programs that give the recorder very many of one thing.

use frametrace::{Site, Span};

/// A hundred new ones in each frame.
pub fn names(count: u64) {
    for index in 0..count {
        let site = Box::leak(Box::new(Site::work(format!("Load asset {index}").leak())));
        drop(Span::begin(site));
        if index % 100 == 99 {
            frametrace::frame();
        }
    }
}

/// Each lives for one frame.
pub fn brief_threads(count: u64) {
    for index in 0..count {
        let load = move || {
            frametrace::name_thread(&format!("loader {index}"));
            (0..10).for_each(|_| drop(frametrace::scope!("Load")));
        };
        std::thread::spawn(load).join().expect("the thread only makes spans");
        frametrace::frame();
    }
}

pub fn frames(count: u64) {
    for _ in 0..count {
        drop(frametrace::scope!("Draw"));
        frametrace::frame();
    }
}
