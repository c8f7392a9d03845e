import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * A JVM for tests, which allocates only when told to. It reads one command a line, answers each
 * with "puppet ready", and exits at the end of its input. Sizes are in MiB.
 *
 * <pre>
 * retain SIZE               keep this much of what survives, replacing it at random
 * allocate SIZE KEEP [RATE] allocate, keeping KEEP percent, at RATE a second or flat out
 * collect KEEP              allocate, keeping KEEP percent, until the next collection
 * hoard SIZE                build a list of tiny objects, which is slow to collect, and keep it
 * huge SIZE COUNT           allocate COUNT arrays of this size, and drop them
 * release                   drop everything that was kept
 * gc                        call System.gc()
 * wait                      do nothing
 * </pre>
 */
public final class Puppet {
  private static final int CHUNK_BYTES = 1024;
  private static final int CHUNKS_PER_MIB = 1024;
  private static final int NODES_PER_MIB = 65_536;

  private static final Random RANDOM = new Random(1);
  private static final List<Node> HOARD = new ArrayList<>();
  private static byte[][] retained = new byte[CHUNKS_PER_MIB][];
  private static volatile Object sink;

  private Puppet() {}

  private static final class Node {
    private Node next;
  }

  /** Obeys standard input. */
  public static void main(String[] arguments) throws IOException {
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = "release"; line != null; line = input.readLine()) {
      obey(line.split(" "));
      // One write, so that a GC log on standard output cannot come between the two parts.
      System.out.print("puppet ready\n");
    }
  }

  private static void obey(String[] words) {
    double[] numbers = new double[3];
    for (int i = 1; i < words.length; i++) {
      numbers[i - 1] = Double.parseDouble(words[i]);
    }
    switch (words[0]) {
      case "retain":
        retained = new byte[(int) (numbers[0] * CHUNKS_PER_MIB)][];
        break;
      case "allocate":
        allocate((long) (numbers[0] * CHUNKS_PER_MIB), numbers[1] / 100, numbers[2]);
        break;
      case "collect":
        for (long before = collections(); collections() == before; ) {
          allocate(CHUNKS_PER_MIB / 8, numbers[0] / 100, 0);
        }
        break;
      case "wait":
        break;
      case "hoard":
        hoard((long) (numbers[0] * NODES_PER_MIB));
        break;
      case "huge":
        for (int i = 0; i < numbers[1]; i++) {
          sink = new byte[(int) (numbers[0] * CHUNKS_PER_MIB * CHUNK_BYTES)];
        }
        sink = null;
        break;
      case "release":
        retained = new byte[retained.length][];
        HOARD.clear();
        break;
      case "gc":
        System.gc();
        break;
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private static void allocate(long chunks, double keep, double mibPerSecond) {
    for (long i = 1, lap = System.nanoTime(); i <= chunks; i++) {
      byte[] chunk = new byte[CHUNK_BYTES - 16];
      sink = chunk;
      if (RANDOM.nextDouble() < keep) {
        retained[RANDOM.nextInt(retained.length)] = chunk;
      }
      // Time that was lost is not made up, so that pauses never come faster than the rate says.
      if (mibPerSecond > 0 && i % (CHUNKS_PER_MIB / 4) == 0) {
        LockSupport.parkNanos(lap + (long) (0.25e9 / mibPerSecond) - System.nanoTime());
        lap = System.nanoTime();
      }
    }
  }

  private static long collections() {
    long count = 0;
    for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
      count += bean.getCollectionCount();
    }
    return count;
  }

  private static void hoard(long nodes) {
    Node head = null;
    for (long i = 0; i < nodes; i++) {
      Node node = new Node();
      node.next = head;
      head = node;
    }
    HOARD.add(head);
  }
}
