import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;

/**
 * A small service for the forecast benchmark: {@code Load SHAPE SEED HEAP_MIB}. The seed draws
 * every rate and size. It ends when its time is up or, if it leaks, when the heap runs out.
 *
 * <p>A shape is made of these words, joined by dashes:
 *
 * <pre>
 * steady    nearly everything dies young
 * sawtooth  much lives long enough to be promoted, so the old generation fills and empties
 * bursts    a sawtooth whose load is two or three times as high, at random times
 * step      a sawtooth whose load doubles, once and for good
 * warmup    a sawtooth with a cache that fills ever more slowly
 * leak      a share of the load is never freed
 * </pre>
 */
public final class Load {
  private static final int CHUNK_BYTES = 8192;
  private static final double CHUNKS_PER_MIB = 128;
  private static final long TICK_MILLIS = 125;

  private static final List<byte[]> KEPT = new ArrayList<>();
  private static final ArrayDeque<byte[]> LEAKED = new ArrayDeque<>();
  private static final PriorityQueue<Session> SESSIONS = new PriorityQueue<>();
  private static volatile Object sink;
  private static Random random;

  private Load() {}

  private static final class Session implements Comparable<Session> {
    private final byte[] state = chunk();
    private final double expires;

    Session(double expires) {
      this.expires = expires;
    }

    @Override
    public int compareTo(Session other) {
      return Double.compare(expires, other.expires);
    }
  }

  /** Runs one shape. */
  public static void main(String[] arguments) throws InterruptedException {
    String shape = arguments[0];
    random = new Random(new Random(Long.parseLong(arguments[1])).nextLong());
    double heap = Double.parseDouble(arguments[2]) * CHUNKS_PER_MIB;
    boolean leaks = shape.contains("leak");

    double seconds = between(360, 480);
    double rate = heap * between(0.045, 0.065);
    double sessionShare = shape.contains("steady") ? 0.001 : between(0.3, 0.5);
    double sessionSeconds = between(2.5, 4);
    double base = heap * between(0.05, leaks ? 0.15 : 0.3);
    double leakShare = leaks ? (0.85 * heap - base) / seconds / rate : 0;
    double cache = shape.contains("warmup") ? heap * between(0.15, 0.3) : 0;
    double cacheSeconds = seconds * between(0.05, 0.15);
    double stepAt = shape.contains("step") ? seconds * between(0.25, 0.45) : Double.MAX_VALUE;
    double burstAt = shape.contains("bursts") ? between(5, 40) : Double.MAX_VALUE;
    double burstSeconds = between(2, 8);
    double burstLoad = between(2, 3);

    long began = System.nanoTime();
    for (double now = 0, before = 0; now < (leaks ? 2 : 1) * seconds; ) {
      if (now > burstAt + burstSeconds) {
        burstAt = now + between(10, 60);
        burstSeconds = between(2, 8);
        burstLoad = between(2, 3);
      }
      while (KEPT.size() < base + cache * (1 - Math.exp(-now / cacheSeconds))) {
        KEPT.add(chunk());
      }
      while (!SESSIONS.isEmpty() && SESSIONS.peek().expires < now) {
        sink = SESSIONS.poll().state;
      }
      double load = now > stepAt ? 2 : now > burstAt ? burstLoad : 1;
      // A long stall sheds load, as a real service would, rather than making it all up at once.
      for (double due = Math.min(now - before, 2) * rate * load; due >= 1; due--) {
        double draw = random.nextDouble();
        if (draw < leakShare) {
          LEAKED.add(chunk());
        } else if (draw < leakShare + sessionShare) {
          SESSIONS.add(new Session(now + sessionSeconds * between(0.5, 1.5)));
        } else {
          sink = chunk();
        }
      }
      Thread.sleep(TICK_MILLIS);
      before = now;
      now = (System.nanoTime() - began) / 1e9;
    }
  }

  private static byte[] chunk() {
    return new byte[CHUNK_BYTES - 16];
  }

  private static double between(double low, double high) {
    return low + (high - low) * random.nextDouble();
  }
}
