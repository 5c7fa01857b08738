//! Work with the shape of an emulator's graphics driver, to measure the file's size: four batches a frame of some 28
//! draws, each three spans deep with its batch's id, a thread that commits them, and three mostly idle queue workers.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use frametrace::{Span, gpu};

const SECONDS: u64 = 10;

static SPANS: AtomicU64 = AtomicU64::new(0);

pub fn run_driver() -> Result<()> {
    frametrace::name_thread("queue worker 0x0");
    frametrace::frame();
    let (start, is_done) = (Instant::now(), AtomicBool::new(false));
    let (commits, to_commit) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for batch in to_commit {
                let _commit = counted(frametrace::scope!("Graphics.Draw.commit"), batch);
                work(48.0);
            }
        });
        for _ in 0..3 {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    let packet = counted(frametrace::scope!("Driver.Packet"), 0);
                    work(160.0);
                    drop(packet);
                    let _idle = counted(frametrace::wait!("Driver.WorkerWait"), 0);
                    std::thread::sleep(jittered(1400.0));
                }
            });
        }
        let queue = gpu::Queue::open("graphics");
        while start.elapsed().as_secs() < SECONDS {
            draw_frame(&queue, &commits);
        }
        is_done.store(true, Relaxed);
        drop(commits);
    });
    super::print_outcome(SPANS.load(Relaxed), start.elapsed().as_nanos() as f64)
}

fn draw_frame(queue: &gpu::Queue, commits: &mpsc::Sender<u64>) {
    for _ in 0..4 {
        let (batch, start_ns) = (gpu::next_batch_id(), frametrace::now_ns());
        for _ in 0..fastrand::u32(24..=32) {
            let _packet = counted(frametrace::scope!("Driver.Packet"), batch);
            let _stage = counted(frametrace::scope!("Driver.Packet.draw"), batch);
            let draw = counted(frametrace::scope!("Graphics.Draw"), batch);
            work(75.0);
            drop(draw);
            work(22.0);
            let _ = commits.send(batch);
        }
        queue.batch(batch, start_ns, start_ns + jittered(1450.0).as_nanos() as u64);
        queue.settle(frametrace::now_ns());
        SPANS.fetch_add(1, Relaxed);
    }
    let present = counted(frametrace::scope!("Driver.Present"), 0);
    std::thread::sleep(jittered(2000.0));
    drop(present);
    frametrace::frame();
}

fn counted(mut span: Span, batch: u64) -> Span {
    SPANS.fetch_add(1, Relaxed);
    if batch != 0 {
        span.arg("batch", batch);
    }
    span
}

fn jittered(typical_us: f64) -> Duration {
    Duration::from_secs_f64(typical_us / 1e6 * (1.2 * fastrand::f64() - 0.6).exp())
}

fn work(typical_us: f64) {
    let end = Instant::now() + jittered(typical_us);
    while Instant::now() < end {}
}
