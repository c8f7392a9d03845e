import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * A small service to watch: it makes garbage at a steady rate, and keeps a cache that turns over.
 *
 * <pre>
 * java -Xmx256m examples/Workload.java [MIB_PER_SECOND [PERCENT_CACHED [CACHE_MIB]]]
 * </pre>
 *
 * <p>Restart it with a larger PERCENT_CACHED to see a pause regression, or with a cache larger
 * than the heap to see a leak.
 */
public final class Workload {
  private static final int CHUNK_BYTES = 1024;
  private static final int CHUNKS_PER_MIB = 1024;

  private static volatile Object sink;

  private Workload() {}

  /** Runs until it is stopped. */
  public static void main(String[] arguments) {
    double mibPerSecond = argument(arguments, 0, 100);
    double cached = argument(arguments, 1, 2) / 100;
    byte[][] cache = new byte[(int) (argument(arguments, 2, 64) * CHUNKS_PER_MIB)][];
    Random random = new Random();

    while (true) {
      long began = System.nanoTime();
      for (int i = 0; i < CHUNKS_PER_MIB; i++) {
        byte[] chunk = new byte[CHUNK_BYTES];
        sink = chunk;
        if (random.nextDouble() < cached) {
          cache[random.nextInt(cache.length)] = chunk;
        }
      }
      LockSupport.parkNanos(began + (long) (1e9 / mibPerSecond) - System.nanoTime());
    }
  }

  private static double argument(String[] arguments, int index, double otherwise) {
    return index < arguments.length ? Double.parseDouble(arguments[index]) : otherwise;
  }
}
