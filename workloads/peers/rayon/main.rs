//! The Rayon driver. docs/peers.md describes what a driver reads and writes.

use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::hint::black_box;
use std::io::{BufReader, Read};
use std::time::{Duration, Instant};

fn fibonacci(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (a, b) = rayon::join(|| fibonacci(n - 1), || fibonacci(n - 2));
    a + b
}

struct Node {
    value: u64,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

/// Builds the balanced tree of the values lo..hi, allocating parents first.
fn tree(lo: u64, hi: u64) -> Option<Box<Node>> {
    if lo == hi {
        return None;
    }
    let value = lo + (hi - lo) / 2;
    let mut node = Box::new(Node { value, left: None, right: None });
    node.left = tree(lo, value);
    node.right = tree(value + 1, hi);
    Some(node)
}

fn tree_sum(node: &Node) -> u64 {
    node.value
        + match (&node.left, &node.right) {
            (Some(left), Some(right)) => {
                let (a, b) = rayon::join(|| tree_sum(left), || tree_sum(right));
                a + b
            }
            (Some(only), None) | (None, Some(only)) => tree_sum(only),
            (None, None) => 0,
        }
}

fn queens(open: u32, rising: u32, falling: u32, choices: u32) -> u64 {
    if choices == 0 {
        return (open == 0) as u64;
    }
    let queen = choices & choices.wrapping_neg();
    let (o, r, f) = (open ^ queen, (rising | queen) << 1, (falling | queen) >> 1);
    let (a, b) = rayon::join(
        move || queens(o, r, f, o & !(r | f)),
        move || queens(open, rising, falling, choices ^ queen),
    );
    a + b
}

/// Keeps 64 running maxima, so that several vector instructions overlap.
fn max_of_chunk(chunk: &[i32]) -> i32 {
    let mut lanes = [i32::MIN; 64];
    let rows = chunk.chunks_exact(lanes.len());
    let rest = rows.remainder();
    for row in rows {
        for (lane, &x) in lanes.iter_mut().zip(row) {
            *lane = (*lane).max(x);
        }
    }
    lanes.iter().chain(rest).fold(i32::MIN, |a, &b| a.max(b))
}

/// Answers each request with the total time of that many runs, and their answer.
fn serve(mut run: impl FnMut() -> (Duration, u64)) {
    for line in std::io::stdin().lines() {
        let runs: u32 = line.unwrap().trim().parse().expect("a number of runs");
        let (mut total, answer) = run();
        for _ in 1..runs {
            let (time, again) = run();
            assert_eq!(answer, again, "two runs gave different answers");
            total += time;
        }
        println!("{} {}", total.as_nanos(), answer);
    }
}

fn serve_value(solve: impl Fn() -> u64) {
    serve(|| {
        let start = Instant::now();
        let answer = black_box(solve());
        (start.elapsed(), answer)
    })
}

fn serve_sort<T: Copy>(input: Vec<T>, sort: impl Fn(&mut [T]), bits: impl Fn(T) -> u64) {
    let mut data = input.clone();
    serve(|| {
        data.copy_from_slice(&input);
        let start = Instant::now();
        sort(&mut data);
        let time = start.elapsed();
        let weighted = data.iter().enumerate().map(|(i, &x)| bits(x).wrapping_mul(2 * i as u64 + 1));
        (time, weighted.fold(0, u64::wrapping_add))
    })
}

fn load<T, const N: usize>(path: &str, decode: impl Fn([u8; N]) -> T) -> Vec<T> {
    let file = std::fs::File::open(path).expect("a readable input file");
    let count = file.metadata().unwrap().len() / N as u64;
    let (mut reader, mut bytes) = (BufReader::with_capacity(1 << 16, file), [0; N]);
    (0..count)
        .map(|_| {
            reader.read_exact(&mut bytes).unwrap();
            decode(bytes)
        })
        .collect()
}

#[derive(Clone, Copy)]
struct Pair {
    key: i32,
    value: i32,
}

#[derive(Clone, Copy)]
struct Record<K, const N: usize> {
    key: K,
    payload: [u64; N],
}

/// Sorts records of a key and N copies of their index.
fn serve_record_sort<K: Copy + Send + Sync, O: Ord + Send, const N: usize>(keys: Vec<K>, cached: bool, order: impl Fn(K) -> O + Sync) {
    let records = keys.into_iter().zip(0..).map(|(key, index)| Record { key, payload: [index; N] }).collect();
    serve_sort(records, |s| sort_by_key(s, cached, |r: &Record<K, N>| order(r.key)), |r| r.payload[N - 1])
}

fn sort_by_key<T: Send + Sync, O: Ord + Send>(s: &mut [T], cached: bool, key: impl Fn(&T) -> O + Sync) {
    if cached {
        s.par_sort_by_cached_key(key)
    } else {
        s.par_sort_by_key(key)
    }
}

/// Maps a float to an integer in the order of total_cmp.
fn encode_float(x: f64) -> i64 {
    let bits = x.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn load_pairs(path: &str) -> Vec<Pair> {
    load(path, |b| {
        let both = i64::from_le_bytes(b);
        Pair { key: both as i32, value: (both >> 32) as i32 }
    })
}

fn get_pair_bits(p: Pair) -> u64 {
    (p.value as u64) << 32 | p.key as u32 as u64
}

fn load_lines(path: &str) -> Vec<&'static str> {
    std::fs::read_to_string(path).expect("a readable input file").leak().lines().collect()
}

fn hash_text(text: &str) -> u64 {
    text.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte as u32)) as u64
}

/// A folded-multiply hasher, of the kind that replaces the slower default SipHash in tuned code.
#[derive(Default)]
struct MultiplyHasher(u64);

impl MultiplyHasher {
    fn mix(&mut self, word: u64) {
        let product = (self.0 ^ word ^ 0x243f6a8885a308d3) as u128 * 0x9e3779b97f4a7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }
}

impl Hasher for MultiplyHasher {
    fn write(&mut self, bytes: &[u8]) {
        let n = bytes.len();
        let load4 = |i: usize| u32::from_le_bytes(bytes[i..i + 4].try_into().unwrap()) as u64;
        match n {
            0 => {}
            1..=3 => self.mix(bytes[0] as u64 | (bytes[n / 2] as u64) << 8 | (bytes[n - 1] as u64) << 16),
            4..=8 => self.mix(load4(0) | load4(n - 4) << 32),
            _ => (0..n - 8).step_by(8).chain([n - 8]).for_each(|i| self.mix(load4(i) | load4(i + 4) << 32)),
        }
    }

    /// str writes this terminator, which adds nothing to a key of one string.
    fn write_u8(&mut self, _: u8) {}

    fn finish(&self) -> u64 {
        self.0
    }
}

type Counts<'a> = HashMap<&'a str, u64, BuildHasherDefault<MultiplyHasher>>;

/// Fills one map for each worker, and merges the smaller of two maps into the larger.
fn count_words<'a>(words: &[&'a str], workers: usize) -> Counts<'a> {
    let count_chunk = |chunk: &[&'a str]| {
        let mut counts = Counts::default();
        chunk.iter().for_each(|&word| *counts.entry(word).or_default() += 1);
        counts
    };
    let merge = |a: Counts<'a>, b: Counts<'a>| {
        let (mut larger, smaller) = if a.len() >= b.len() { (a, b) } else { (b, a) };
        smaller.into_iter().for_each(|(word, count)| *larger.entry(word).or_default() += count);
        larger
    };
    words.par_chunks(words.len().div_ceil(workers)).map(count_chunk).reduce(Counts::default, merge)
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, task, workers, input] = &args[..] else {
        panic!("usage: rayon-driver TASK WORKERS SIZE|FILE");
    };
    let workers: usize = workers.parse().expect("a number of workers");
    let (task, cached) = task.strip_suffix("-cached").map_or((task.as_str(), false), |task| (task, true));
    let size = || input.parse::<u64>().expect("a size");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build().unwrap();
    // Serving from inside the pool spares each run the hand-over to a worker.
    pool.install(|| match task {
        "fibonacci" => {
            let n = size();
            serve_value(|| fibonacci(black_box(n)))
        }
        "treesum" => {
            let root = tree(0, size()).expect("at least one node");
            serve_value(|| tree_sum(black_box(&root)))
        }
        "queens" => {
            let all = (1u32 << size()) - 1;
            serve_value(|| queens(black_box(all), 0, 0, all))
        }
        "max" => {
            let data = load(input, i32::from_le_bytes);
            let chunk = data.len().div_ceil(workers).next_multiple_of(64).min(1 << 20);
            serve_value(|| black_box(&data).par_chunks(chunk).map(max_of_chunk).max().unwrap() as u32 as u64)
        }
        "sort-int32" => serve_sort(load(input, i32::from_le_bytes), |s| s.par_sort_unstable(), |x| x as u32 as u64),
        "sort-int64" => serve_sort(load(input, i64::from_le_bytes), |s| s.par_sort_unstable(), |x| x as u64),
        "sort-float64" => serve_sort(load(input, f64::from_le_bytes), |s| s.par_sort_unstable_by(f64::total_cmp), f64::to_bits),
        "sort-pairs" => serve_sort(load_pairs(input), |s| s.par_sort_by(|a, b| a.key.cmp(&b.key)), get_pair_bits),
        "sort-strings" => serve_sort(load_lines(input), |s| s.par_sort_unstable(), hash_text),
        "bykey-pairs" => serve_sort(load_pairs(input), |s| sort_by_key(s, cached, |p| p.key), get_pair_bits),
        "bykey-int64" => serve_record_sort::<_, _, 1>(load(input, i64::from_le_bytes), cached, |key| key),
        "bykey-records" => serve_record_sort::<_, _, 7>(load(input, i64::from_le_bytes), cached, |key| key),
        "bykey-float64" => serve_record_sort::<_, _, 1>(load(input, f64::from_le_bytes), cached, encode_float),
        "bykey-string" => serve_record_sort::<_, _, 1>(load_lines(input), cached, |key| key),
        "count" => {
            let words = load_lines(input);
            serve(|| {
                let start = Instant::now();
                let counts = count_words(&words, workers);
                let time = start.elapsed();
                let terms = counts.iter().map(|(word, count)| hash_text(word).wrapping_mul(count * count));
                (time, terms.fold(0, u64::wrapping_add))
            })
        }
        _ => panic!("unknown task {task}"),
    })
}
