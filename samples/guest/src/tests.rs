use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rdna_recompiler::request::{Options, Request, Target};
use rdna_recompiler::resources::{Dispatch, Format, GuestMemory as _};
use rdna_recompiler::{compile, plan};

use crate::scenes::gpu_image;
use crate::*;

const BASE: u64 = Memory::BASE;

fn zeros(bytes: u64) -> Vec<AtomicU32> {
    (0..bytes / 4).map(|_| AtomicU32::new(0)).collect()
}

/// The packets of `words`, with each error as its message.
fn decode(words: &[u32]) -> Vec<Result<Packet, String>> {
    let cells = zeros(4096);
    Memory::new(&cells).write(BASE, words);
    let submission = Submission { queue: Queue::Graphics, address: BASE, words: words.len() as u32 };
    submission.packets(Memory::new(&cells)).map(|packet| packet.map_err(|error| error.to_string())).collect()
}

fn every_packet() -> [Packet; 9] {
    let (image, user_data) = (gpu_image(1, Format::RGBA16_FLOAT, [3840, 2160]), UserData::new(1..=16));
    let item = DrawItem { vertices: 6, vertex_data: user_data, pixel_data: UserData::default() };
    [
        Packet::RegisterShader { address: BASE + 256 },
        Packet::ReleaseShader { address: BASE + 512 },
        Packet::PushLabel("Flou à côté".to_owned()),
        Packet::PopLabel,
        Packet::BeginPass { target: image, clear: [0.0, 0.25, -2.0, 1.0] },
        Packet::EndPass,
        Packet::Draw { vertex_shader: BASE, pixel_shader: 7, items: vec![item; 2] },
        Packet::Dispatch { shader: BASE, user_data, groups: [1, 2, 3] },
        Packet::Flip { image },
    ]
}

fn frame(game: &mut Game, memory: Memory) -> Vec<(Queue, Packet)> {
    let packets = |it: Submission| it.packets(memory).map(move |packet| (it.queue, packet.expect("it decodes")));
    game.frame().into_iter().flat_map(packets).collect()
}

/// Each shader that a packet runs, with its user data.
fn launches(packet: &Packet) -> Vec<(u64, UserData)> {
    match *packet {
        Packet::Draw { vertex_shader, pixel_shader, ref items } => {
            items.iter().flat_map(|item| [(vertex_shader, item.vertex_data), (pixel_shader, item.pixel_data)]).collect()
        }
        Packet::Dispatch { shader, user_data, .. } => vec![(shader, user_data)],
        _ => Vec::new(),
    }
}

#[test]
fn packets_round_trip() {
    let mut words = Vec::new();
    every_packet().iter().for_each(|packet| packet.encode(&mut words));
    assert_eq!(decode(&words), every_packet().map(Ok));
}

#[test]
fn a_packet_cut_anywhere_is_an_error() {
    for packet in every_packet() {
        let mut words = Vec::new();
        packet.encode(&mut words);
        for length in 1..words.len() {
            assert_eq!(decode(&words[..length]), [Err("the packet at 0xffff800000100000 is cut off".to_owned())]);
        }
    }
}

#[test]
fn a_bad_packet_is_named_and_ends_the_submission() {
    const POP_LABEL: u32 = 4 << 24;
    for (bad, cause) in [
        (&[99 << 24][..], "has the unknown opcode 99"),
        (&[POP_LABEL | 1, 0], "is longer than its fields"),
        (&[1 << 24 | 1, 0], "is cut off"),
        (&[3 << 24 | 2, 1, 0xff], "has a text that is not UTF-8"),
        (&[8 << 24 | 3, 0, 0, 17], "has too much user data"),
        (&[9 << 24 | 8, 0, 0, 0, 0, 0, 0, 0, 0], "describes no image"),
    ] {
        let error = Err(format!("the packet at 0xffff800000100004 {cause}"));
        assert_eq!(decode(&[&[POP_LABEL], bad, &[POP_LABEL]].concat()), [Ok(Packet::PopLabel), error]);
    }
}

#[test]
fn nothing_is_read_outside_guest_memory() {
    let cells = zeros(4096);
    let memory = Memory::new(&cells);
    for address in [0, BASE + 2, BASE + 4096, u64::MAX - 3] {
        let cause = memory::OUTSIDE.to_owned();
        let packets: Vec<_> = Submission { queue: Queue::Compute, address, words: 1 }.packets(memory).collect();
        assert_eq!(packets, [Err(Error::Packet { address, cause: cause.clone() })]);
        assert_eq!(memory.shader(address), Err(Error::Shader { address, cause }));
        assert_eq!(memory.read_word(address), None);
    }
    assert_eq!(memory.shader(BASE), Err(Error::Shader { address: BASE, cause: "has no header".to_owned() }));
}

#[test]
fn scenes_are_deterministic_and_leave_frames_in_flight_alone() {
    for (scene, size) in Scene::ALL.into_iter().zip([[640, 360], [64, 64], [3840, 2160]]) {
        let [first, second] = [(); 2].map(|()| zeros(Memory::BYTES));
        let mut games = [&first, &second].map(|cells| Game::new(scene, size, Memory::new(cells)));
        let mut in_flight = Vec::new();
        for _ in 0..12 {
            let submissions = games[0].frame();
            assert_eq!(submissions, games[1].frame());
            in_flight.push((submissions[0].address - BASE) / game::FRAME_BYTES);
        }
        assert!(in_flight.windows(3).all(|frames| HashSet::<&u64>::from_iter(frames).len() == 3), "{scene:?}");
        assert!(first.iter().zip(&second).all(|(a, b)| a.load(Relaxed) == b.load(Relaxed)), "{scene:?}");
    }
}

#[test]
fn each_shader_has_one_specialization_and_only_the_grade_has_payloads_to_drop() {
    // Payloads cost most where f16 conversions are native, as on a GPU.
    let (target, mut larger) = (Target::lavapipe().with(|device| device.f16.denorm_preserve = true), Vec::new());
    for scene in Scene::ALL {
        let cells = zeros(Memory::BYTES);
        let memory = Memory::new(&cells);
        let (mut plans, mut requests) = (HashMap::new(), HashMap::new());
        let packets = frame(&mut Game::new(scene, [640, 360], memory), memory);
        for (address, user_data) in packets.iter().flat_map(|(_, packet)| launches(packet)) {
            let (binary, plan) = plans.entry(address).or_insert_with(|| {
                let binary = memory.shader(address).expect("it has a header");
                let plan = plan(&binary.shader).expect("it has a plan");
                (binary, plan)
            });
            let dispatch = Dispatch { user_data: &user_data, shader_address: binary.code_address, displacement: 0 };
            let specialization = plan.evaluate(&dispatch, &memory, &target).expect("it is bound").specialization;
            let request = Request { specialization, ..Request::new(binary.shader.clone(), target.clone()) };
            assert_eq!(*requests.entry((binary.name.clone(), address)).or_insert(request.clone()), request);
        }
        for ((name, _), request) in requests {
            let options = Options { keep_nan_payloads: true, ..Options::default() };
            let [dropped, kept] =
                [request.clone(), Request { options, ..request }].map(|it| compile(&it).expect("it compiles").words);
            if kept != dropped {
                println!("{name}: {} words, and {} with payloads", dropped.len(), kept.len());
                larger.push((name, kept.len() > dropped.len()));
            }
        }
    }
    assert_eq!(larger, [("grade.comp".to_owned(), true)]);
}

#[test]
fn the_stream_stays_in_bounds_and_meets_new_code_every_fifty_frames() {
    let cells = zeros(Memory::BYTES);
    let memory = Memory::new(&cells);
    let mut game = Game::new(Scene::Stream, [640, 360], memory);
    let (mut registered, mut seen, mut new_code) = (HashMap::new(), HashSet::new(), Vec::new());
    for number in 0..10_000 {
        for (queue, packet) in frame(&mut game, memory) {
            assert!(launches(&packet).iter().all(|(shader, _)| registered.get(shader) == Some(&queue)));
            match packet {
                Packet::RegisterShader { address } => {
                    assert_eq!(registered.insert(address, queue), None);
                    let ShaderBinary { name, shader, .. } = memory.shader(address).expect("it has a header");
                    if seen.insert(shader) && number > 0 {
                        new_code.push((number, name));
                    }
                }
                Packet::ReleaseShader { address } => assert_eq!(registered.remove(&address), Some(queue)),
                _ => {}
            }
        }
        assert_eq!(registered.len(), 13 * 3 + 2);
    }
    let expected = (30..10_000).step_by(50).flat_map(|at| ["bake.comp", "terrain.frag"].map(|it| (at, it.to_owned())));
    assert_eq!(new_code, expected.collect::<Vec<_>>());
}
