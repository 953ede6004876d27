// The JDK driver. docs/peers.md describes what a driver reads and writes.

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;
import java.util.function.IntToLongFunction;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

public final class Driver {
    /** A forked half. Its result is a field, because RecursiveTask would box it. */
    abstract static class Half extends RecursiveAction {
        long result;

        abstract long solve();

        @Override
        protected final void compute() {
            result = solve();
        }

        /** Takes the task back if nobody stole it, which is cheaper than join. */
        final long finish() {
            if (tryUnfork()) {
                return solve();
            }
            join();
            return result;
        }
    }

    static long fibonacci(int n) {
        if (n < 2) {
            return n;
        }
        Half right = new Half() {
            long solve() { return fibonacci(n - 2); }
        };
        right.fork();
        return fibonacci(n - 1) + right.finish();
    }

    static final class Node {
        long value;
        Node left, right;
    }

    /** Builds the balanced tree of the values from lo up to hi, allocating parents first. */
    static Node tree(long lo, long hi) {
        if (lo == hi) {
            return null;
        }
        Node node = new Node();
        node.value = lo + (hi - lo) / 2;
        node.left = tree(lo, node.value);
        node.right = tree(node.value + 1, hi);
        return node;
    }

    static long treeSum(Node node) {
        if (node.left == null || node.right == null) {
            Node only = node.left == null ? node.right : node.left;
            return node.value + (only == null ? 0 : treeSum(only));
        }
        Half right = new Half() {
            long solve() { return treeSum(node.right); }
        };
        right.fork();
        return node.value + treeSum(node.left) + right.finish();
    }

    static long queens(int open, int rising, int falling, int choices) {
        if (choices == 0) {
            return open == 0 ? 1 : 0;
        }
        int queen = choices & -choices;
        Half others = new Half() {
            long solve() { return queens(open, rising, falling, choices ^ queen); }
        };
        others.fork();
        int o = open ^ queen, r = (rising | queen) << 1, f = (falling | queen) >>> 1;
        return queens(o, r, f, o & ~(r | f)) + others.finish();
    }

    static final VectorSpecies<Integer> LANES = IntVector.SPECIES_PREFERRED;

    /** Uses the Vector API, because the JIT compiler leaves a plain loop of Math.max scalar. */
    static int maxOfLeaf(int[] data, int lo, int hi) {
        IntVector even = IntVector.broadcast(LANES, Integer.MIN_VALUE), odd = even;
        int i = lo, step = 2 * LANES.length();
        for (; i <= hi - step; i += step) {
            even = even.max(IntVector.fromArray(LANES, data, i));
            odd = odd.max(IntVector.fromArray(LANES, data, i + LANES.length()));
        }
        int max = even.max(odd).reduceLanes(VectorOperators.MAX);
        for (; i < hi; i++) {
            max = Math.max(max, data[i]);
        }
        return max;
    }

    static long max(int[] data, int lo, int hi, int threshold) {
        if (hi - lo <= threshold) {
            return maxOfLeaf(data, lo, hi);
        }
        int mid = (lo + hi) >>> 1;
        Half right = new Half() {
            long solve() { return max(data, mid, hi, threshold); }
        };
        right.fork();
        return Math.max(max(data, lo, mid, threshold), right.finish());
    }

    record Pair(int key, int value) {}

    record LongRecord(long key, long index) {}

    record DoubleRecord(double key, long index) {}

    record StringRecord(String key, long index) {}

    record WideRecord(long key, long a, long b, long c, long d, long e, long f, long index) {}

    /** Fills one map for each worker, with unboxed counts, and merges them. */
    static HashMap<String, long[]> countWords(String[] words, int workers) {
        return IntStream.range(0, workers).parallel().mapToObj(part -> {
            var counts = new HashMap<String, long[]>();
            int end = (int) ((part + 1L) * words.length / workers);
            for (int i = (int) ((long) part * words.length / workers); i < end; i++) {
                long[] count = counts.get(words[i]);
                if (count == null) {
                    counts.put(words[i], count = new long[1]);
                }
                count[0]++;
            }
            return counts;
        }).reduce((a, b) -> {
            b.forEach((word, count) -> a.merge(word, count, (x, y) -> {
                x[0] += y[0];
                return x;
            }));
            return a;
        }).orElseThrow();
    }

    /** Answers each request with the total time of that many runs, and their answer. */
    static void serve(Runnable reset, Runnable solve, LongSupplier answer) throws IOException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            long total = 0, first = 0;
            for (int run = 0, runs = Integer.parseInt(line.trim()); run < runs; run++) {
                reset.run();
                long start = System.nanoTime();
                solve.run();
                total += System.nanoTime() - start;
                long got = answer.getAsLong();
                if (run > 0 && got != first) {
                    throw new IllegalStateException("two runs gave different answers");
                }
                first = got;
            }
            System.out.println(total + " " + Long.toUnsignedString(first));
        }
    }

    static void serveValue(LongSupplier solve) throws IOException {
        long[] answer = new long[1];
        serve(() -> {}, () -> answer[0] = solve.getAsLong(), () -> answer[0]);
    }

    static void serveSort(Object input, Object data, int n, Runnable sort, IntToLongFunction bits) throws IOException {
        serve(() -> System.arraycopy(input, 0, data, 0, n), sort, () -> {
            long sum = 0;
            for (int i = 0; i < n; i++) {
                sum += bits.applyAsLong(i) * (2L * i + 1);
            }
            return sum;
        });
    }

    static <T> void serveObjectSort(T[] source, Comparator<T> order, ToLongFunction<T> bits) throws IOException {
        T[] data = source.clone();
        serveSort(source, data, data.length, () -> Arrays.parallelSort(data, order), i -> bits.applyAsLong(data[i]));
    }

    static String[] loadLines(String path) throws IOException {
        return Files.readAllLines(Path.of(path)).toArray(String[]::new);
    }

    static long hashText(String text) {
        return text.hashCode() & 0xffffffffL;
    }

    static ByteBuffer load(String path) throws IOException {
        try (FileChannel file = FileChannel.open(Path.of(path))) {
            return file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()).order(ByteOrder.LITTLE_ENDIAN);
        }
    }

    static int[] loadInts(String path) throws IOException {
        var source = load(path).asIntBuffer();
        int[] ints = new int[source.remaining()];
        source.get(ints);
        return ints;
    }

    static void run(String task, int workers, String input) throws IOException {
        switch (task) {
            case "fibonacci" -> {
                int n = Integer.parseInt(input);
                serveValue(() -> fibonacci(n));
            }
            case "treesum" -> {
                Node root = tree(0, Long.parseLong(input));
                serveValue(() -> treeSum(root));
            }
            case "queens" -> {
                int all = (1 << Integer.parseInt(input)) - 1;
                serveValue(() -> queens(all, 0, 0, all));
            }
            case "max" -> {
                int[] data = loadInts(input);
                int threshold = Math.min(Math.ceilDiv(data.length, workers), 1 << 20);
                serveValue(() -> max(data, 0, data.length, threshold) & 0xffffffffL);
            }
            case "sort-int32" -> {
                int[] source = loadInts(input), data = source.clone();
                serveSort(source, data, data.length, () -> Arrays.parallelSort(data), i -> data[i] & 0xffffffffL);
            }
            case "sort-int64" -> {
                var file = load(input).asLongBuffer();
                long[] source = new long[file.remaining()], data = source.clone();
                file.get(source);
                serveSort(source, data, data.length, () -> Arrays.parallelSort(data), i -> data[i]);
            }
            case "sort-float64" -> {
                var file = load(input).asDoubleBuffer();
                double[] source = new double[file.remaining()], data = source.clone();
                file.get(source);
                serveSort(source, data, data.length, () -> Arrays.parallelSort(data), i -> Double.doubleToRawLongBits(data[i]));
            }
            case "sort-pairs", "bykey-pairs" -> {
                int[] ints = loadInts(input);
                Pair[] source = new Pair[ints.length / 2];
                Arrays.setAll(source, i -> new Pair(ints[2 * i], ints[2 * i + 1]));
                serveObjectSort(source, (a, b) -> Integer.compare(a.key, b.key), p -> (long) p.value << 32 | p.key & 0xffffffffL);
            }
            case "sort-strings" -> serveObjectSort(loadLines(input), Comparator.naturalOrder(), Driver::hashText);
            case "bykey-int64" -> {
                var keys = load(input).asLongBuffer();
                LongRecord[] source = new LongRecord[keys.remaining()];
                Arrays.setAll(source, i -> new LongRecord(keys.get(i), i));
                serveObjectSort(source, (a, b) -> Long.compare(a.key, b.key), LongRecord::index);
            }
            case "bykey-records" -> {
                var keys = load(input).asLongBuffer();
                WideRecord[] source = new WideRecord[keys.remaining()];
                Arrays.setAll(source, i -> new WideRecord(keys.get(i), i, i, i, i, i, i, i));
                serveObjectSort(source, (a, b) -> Long.compare(a.key, b.key), WideRecord::index);
            }
            case "bykey-float64" -> {
                var keys = load(input).asDoubleBuffer();
                DoubleRecord[] source = new DoubleRecord[keys.remaining()];
                Arrays.setAll(source, i -> new DoubleRecord(keys.get(i), i));
                serveObjectSort(source, (a, b) -> Double.compare(a.key, b.key), DoubleRecord::index);
            }
            case "bykey-string" -> {
                String[] keys = loadLines(input);
                StringRecord[] source = new StringRecord[keys.length];
                Arrays.setAll(source, i -> new StringRecord(keys[i], i));
                serveObjectSort(source, (a, b) -> a.key.compareTo(b.key), StringRecord::index);
            }
            case "count" -> {
                String[] words = loadLines(input);
                var counts = new AtomicReference<HashMap<String, long[]>>();
                serve(() -> counts.set(null), () -> counts.set(countWords(words, workers)),
                        () -> counts.get().entrySet().stream().mapToLong(e -> hashText(e.getKey()) * e.getValue()[0] * e.getValue()[0]).sum());
            }
            default -> throw new IllegalArgumentException("unknown task " + task);
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            System.out.println(System.getProperty("java.version"));
            return;
        }
        if (args.length != 3) {
            throw new IllegalArgumentException("usage: Driver TASK WORKERS SIZE|FILE");
        }
        int workers = Integer.parseInt(args[1]);
        // parallelSort splits by the common pool's size, whichever pool runs it. The
        // default is one less than the CPU count, which on two CPUs means no splitting.
        System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", args[1]);
        // Serving from inside the pool spares each run the hand-over to a worker.
        new ForkJoinPool(workers).submit(() -> {
            run(args[0], workers, args[2]);
            return null;
        }).get();
    }
}
